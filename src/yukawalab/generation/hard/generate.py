"""Writes the unweighted events of one process to a Les Houches file."""

import gzip
import math
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import IO, cast

import numpy as np

from yukawalab.generation.hard import lhe, model
from yukawalab.generation.hard.process import Process
from yukawalab.generation.hard.sampler import CrossSection, Sampler

EVENTS_AT_ONCE = 5000
# The cross section is integrated to a third of the sample's own statistical error, within these limits.
FINEST_PRECISION, COARSEST_PRECISION = 3e-4, 1.5e-3
ADAPTATION_POINTS = 200_000


def write_events(
    process: Process, count: int, seed: int, path: Path, compress: bool, advance: Callable[[int], None]
) -> CrossSection:
    """`advance` is told the size of each batch that has been written."""
    sampler = Sampler.adapted(process, ADAPTATION_POINTS)
    # With the same seed, two processes must not draw the same numbers.
    beams = process.beams
    identity = np.array([*sampler.pdg, beams.energy, *beams.polarisation, beams.isr], float)
    rng = np.random.default_rng([seed, *identity.tobytes()])
    precision = min(max(1 / (3 * math.sqrt(count)), FINEST_PRECISION), COARSEST_PRECISION)
    cross_section = sampler.integrate(precision, rng)
    with path.open("wb") as plain:
        file = cast(IO[bytes], gzip.GzipFile("", "wb", 1, plain, mtime=0)) if compress else plain
        with file:
            settings = _settings(process, count, seed, cross_section)
            file.write(lhe.header(beams.energy, cross_section, settings, unit_weights=True))
            missing = count
            while missing:
                luminosity = min(missing + 100, EVENTS_AT_ONCE) / cross_section.value
                events = sampler.unweighted(luminosity, rng).with_unit_weights(rng)[:missing]
                file.write(lhe.event_text(events, cross_section.value))
                missing -= len(events)
                advance(len(events))
            file.write(lhe.FOOTER)
    return cross_section


def _settings(process: Process, count: int, seed: int, cross_section: CrossSection) -> dict[str, object]:
    beams, cuts = process.beams, process.cuts
    masses = {model.NAMES[abs(particle)]: process.masses.get(abs(particle), 0.0) for particle in process.final}
    return {
        "version": metadata.version("yukawalab"),
        "process": f"e- e+ to {process.name}, at tree level, without Higgs exchange",
        "events": count,
        "seed": seed,
        "cross_section_fb": f"{cross_section.value:.6g} +- {cross_section.error:.2g}",
        "energy_gev": beams.energy,
        "polarisation": ",".join(map(str, beams.polarisation)),
        "isr": "on; its photons are in the events" if beams.isr else "off",
        "beam_energy_spread": beams.spread,
        "cut_pair_mass_gev": f"{cuts.pair_mass} (each pair that a photon can make)",
        "cut_quark_pair_mass_gev": cuts.quark_pair_mass,
        "cut_electron_degrees": cuts.electron_degrees,
        "cut_electron_energy_gev": cuts.electron_energy,
        "inverse_alpha": f"{1 / model.ALPHA:.6g}",
        "fermi_constant": model.FERMI_CONSTANT,
        "mass_and_width_z_gev": f"{model.Z_MASS} {model.WIDTHS[model.Z]}",
        "mass_and_width_w_gev": f"{model.W_MASS:.6f} {model.WIDTHS[model.W]}",
        "mass_and_width_top_gev": f"{model.MASSES[model.TOP]} {model.WIDTHS[model.TOP]}",
        **{f"mass_{name.rstrip('-')}_gev": mass for name, mass in masses.items()},
    }
