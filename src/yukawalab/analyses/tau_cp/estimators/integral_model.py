"""The neutrino integral as a model: its settings and Higgs spectrum in a file, and its output as columns."""

from pathlib import Path
from typing import Any

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.colliders.pp.simulation import read_higgs
from yukawalab.analyses.tau_cp.estimators.model_files import Assumptions, read_json, write_json
from yukawalab.events.shards import Columns, read_columns
from yukawalab.tau.higgs_spectrum import HiggsSpectrum, smooth_spectrum, spectrum_constraint
from yukawalab.tau.integral.neutrinos import integrate_neutrinos

POLARIMETERS = [f"{tau}_h{axis}" for tau in table.TAUS for axis in "xyz"]
EFFECTIVE_DRAWS = [f"{tau}_effective_draws" for tau in table.TAUS]


def write_integral_model(path: Path, higgs: list[Path], assumptions: Assumptions, samples: int) -> None:
    spectrum = smooth_spectrum(read_higgs(higgs, assumptions.higgs_mass), assumptions.higgs_mass)
    tables = {"transverse": spectrum.transverse.tolist(), "rapidity": spectrum.rapidity.tolist()}
    write_json(path, assumptions.notes() | {"method": "integral", "samples": samples, "spectrum": tables})


def stored_spectrum(notes: dict[str, Any]) -> HiggsSpectrum:
    tables = notes["spectrum"]
    return HiggsSpectrum(notes["higgs_mass"], np.array(tables["transverse"]), np.array(tables["rapidity"]))


def integral_columns(events: Columns, notes: dict[str, Any]) -> Columns:
    assumptions, spectrum = Assumptions.from_notes(notes), stored_spectrum(notes)
    measured = assumptions.measured(events)
    integral = integrate_neutrinos(
        *measured, spectrum_constraint(spectrum, *measured), assumptions.current, notes["samples"]
    )
    columns = table.named(table.COEFFICIENTS, integral.coefficients) | table.named(POLARIMETERS, integral.polarimeters)
    return columns | table.named(EFFECTIVE_DRAWS, integral.effective_draws) | {"solved": integral.solved}


def write_integral(path: Path, events: Path, model: Path) -> None:
    """The costly step, kept on disk for the networks that build on it."""
    table.write_table(path, integral_columns(read_columns([events]), read_json(model)))
