"""The command line: argument parsing and printing."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from yukawalab import api
from yukawalab.config.base import Scale, Stage
from yukawalab.config.load import parse_override
from yukawalab.errors import InputError, YukawalabError

app = typer.Typer(
    help="How well a collider can measure the Higgs boson's couplings to fermions.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

STUDY_HELP = "A TOML file, or dijet, dijet-paper, tau-cp or tau-cp-paper."
StudyArgument = Annotated[str, typer.Argument(help=STUDY_HELP)]


@app.command()
def run(
    study: StudyArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The run directory; by default runs/NAME-SCALE.")
    ] = None,
    scale: Annotated[Scale | None, typer.Option(help="Sizes of the run; by default the study's.")] = None,
    seed: Annotated[int | None, typer.Option(help="Fixes every random step; by default the study's.")] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; repeatable.")
    ] = None,
    until: Annotated[Stage, typer.Option(help="Stop after this stage.")] = "report",
    workers: Annotated[
        int | None, typer.Option(help="Local processes; by default one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
    ] = None,
) -> None:
    """Run a study, from collisions to a report. Finished work in the directory is reused."""
    result = api.run(
        study,
        output,
        scale=scale,
        seed=seed,
        overrides=dict(parse_override(text) for text in overrides or ()),
        until=until,
        workers=workers,
        scheduler=scheduler,
    )
    print(f"Report: {result.report}" if result.report else f"Stopped after {until}: {result.directory}")


@app.command()
def init(
    study: StudyArgument,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default STUDY.toml.")] = None,
) -> None:
    """Write a study as a commented TOML file to edit."""
    print(f"Wrote {api.init(study, output)}")


def main() -> None:
    try:
        app()
    except (YukawalabError, OSError) as error:
        print(f"error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
