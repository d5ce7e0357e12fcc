"""The public functions, one for each command. Heavy libraries load only once the input has been checked."""

from __future__ import annotations  # so that inspect.signature works without the types that load late

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from yukawalab.analyses.registry import analysis_of
from yukawalab.config.base import Scale, Stage, TableLayout
from yukawalab.config.load import load_layout, load_run, load_study
from yukawalab.config.write import to_toml
from yukawalab.errors import InputError

if TYPE_CHECKING:
    from yukawalab.events.shards import Columns
    from yukawalab.formats.files import AnyFile
    from yukawalab.formats.rows import Written
    from yukawalab.formats.summary import FileSummary
    from yukawalab.generation.hard.generate import Generated
    from yukawalab.report.comparison import Comparison
    from yukawalab.report.content import Tables

Files = str | Path | Sequence[str | Path]  # names or globs
Overrides = Mapping[str, object] | None  # dotted keys of a study file, and their values
# What `apply` lets a user change: how a file is read, showered and measured. The models take the rest for granted.
APPLY_KEYS = ("tables", "seed", "detector", "pythia", "decays_in_tracker_only")
MOST_GENERATED = 100_000_000  # events in one file: about 90 GB of text


@dataclass(frozen=True)
class RunResult:
    """`tables` are those of results.json; they are empty, and `report` is None, if the run stopped before.

    `earlier` is the folder that now holds the run that this one displaced, if there was one.
    """

    directory: Path
    tables: Tables
    report: Path | None
    earlier: Path | None = None


