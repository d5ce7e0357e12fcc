"""Writes the unweighted events of one process to a Les Houches file."""

import gzip
import math
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import BinaryIO

import numpy as np
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeRemainingColumn

from yukawalab.generation.hard import lhe, model
from yukawalab.generation.hard.process import HardProcess
from yukawalab.generation.hard.sampler import CrossSection, Sampler
from yukawalab.seeds import derive_seed

EVENTS_AT_ONCE = 5000
# The cross section is integrated to a third of the sample's own statistical error, within these limits.
FINEST_PRECISION, COARSEST_PRECISION = 3e-4, 1.5e-3
ADAPTATION_POINTS = 200_000


@dataclass(frozen=True)
class Generated:
    path: Path
    events: int
    cross_section_fb: float
    error_fb: float
    cuts: str


def write_events(process: HardProcess, count: int, seed: int, path: Path, progress: bool) -> Generated:
    """The file is compressed if its name ends in .gz."""
    columns = (
        *Progress.get_default_columns()[:2],
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    console = Console(stderr=True)
    with Progress(*columns, console=console, disable=not (progress and console.is_terminal)) as bar:
        task = bar.add_task("Integrating", total=count)
        sampler = Sampler.adapted(process, ADAPTATION_POINTS)
        # With the same seed, two processes must not draw the same numbers.
        rng = np.random.default_rng(derive_seed(seed, repr(process)))
        precision = min(max(1 / (3 * math.sqrt(count)), FINEST_PRECISION), COARSEST_PRECISION)
        cross_section = sampler.integrate(precision, rng)

        with path.open("wb") as plain, _compressing(plain) if path.suffix.lower() == ".gz" else plain as file:
            settings = _settings(process, count, seed, cross_section)
            file.write(lhe.header(process.beams.energy, cross_section, settings, unit_weights=True))
            missing = count
            while missing:
                luminosity = min(missing + 100, EVENTS_AT_ONCE) / cross_section.value
                events = sampler.unweighted(luminosity, rng).with_unit_weights(rng)[:missing]
                file.write(lhe.event_text(events, cross_section.value))
                missing -= len(events)
                bar.update(task, description="Generating", advance=len(events))
            file.write(lhe.FOOTER)
    return Generated(path, count, *cross_section, process.cuts_in_words)


def _compressing(file: BinaryIO) -> gzip.GzipFile:
    """Without a name or a time, so that a seed fixes every byte."""
    return gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0)


def _settings(process: HardProcess, count: int, seed: int, cross_section: CrossSection) -> dict[str, object]:
    beams = process.beams
    masses = {model.NAMES[abs(particle)]: process.masses.get(abs(particle), 0.0) for particle in process.final}
    has_tau_pair = {model.TAU, -model.TAU} <= set(process.final)
    return {
        "version": metadata.version("yukawalab"),
        "process": f"e- e+ to {process.name}, at tree level, without Higgs exchange",
        "events": count,
        "seed": seed,
        "cross_section_fb": f"{cross_section.value:.6g} +- {cross_section.error:.2g}",
        "energy_gev": beams.energy,
        "polarisation": ",".join(map(str, beams.polarisation)),
        "isr": "on; its photons are in the events" if beams.isr else "off",
        "cuts": process.cuts_in_words,
        "inverse_alpha": f"{1 / model.ALPHA:.6g}",
        "fermi_constant": model.FERMI_CONSTANT,
        "mass_and_width_z_gev": f"{model.Z_MASS} {model.WIDTHS[model.Z]}",
        "mass_and_width_w_gev": f"{model.W_MASS:.6f} {model.WIDTHS[model.W]}",
        "mass_and_width_top_gev": f"{model.MASSES[model.TOP]} {model.WIDTHS[model.TOP]}",
        **{f"mass_{name.rstrip('-')}_gev": mass for name, mass in masses.items()},
        "pythia_settings": "PDF:lepton = off" + (f"; {lhe.TAU_SETTING}" if has_tau_pair else ""),
    }
