"""What differs between runs, and whether a changed result is more than noise."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, variance
from typing import Any, NamedTuple

from yukawalab.config.load import AnyStudy
from yukawalab.errors import InputError
from yukawalab.report.content import Column, Report, Row, Section, Table, Tables
from yukawalab.report.tables import to_text
from yukawalab.workflow.results import read_results

SIGNIFICANT = 3.0  # standard deviations
LABELS = {  # the columns that name a row
    "couplings": ("method", "decay"),
    "selections": ("method",),
    "tagging": ("flavour", "against", "mistag"),
    "cut_flow": ("cut", "process"),
    "mixing_angle": ("channel", "method", "inputs", "detector"),
    "auc": ("channel", "method", "inputs", "detector", "trained_on", "current"),
    "kappas": ("coupling",),
    "luminosity": ("luminosity_inv_fb", "decay"),
    "matched_signal": ("method",),
    "decorrelated": ("method",),
    "composition": ("method", "process"),
    "efficiencies": ("method", "decay"),
    "intervals": ("channel",),
    "oracle_before_cuts": ("channel",),
}
ERRORS = {  # of each column that is compared
    "couplings": {"value": "error", "with_systematics": "with_systematics_error"},
    "selections": {name: f"{name}_error" for name in ("significance", "signal", "background")},
    "tagging": {"efficiency": "error"},
    "cut_flow": {"events": "events_error"},
    "mixing_angle": {"sigma_degrees": "error"},
    "auc": {"auc": "stat_error"},
    "kappas": {"value": "error", "with_systematics": "with_systematics_error"},
    "luminosity": {"value": "error", "with_systematics": "with_systematics_error"},
    "matched_signal": {"ratio": "ratio_error"},
    "decorrelated": {"significance": "significance_error"},
    "composition": {"events": "events_error"},
    "efficiencies": {"efficiency": "error"},
    "intervals": {
        name: f"{name}_error"
        for name in ("down_degrees", "up_degrees", "statistical_degrees", "significance_against_odd")
    },
    "oracle_before_cuts": {"auc": "stat_error"},
}
UNTRAINED = ("cuts", "oracle", "cut_flow", "oracle_before_cuts")  # methods, and whole tables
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
    Column("figure", "Figure"),
    Column("reference", "Reference", "reference_error"),
    Column("value", "Here", "error"),
    Column("deviations", "Change / noise", format="+.1f"),
    Column("verdict", "Verdict"),
)


@dataclass(frozen=True)
class Comparison:
    """A row for each setting and each result that differs from the reference's."""

    reference: str
    settings: list[Row]
    results: list[Row]

    def report(self) -> Report:
        def table(name: str, caption: str, columns: Sequence[Column], rows: list[Row]) -> Table | str:
            return Table(name, f"{caption}:", columns, rows) if rows else f"{caption}: none."

        quiet = [row for row in self.results if row["verdict"] == NOISE]
        others = [row for row in self.results if row["verdict"] != NOISE]
        differences = [
            table("settings", "Settings that differ", SETTING_COLUMNS, self.settings),
            table("changes", "Results that differ by more than their noise", RESULT_COLUMNS, others),
        ]
        noise = [table("noise", "Results that differ within their noise", RESULT_COLUMNS, quiet)]
        return Report(f"Against {self.reference}", [Section("Differences", differences), Section("Noise", noise)], [])

    def __str__(self) -> str:
        report, quiet = self.report(), sum(row["verdict"] == NOISE for row in self.results)
        parts = (
            item if isinstance(item, str) else to_text(item)
            for item in report.sections[0].content
            if isinstance(item, str | Table)
        )
        return "\n\n".join([report.title, *parts, f"{quiet} more results differ within their noise."])


class Figure(NamedTuple):
    table: str
    method: str
    name: str

    @property
    def is_trained(self) -> bool:
        return self.table not in UNTRAINED and self.method not in UNTRAINED


class _Group:
    """Runs whose settings differ in nothing but the seed."""

    def __init__(self, directory: Path, study: AnyStudy) -> None:
        self.settings, tables = _load(directory, study)
        self.runs = {study.seed: directory}
        self.estimates = {figure: [estimate] for figure, estimate in _figures(tables)}

    def absorb(self, other: "_Group") -> None:
        if not self.runs.keys() & other.runs.keys():  # a repeated seed is no new evidence
            self.runs |= other.runs
            for figure, estimates in other.estimates.items():
                self.estimates.setdefault(figure, []).extend(estimates)

    @property
    def name(self) -> str:
        return " + ".join(map(str, self.runs.values()))

    def mean(self, figure: Figure, inflation: float) -> tuple[float, float] | tuple[None, None]:
        if not self.estimates.get(figure):
            return None, None
        values, errors = zip(*self.estimates[figure], strict=True)
        return fmean(values), inflation * math.hypot(*errors) / len(errors)

    def models(self) -> set[bytes]:
        paths = (path for run in self.runs.values() for path in (run / "models").rglob("*") if path.is_file())
        return {hashlib.sha256(path.read_bytes()).digest() for path in paths}


