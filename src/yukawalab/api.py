"""The public functions, one for each command. Heavy libraries load only once the input has been checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from yukawalab.config.base import Scale, Stage
from yukawalab.config.load import AnyStudy, load_study
from yukawalab.config.write import to_toml
from yukawalab.errors import InputError

if TYPE_CHECKING:
    from types import ModuleType

    from yukawalab.report.content import Tables


@dataclass(frozen=True)
class RunResult:
    """`tables` are those of results.json; they are empty, and `report` is None, if the run stopped before."""

    directory: Path
    tables: "Tables"
    report: Path | None


def run(
    study: str | Path,
    output: str | Path | None = None,
    *,
    scale: Scale | None = None,
    seed: int | None = None,
    overrides: Mapping[str, object] | None = None,
    until: Stage = "report",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> RunResult:
    """Run a bundled study or a study file into `output`, by default runs/NAME-SCALE.

    `overrides` maps dotted keys of the study file to values. Work that `output` already holds is reused.
    """
    chosen = {key: value for key, value in (("scale", scale), ("seed", seed)) if value is not None}
    settings = load_study(study, {**(overrides or {}), **chosen})
    if until not in get_args(Stage):
        raise InputError(f"until: {until!r} is not one of {', '.join(get_args(Stage))}")
    if workers is not None and workers < 1:
        raise InputError(f"workers: should be at least 1, not {workers}")

    from yukawalab.report.write import write_report
    from yukawalab.workflow.directory import RunDirectory, safe_name
    from yukawalab.workflow.results import describe_run, write_results
    from yukawalab.workflow.run import Run

    pipeline = _pipeline(settings)
    pipeline.check(settings)
    directory = RunDirectory(Path(output or f"runs/{safe_name(settings.name)}-{settings.scale}"))
    active = Run(directory, until, workers, scheduler, progress)
    with active.started(f"{settings.name!r} ({settings.kind})", to_toml(settings)):
        outcome = pipeline.run(settings, active)
        if outcome is None:
            return RunResult(directory.path, {}, None)
        provenance = describe_run(settings)
        with active.publishing("results.json") as path:
            tables = write_results(path, provenance, outcome.tables)
        if not active.includes("report"):
            return RunResult(directory.path, tables, None)
        write_report(outcome, provenance, active.publishing)
    return RunResult(directory.path, tables, directory.path / "report.html")


def init(study: str | Path, output: str | Path | None = None) -> Path:
    """Write a study as a commented file to edit, by default STUDY.toml. An existing file is never replaced."""
    text = to_toml(load_study(study))
    path = Path(output or f"{Path(study).stem}.toml")
    if path.exists():
        raise InputError(f"{path} exists already: choose another file with -o")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def _pipeline(study: AnyStudy) -> "ModuleType":
    return import_module(f"yukawalab.studies.{study.kind.replace('-', '_')}.pipeline")
