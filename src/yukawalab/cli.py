"""The command line: argument parsing and printing."""

import atexit
import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import yukawalab.api as api
from yukawalab.config.base import Scale, Stage
from yukawalab.config.load import parse_override
from yukawalab.errors import InputError, YukawalabError

if TYPE_CHECKING:
    from yukawalab.formats.rows import Written

app = typer.Typer(
    help="How well a collider can measure the Higgs boson's couplings to fermions.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

STUDY_HELP = "A TOML file, or dijet, dijet-paper, tau-cp or tau-cp-paper."
StudyArgument = Annotated[str, typer.Argument(help=STUDY_HELP)]
FilesArgument = Annotated[list[str], typer.Argument(help="Event files, or globs of them.")]
DirectoryArgument = Annotated[Path, typer.Argument(help="A run directory.")]
RowsOption = Annotated[Path, typer.Option("--output", "-o", help="A .parquet, .root or .csv file.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace the output even if yukawalab did not write it.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; repeatable.")
]


@app.command()
def run(
    study: StudyArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The run directory; by default runs/NAME-SCALE.")
    ] = None,
    scale: Annotated[Scale | None, typer.Option(help="Sizes of the run; by default the study's.")] = None,
    seed: Annotated[int | None, typer.Option(help="Fixes every random step; by default the study's.")] = None,
    overrides: SetOption = None,
    until: Annotated[Stage, typer.Option(help="Stop after this stage.")] = "report",
    workers: Annotated[int | None, typer.Option(help="Local processes; by default one for each core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
    ] = None,
) -> None:
    """Run a study, from collisions to a report. Finished work in the directory is reused."""
    try:
        result = api.run(
            study,
            output,
            scale=scale,
            seed=seed,
            overrides=_parsed(overrides),
            until=until,
            workers=workers,
            scheduler=scheduler,
        )
    except KeyboardInterrupt:
        print("interrupted: finished work is kept, and the same command goes on from it", file=sys.stderr)
        raise
    if result.earlier:
        print(f"The earlier run is kept in {result.earlier}")
    print(f"Report: {result.report}" if result.report else f"Stopped after {until}: {result.directory}")


@app.command()
def init(
    study: StudyArgument,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default STUDY.toml.")] = None,
) -> None:
    """Write a study as a commented TOML file to edit."""
    print(f"Wrote {api.init(study, output)}")


@app.command()
def generate(
    final_state: Annotated[str, typer.Argument(help='In MadGraph\'s names, such as "ve ve~ b b~".')],
    energy: Annotated[float, typer.Option(metavar="GEV", help="In the centre of mass.")],
    events: Annotated[int, typer.Option(metavar="N", help="How many to write.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .lhe or .lhe.gz file.")],
    polarisation: Annotated[
        str, typer.Option(metavar="P-,P+", help="Of the electron and the positron, as fractions: -0.8,0.3.")
    ] = "0,0",
    no_isr: Annotated[bool, typer.Option("--no-isr", help="Leave out initial-state radiation.")] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="Give each file of one sample its own.")] = 1,
    overwrite: OverwriteOption = False,
) -> None:
    """Generate unweighted e+e- events with full tree-level matrix elements."""
    try:
        electron, positron = map(float, polarisation.split(","))
    except ValueError:
        raise InputError(f"--polarisation: give two fractions, such as -0.8,0.3, not {polarisation!r}") from None
    generated = api.generate(
        final_state,
        output,
        energy=energy,
        events=events,
        polarisation=(electron, positron),
        isr=not no_isr,
        seed=seed,
        overwrite=overwrite,
    )
    print(f"Wrote {generated.events} events to {generated.path}")
    print(f"Cross section: {generated.cross_section_fb:.5g} ± {generated.error_fb:.2g} fb")
    print(f"Cuts: {generated.cuts}")


@app.command()
def inspect(files: FilesArgument, overrides: SetOption = None) -> None:
    """Show each file's format, events, beams, units and weights."""
    for summary in api.inspect(files, overrides=_parsed(overrides)):
        cross_section = summary.cross_section_fb and f"{summary.cross_section_fb:.6g} fb"
        facts = {
            "format": f"{summary.format} ({summary.level} level)",
            "events": summary.events,
            "beams": summary.beams or "not given",
            "units": summary.units,
            "weights": f"sum {summary.sum_weights:.8g}, {summary.negative_weights} negative",
            "cross section": cross_section or "not given",
        } | ({"columns": ", ".join(summary.columns)} if summary.columns else {})
        print(summary.path, *(f"  {name:<14} {fact}" for name, fact in facts.items()), sep="\n")


@app.command()
def features(
    files: FilesArgument,
    study: Annotated[str, typer.Option(help=STUDY_HELP)],
    output: RowsOption,
    overrides: SetOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Compute a study's variables, a row for each event."""
    _announce(api.features(files, study, output, overrides=_parsed(overrides), overwrite=overwrite))


@app.command()
def spin_weights(
    files: FilesArgument,
    output: RowsOption,
    current: Annotated[str, typer.Option(help="The three-pion current: std, alt, bbr or rchl.")] = "std",
    higgs_mass: Annotated[
        float, typer.Option(help="The Higgs boson's mass in GeV, for tables and TUPLE files.")
    ] = 125.0,
    overrides: SetOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Compute the spin weight's coefficients for each H → ττ event."""
    written = api.spin_weights(
        files, output, current=current, higgs_mass=higgs_mass, overrides=_parsed(overrides), overwrite=overwrite
    )
    _announce(written)


@app.command()
def apply(
    directory: DirectoryArgument,
    files: FilesArgument,
    output: RowsOption,
    model: Annotated[str | None, typer.Option(help="Which model; by default the strongest.")] = None,
    overrides: SetOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Score events with a model of a run."""
    _announce(api.apply(directory, files, output, model=model, overrides=_parsed(overrides), overwrite=overwrite))


@app.command()
def compare(
    directories: Annotated[list[Path], typer.Argument(help="Run directories; the first is the reference.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="An .html or .csv file.")] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Show what differs between runs, in settings and in results."""
    print(api.compare(directories, output, overwrite=overwrite))


@app.command()
def export(
    directory: DirectoryArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new or empty folder.")],
) -> None:
    """Write a run's models as ONNX, and its likelihood for pyhf and Combine."""
    print(*(f"Wrote {path}" for path in api.export(directory, output)), sep="\n")


def _parsed(overrides: list[str] | None) -> dict[str, object]:
    return dict(parse_override(text) for text in overrides or ())


def _announce(written: Written) -> None:
    print(f"Wrote {written.rows} rows to {written.path}; {sum(written.failures.values())} have a status other than ok")
    for status, count in written.failures.items():
        print(f"  {count}: {status}")


def main() -> None:
    atexit.register(gc.freeze)  # or Python spends over half a second on collecting torch's objects as it ends
    try:
        app()
    except (YukawalabError, OSError) as error:
        print(f"error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