def run(
    study: str | Path,
    output: str | Path | None = None,
    *,
    scale: Scale | None = None,
    seed: int | None = None,
    overrides: Overrides = None,
    until: Stage = "report",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> RunResult:
    """Run a bundled study or a study file into `output`, by default runs/NAME-SCALE.

    `overrides` maps dotted keys of the study file to values. Work that `output` already holds is reused, and
    results that it already holds are kept.
    """
    chosen = {key: value for key, value in (("scale", scale), ("seed", seed)) if value is not None}
    settings = load_study(study, {**(overrides or {}), **chosen})
    if until not in get_args(Stage):
        raise InputError(f"until: there is no stage {until!r}; choose one of {', '.join(get_args(Stage))}")
    if workers is not None and workers < 1:
        raise InputError(f"workers: a run needs at least 1 worker, not {workers}")

    from yukawalab.analyses.driver import run_stages
    from yukawalab.workflow.directory import RunDirectory, safe_name
    from yukawalab.workflow.resources import check_disk, workers_that_fit
    from yukawalab.workflow.run import Run

    stages = analysis_of(settings).stages()
    stages.check()
    directory = RunDirectory(Path(output or f"runs/{safe_name(settings.name)}-{settings.scale}"))
    needs = stages.needs()
    check_disk(needs, directory.path)
    if scheduler is None:
        workers = workers_that_fit(needs, workers)
    active = Run(directory, until, workers, scheduler, progress)
    with active.started(f"{settings.name!r} ({settings.kind})", to_toml(settings)):
        tables = run_stages(settings, stages, active)
    shown = active.publication
    report = shown.directory / "report.html" if active.includes("report") else None
    return RunResult(shown.directory, tables, report, shown.earlier)


def init(study: str | Path, output: str | Path | None = None) -> Path:
    """Write a study as a commented file to edit, by default STUDY.toml. An existing file is never replaced."""
    text = to_toml(load_study(study))
    path = Path(output or f"{Path(study).stem}.toml")
    if path.exists():
        raise InputError(f"{path} exists already: choose another file with -o")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def generate(
    final_state: str,
    output: str | Path,
    *,
    energy: float,
    events: int,
    polarisation: tuple[float, float] = (0.0, 0.0),
    isr: bool = True,
    seed: int = 1,
    cuts: Mapping[str, float] | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Generated:
    """Write unweighted events of e- e+ → `final_state`, such as "ve ve~ b b~", to a .lhe or .lhe.gz file.

    `cuts` replaces the default of any of pair_mass, quark_pair_mass, electron_degrees and electron_energy.
    """
    from yukawalab.generation.hard.process import BeamSetup, HardProcess, chosen_cuts, parse_final_state

    path, final = Path(output), parse_final_state(final_state)
    process = HardProcess(final, BeamSetup(float(energy), polarisation, isr), chosen_cuts(final, cuts or {}))
    if not 1 <= events <= MOST_GENERATED:
        raise InputError(f"The number of events must lie between 1 and {MOST_GENERATED:,}, not {events}.")
    if seed < 0:
        raise InputError(f"The seed must not be negative, as {seed} is.")
    if not path.name.lower().endswith((".lhe", ".lhe.gz")):
        raise InputError(f"-o {path} is not the name of an LHE file: end it with .lhe or .lhe.gz")

    from yukawalab.generation.hard.generate import write_events
    from yukawalab.workflow.outputs import replacing

    with replacing(path, overwrite) as draft:
        generated = write_events(process, int(events), seed, draft, progress)
    return replace(generated, path=path)


def inspect(files: Files, *, overrides: Overrides = None) -> list[FileSummary]:
    """The format, events, beams, units and weights of each file. `overrides` may set the keys under `tables`."""
    from yukawalab.formats.summary import summarise

    return [summarise(file) for file in _open(files, load_layout(overrides))]


def features(
    files: Files, study: str | Path, output: str | Path, *, overrides: Overrides = None, overwrite: bool = False
) -> Written:
    """Write the study's variables, a row for each event, to a Parquet, ROOT or CSV file."""
    settings = load_study(study, overrides)
    return _write(output, overwrite, _open(files, settings.tables), analysis_of(settings).features)


def spin_weights(
    files: Files,
    output: str | Path,
    *,
    current: str = "std",
    higgs_mass: float = 125.0,
    overrides: Overrides = None,
    overwrite: bool = False,
) -> Written:
    """Write c0, c_cos and c_sin for each H → ττ event, with w(φ) = c0 + c_cos cos 2φ + c_sin sin 2φ."""
    if not 0 < higgs_mass < math.inf:
        raise InputError(f"--higgs-mass: give a positive mass in GeV, not {higgs_mass}")

    from yukawalab.analyses.tau_cp import spin_weights as module

    rows = partial(module.spin_weights, current=current, higgs_mass=higgs_mass)
    return _write(output, overwrite, _open(files, load_layout(overrides)), rows)


def apply(
    directory: str | Path,
    files: Files,
    output: str | Path,
    *,
    model: str | None = None,
    overrides: Overrides = None,
    overwrite: bool = False,
) -> Written:
    """Score each event with a model of a finished run; by default with its strongest."""
    path = _trained_run(directory)
    settings, trained = load_run(path, overrides), load_run(path)
    for key, value in settings:
        if key not in APPLY_KEYS and value != getattr(trained, key, None):
            raise InputError(
                f"{key}: the models of {directory} were trained with another value, so apply cannot change it; "
                "run the study with that setting, and apply that run"
            )
    score = analysis_of(settings).scorer(path, model)
    return _write(output, overwrite, _open(files, settings.tables), score)


def export(directory: str | Path, output: str | Path) -> list[Path]:
    """Write a run's models as ONNX, and its likelihood for pyhf and Combine, into a new or empty folder."""
    from yukawalab.workflow.outputs import new_folder

    path = _trained_run(directory)
    settings = load_run(path)
    with new_folder(Path(output)) as draft:
        analysis_of(settings).export(path, draft)
    return sorted(file for file in Path(output).rglob("*") if file.is_file())


def compare(
    directories: Sequence[str | Path], output: str | Path | None = None, *, overwrite: bool = False
) -> Comparison:
    """What differs between the first run and each other one. `output` is an HTML or CSV file to write.

    Runs that differ only in their seed are averaged, and their scatter measures the noise of training.
    """
    paths, target = list(dict.fromkeys(map(_whole_run, directories))), Path(output or "none.html")
    if len(paths) < 2:
        raise InputError("compare needs at least two different run directories")
    if target.suffix.lower() not in (".html", ".csv"):
        raise InputError(f"-o {target} names no format that compare writes: end the name with .html or .csv")

    from yukawalab.report.comparison import FinishedRun, compare_runs
    from yukawalab.report.tables import write_csv
    from yukawalab.report.write import write_page
    from yukawalab.workflow.outputs import replacing
    from yukawalab.workflow.results import read_results

    runs = [FinishedRun(path, load_run(path), *read_results(path)) for path in paths]
    comparison = compare_runs(runs, analysis_of(runs[0].study).result_tables())
    if output is not None:
        with replacing(target, overwrite) as draft:
            if target.suffix.lower() == ".csv":
                write_csv(draft, [*comparison.settings, *comparison.results])
            else:
                write_page(draft, comparison.report(), {}, {})
    return comparison


def _whole_run(directory: str | Path) -> Path:
    from yukawalab.workflow.directory import whole_run

    return whole_run(Path(directory))


def _trained_run(directory: str | Path) -> Path:
    from yukawalab.workflow.directory import RunDirectory

    path = _whole_run(directory)
    RunDirectory(path).check_trained()
    return path


def _open(files: Files, layout: TableLayout) -> list[AnyFile]:
    from yukawalab.formats.files import find_files, open_file

    paths = find_files([files] if isinstance(files, str | Path) else files)
    if not paths:
        raise InputError("no input was given: name at least one file")
    return [open_file(path, layout) for path in paths]


def _write(
    output: str | Path, overwrite: bool, files: list[AnyFile], rows: Callable[[AnyFile], Iterable[Columns]]
) -> Written:
    from yukawalab.formats.rows import check_suffix, write_rows
    from yukawalab.workflow.outputs import replacing

    path = Path(output)
    check_suffix(path)
    if path.exists() and any(path.samefile(file.path) for file in files):
        raise InputError(f"-o {path} is one of the inputs: choose another name")
    with replacing(path, overwrite) as draft:
        written = write_rows(draft, (batch for file in files for batch in rows(file)))
    return replace(written, path=path)
