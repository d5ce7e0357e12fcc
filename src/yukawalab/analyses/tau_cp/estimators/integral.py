"""The neutrino integral as a method: its settings and Higgs spectrum in a file, and its output as columns."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.colliders.pp.simulation import read_higgs
from yukawalab.analyses.tau_cp.estimators.assumptions import Assumptions
from yukawalab.analyses.tau_cp.estimators.method import (
    MeasurementMethod,
    Model,
    ModelFile,
    Notes,
    Prediction,
    scores_file,
)
from yukawalab.analyses.tau_cp.fit.mixing_angle import modulation
from yukawalab.analyses.tau_cp.json_files import read_json, write_json
from yukawalab.analyses.tau_cp.samples import Split, higgs_tasks, measured_tasks
from yukawalab.arrays import Floats
from yukawalab.config.tau import InputSet, Measurement, TauStudy
from yukawalab.events.shards import Columns, read_columns
from yukawalab.tau.higgs_spectrum import HiggsSpectrum, smooth_spectrum, spectrum_constraint
from yukawalab.tau.integral.neutrinos import integrate_neutrinos
from yukawalab.workflow.task import Task, files_of

POLARIMETERS = [f"{tau}_h{axis}" for tau in table.TAUS for axis in "xyz"]
EFFECTIVE_DRAWS = [f"{tau}_effective_draws" for tau in table.TAUS]
SOLVED = "solved"
# The coefficients, and then what tells how far they can be trusted.
SUMMARY = (
    *table.COEFFICIENTS,
    "longitudinal",
    "modulation",
    SOLVED,
    *(f"{tau}_{name}" for tau in table.TAUS for name in ("noise", "log_momentum")),
)


class IntegratedShard(NamedTuple):
    events: Path
    integral: Path  # the integral's output for these events


class NeutrinoIntegral(MeasurementMethod):
    name = "integral"
    outputs = SUMMARY
    marker = None

    def plan(self, study: TauStudy, channel: str, measurement: Measurement) -> Model:
        task = self.task(study, channel, measurement)
        return Model(self, channel, self.model_name(measurement), task, integral=task)

    def task(self, study: TauStudy, channel: str, measurement: Measurement) -> Task[Path]:
        return Task(
            self.model_name(measurement).file(channel, "json"),
            write_integral_model,
            files_of(higgs_tasks(study, "training")),
            Assumptions.of(study, channel, measurement),
            study.sizes.integral_samples,
        )

    def shards(self, study: TauStudy, channel: str, measurement: Measurement, split: Split) -> list[IntegratedShard]:
        """For the methods that build on the integral."""
        model = self.task(study, channel, measurement)
        shards = measured_tasks(study, channel, measurement.detector, split)
        return [IntegratedShard(events.file, integral_task(model, events).file) for events in shards]

    def predict(self, events: Columns, model: ModelFile, integral: Columns | None) -> Prediction:
        integral = integral or integral_columns(events, model.notes)
        return Prediction(summary(events, model.notes["channel"], integral), integral[SOLVED])


INTEGRAL = NeutrinoIntegral()


def write_integral_model(path: Path, higgs: list[Path], assumptions: Assumptions, samples: int) -> None:
    spectrum = smooth_spectrum(read_higgs(higgs, assumptions.higgs_mass), assumptions.higgs_mass)
    tables = {"transverse": spectrum.transverse.tolist(), "rapidity": spectrum.rapidity.tolist()}
    write_json(path, assumptions.notes() | {"method": INTEGRAL.name, "samples": samples, "spectrum": tables})


def stored_spectrum(notes: Notes) -> HiggsSpectrum:
    tables = notes["spectrum"]
    return HiggsSpectrum(notes["higgs_mass"], np.array(tables["transverse"]), np.array(tables["rapidity"]))


def integral_columns(events: Columns, notes: Notes) -> Columns:
    assumptions = Assumptions.from_notes(notes)
    pairs, resolutions = assumptions.measured(events)
    constraint = spectrum_constraint(stored_spectrum(notes), pairs, resolutions)
    integral = integrate_neutrinos(pairs, resolutions, constraint, assumptions.current, notes["samples"])
    return {
        **table.named(table.COEFFICIENTS, integral.coefficients),
        **table.named(POLARIMETERS, integral.polarimeters),
        **table.named(EFFECTIVE_DRAWS, integral.effective_draws),
        SOLVED: integral.solved,
    }


def summary(events: Columns, channel: str, integral: Columns) -> Floats:
    """The columns of `SUMMARY`."""
    coefficients = table.stacked(integral, table.COEFFICIENTS)
    columns = [coefficients, integral["c0"], np.abs(modulation(coefficients)), integral[SOLVED]]
    taus = table.measured_pairs(events, channel, InputSet.PIONS).taus
    for draws, tau in zip(EFFECTIVE_DRAWS, taus, strict=True):
        noise = 1 / np.sqrt(np.maximum(integral[draws], 1.0))
        log_momentum = np.log1p(np.linalg.norm(tau.pions.sum(axis=1), axis=1))
        columns += [noise, log_momentum]
    return np.column_stack(columns).astype(np.float32)


def integral_task(model: Task[Path], events: Task[Path]) -> Task[Path]:
    return Task(scores_file(model, events), write_integral, events.file, model.file)


def write_integral(path: Path, events: Path, model: Path) -> None:
    """The costly step, kept on disk for the networks that build on it."""
    table.write_table(path, integral_columns(read_columns([events]), read_json(model)))