def compare_runs(studies: Mapping[Path, AnyStudy]) -> Comparison:
    if len({study.kind for study in studies.values()}) > 1:
        raise InputError("compare needs runs of one kind: all dijet, or all tau-cp")
    runs = [_Group(path, study) for path, study in studies.items()]
    if all(run.settings == runs[0].settings for run in runs):
        return _against_first(runs, {})
    repeats: list[list[_Group]] = []  # runs that differ only in their seed
    for run in runs:
        twins = next((each for each in repeats if each[0].settings == run.settings), None)
        if twins is None:
            repeats.append([run])
        else:
            twins.append(run)
    # Averaging would hide a seed that is far off, and call the gap the noise of training.
    between_seeds = [row for twins in repeats for row in _against_first(twins, {}).results]
    for first, *others in repeats:
        for other in others:
            first.absorb(other)
    groups = [twins[0] for twins in repeats]
    comparison = _against_first(groups, _inflations(groups))
    comparison.results.extend(row for row in between_seeds if row["verdict"] == SEEDS_DISAGREE)
    return comparison


def _against_first(groups: Sequence[_Group], inflations: Mapping[tuple[str, str], float]) -> Comparison:
    reference, *others = groups
    return Comparison(
        reference.name,
        [row for group in others for row in _setting_rows(reference, group)],
        [row for group in others for row in _result_rows(reference, group, inflations)],
    )


def _inflations(groups: Sequence[_Group]) -> dict[tuple[str, str], float]:
    """The scatter between seeds over the stated MC errors, pooled over the figures of a table and method."""
    ratios = defaultdict(list)
    for figure, estimates in (item for group in groups for item in group.estimates.items()):
        values, errors = zip(*estimates, strict=True)
        if len(values) > 1 and any(errors):
            ratios[figure.table, figure.method].append(variance(values) / fmean(error**2 for error in errors))
    return {key: math.sqrt(max(fmean(values), 1)) for key, values in ratios.items()}


def _setting_rows(reference: _Group, group: _Group) -> Iterator[Row]:
    before, after = (each.settings | {"seed": ", ".join(map(str, sorted(each.runs)))} for each in (reference, group))
    for key in before | after:
        if before.get(key) != after.get(key):
            old, new = (str(side.get(key, "not set")) for side in (before, after))
            yield {"run": group.name, "setting": key, "reference": old, "value": new}


def _result_rows(reference: _Group, group: _Group, inflations: Mapping[tuple[str, str], float]) -> Iterator[Row]:
    # Equal models at equal sizes come from equal events, so the two runs share all their noise.
    sizes = [key for key in reference.settings if key.startswith("sizes.")]
    share_noise = all(reference.settings[key] == group.settings.get(key) for key in sizes)
    share_noise &= bool(models := reference.models()) and models == group.models()
    for figure in reference.estimates | group.estimates:
        inflation = inflations.get((figure.table, figure.method))
        (old, old_error), (new, error) = (each.mean(figure, inflation or 1) for each in (reference, group))
        row: Row = {"run": group.name, "table": figure.table, "figure": figure.name}
        row |= {"reference": old, "reference_error": old_error, "value": new, "error": error, "deviations": None}
        if old is None or new is None:
            yield row | {"verdict": MISSING}
        elif old != new and share_noise:
            yield row | {"verdict": CHANGED}
        elif old != new:
            deviations = (new - old) / (math.hypot(old_error or 0, error or 0) or math.ulp(old))
            if abs(deviations) < SIGNIFICANT:
                verdict = NOISE
            elif reference.settings == group.settings and reference.runs.keys() != group.runs.keys():
                verdict = SEEDS_DISAGREE
            else:
                verdict = UNTESTED if figure.is_trained and inflation is None else CHANGED
            yield row | {"deviations": deviations, "verdict": verdict}


def _load(directory: Path, study: AnyStudy) -> tuple[dict[str, object], Tables]:
    provenance, tables = read_results(directory)
    settings = study.model_dump(mode="json", exclude={"name", "seed", "scales"}, exclude_none=True)
    settings |= {key: provenance[key] for key in ("sizes", "versions")}
    files = {f"content of {name}": checksum[:12] for name, checksum in provenance.get("input_files", {}).items()}
    return dict(_flattened(settings)) | files, tables


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        yield from _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _figures(tables: Tables) -> Iterator[tuple[Figure, tuple[float, float]]]:
    for table, labels in LABELS.items():
        for row in tables.get(table, ()):
            for column, error in ERRORS[table].items():
                if isinstance(value := row.get(column), int | float):
                    name = f"{table}.{column} [{', '.join(str(row[label]) for label in labels)}]"
                    yield Figure(table, str(row.get("method", "")), name), (float(value), float(row.get(error) or 0))
