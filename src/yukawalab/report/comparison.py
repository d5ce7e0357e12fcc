"""What differs between runs, and whether a changed result is more than noise."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, variance
from typing import Any, NamedTuple

from yukawalab.checksums import checksum
from yukawalab.config.load import AnyStudy
from yukawalab.errors import InputError
from yukawalab.report.content import Column, Report, Row, Section, Table, Tables
from yukawalab.report.result_table import ResultTable
from yukawalab.report.tables import to_text

SIGNIFICANT = 3.0  # standard deviations
CHANGED, NOISE, MISSING = "changed", "within noise", "missing in one"
UNTESTED = "beyond MC errors; training noise needs a second seed"
SEEDS_DISAGREE = "the seeds disagree beyond their MC errors"

SETTING_COLUMNS = (
    Column("run", "Run"),
    Column("setting", "Setting"),
    Column("reference", "Reference"),
    Column("value", "Here"),
)
RESULT_COLUMNS = (
    Column("run", "Run"),
    Column("figure", "Result"),
    Column("reference", "Reference", "reference_error"),
    Column("value", "Here", "error"),
    Column("deviations", "Change / noise", format="+.1f"),
    Column("verdict", "Verdict"),
)

Inflations = Mapping[tuple[str, str], float]  # the scatter between seeds over the MC error, by table and method


class FinishedRun(NamedTuple):
    directory: Path
    study: AnyStudy
    provenance: Mapping[str, Any]
    tables: Tables


@dataclass(frozen=True)
class Comparison:
    """A row for each setting and each result that differs from the reference's."""

    reference: str
    settings: list[Row]
    results: list[Row]

    def report(self) -> Report:
        noise = _listed("noise", "Results that differ within their noise", RESULT_COLUMNS, self._within_noise())
        sections = [Section("Differences", self._differences()), Section("Noise", [noise])]
        return Report(f"Against {self.reference}", sections, [])

    def __str__(self) -> str:
        parts = (item if isinstance(item, str) else to_text(item) for item in self._differences())
        rest = f"{len(self._within_noise())} more results differ within their noise."
        return "\n\n".join([f"Against {self.reference}", *parts, rest])

    def _differences(self) -> list[Table | str]:
        changes = [row for row in self.results if row["verdict"] != NOISE]
        return [
            _listed("settings", "Settings that differ", SETTING_COLUMNS, self.settings),
            _listed("changes", "Results that differ by more than their noise", RESULT_COLUMNS, changes),
        ]

    def _within_noise(self) -> list[Row]:
        return [row for row in self.results if row["verdict"] == NOISE]


def _listed(name: str, caption: str, columns: Sequence[Column], rows: list[Row]) -> Table | str:
    return Table(name, f"{caption}:", columns, rows) if rows else f"{caption}: none."


class _Result(NamedTuple):
    table: str
    method: str
    name: str
    rests_on_training: bool


class _Group:
    """Runs whose settings differ in nothing but the seed."""

    def __init__(self, run: FinishedRun, schemas: Sequence[ResultTable]) -> None:
        self.settings = _settings_of(run)
        self.directories = {run.study.seed: run.directory}
        self.estimates = {result: [estimate] for result, estimate in _results_of(run.tables, schemas)}

    def absorb(self, other: _Group) -> None:
        if not self.directories.keys() & other.directories.keys():  # a repeated seed is no new evidence
            self.directories |= other.directories
            for result, estimates in other.estimates.items():
                self.estimates.setdefault(result, []).extend(estimates)

    @property
    def name(self) -> str:
        return " + ".join(map(str, self.directories.values()))

    def mean(self, result: _Result, inflation: float) -> tuple[float, float] | tuple[None, None]:
        if result not in self.estimates:
            return None, None
        values, errors = zip(*self.estimates[result], strict=True)
        return fmean(values), inflation * math.hypot(*errors) / len(errors)

    def models(self) -> set[str]:
        paths = (path for directory in self.directories.values() for path in (directory / "models").rglob("*"))
        return {checksum(path) for path in paths if path.is_file()}


def compare_runs(runs: Sequence[FinishedRun], schemas: Sequence[ResultTable]) -> Comparison:
    if len({run.study.kind for run in runs}) > 1:
        raise InputError("compare needs runs of one kind: all dijet, or all tau-cp")
    singles = [_Group(run, schemas) for run in runs]
    repeats: list[list[_Group]] = []  # runs that differ only in their seed
    for single in singles:
        twins = next((each for each in repeats if each[0].settings == single.settings), None)
        if twins is None:
            repeats.append([single])
        else:
            twins.append(single)
    if len(repeats) == 1:
        return _against_first(singles, {})
    # Averaging would hide a seed that is far off, and call the gap the noise of training.
    between_seeds = [row for twins in repeats for row in _against_first(twins, {}).results]
    for first, *others in repeats:
        for other in others:
            first.absorb(other)
    groups = [twins[0] for twins in repeats]
    comparison = _against_first(groups, _inflations(groups))
    comparison.results.extend(row for row in between_seeds if row["verdict"] == SEEDS_DISAGREE)
    return comparison


def _against_first(groups: Sequence[_Group], inflations: Inflations) -> Comparison:
    reference, *others = groups
    return Comparison(
        reference.name,
        [row for group in others for row in _setting_rows(reference, group)],
        [row for group in others for row in _result_rows(reference, group, inflations)],
    )


def _inflations(groups: Sequence[_Group]) -> Inflations:
    """Two seeds say little of one result's scatter, so it is pooled over the results of a table and method."""
    ratios = defaultdict(list)
    for group in groups:
        for result, estimates in group.estimates.items():
            values, errors = zip(*estimates, strict=True)
            if len(values) > 1 and any(errors):
                ratios[result.table, result.method].append(variance(values) / fmean(error**2 for error in errors))
    return {key: math.sqrt(max(fmean(values), 1)) for key, values in ratios.items()}


def _setting_rows(reference: _Group, group: _Group) -> Iterator[Row]:
    before, after = (
        each.settings | {"seed": ", ".join(map(str, sorted(each.directories)))} for each in (reference, group)
    )
    for key in before | after:
        if before.get(key) != after.get(key):
            old, new = (str(side.get(key, "not set")) for side in (before, after))
            yield {"run": group.name, "setting": key, "reference": old, "value": new}


def _result_rows(reference: _Group, group: _Group, inflations: Inflations) -> Iterator[Row]:
    share_noise = _share_their_noise(reference, group)
    only_seeds_differ = reference.settings == group.settings and set(reference.directories) != set(group.directories)
    for result in reference.estimates | group.estimates:
        inflation = inflations.get((result.table, result.method))
        old, old_error = reference.mean(result, inflation or 1)
        new, new_error = group.mean(result, inflation or 1)
        if old == new:
            continue
        deviations = None
        if old is None or new is None:
            verdict = MISSING
        elif share_noise:
            verdict = CHANGED
        else:
            deviations = (new - old) / (math.hypot(old_error or 0, new_error or 0) or math.ulp(old))
            if abs(deviations) < SIGNIFICANT:
                verdict = NOISE
            elif only_seeds_differ:
                verdict = SEEDS_DISAGREE
            else:
                verdict = UNTESTED if result.rests_on_training and inflation is None else CHANGED
        row: Row = {"run": group.name, "table": result.table, "figure": result.name}
        row |= {"reference": old, "reference_error": old_error, "value": new, "error": new_error}
        yield row | {"deviations": deviations, "verdict": verdict}


def _share_their_noise(reference: _Group, group: _Group) -> bool:
    """Equal models at equal sizes come from equal events."""
    sizes = [key for key in reference.settings if key.startswith("sizes.")]
    have_equal_sizes = all(reference.settings[key] == group.settings.get(key) for key in sizes)
    models = reference.models()
    return have_equal_sizes and bool(models) and models == group.models()


def _settings_of(run: FinishedRun) -> dict[str, object]:
    settings = run.study.model_dump(mode="json", exclude={"name", "seed", "scales"}, exclude_none=True)
    settings |= {key: run.provenance[key] for key in ("sizes", "versions")}
    files = {f"content of {name}": digest[:12] for name, digest in run.provenance.get("input_files", {}).items()}
    return dict(_flattened(settings)) | files


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        yield from _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _results_of(tables: Tables, schemas: Sequence[ResultTable]) -> Iterator[tuple[_Result, tuple[float, float]]]:
    for schema in schemas:
        for row in tables.get(schema.name, ()):
            labels = ", ".join(str(row[key.key]) for key in schema.keys)
            for column in schema.values:
                if isinstance(value := row.get(column.key), int | float):
                    name, method = f"{schema.name}.{column.key} [{labels}]", str(row.get("method", ""))
                    result = _Result(schema.name, method, name, schema.rests_on_training(row))
                    yield result, (float(value), float(row.get(column.error or "") or 0))
