"""The observables that analysts use today, each as a point (r cos, r sin) that the same fit can take.

The comparison with them should be fair, so each gets the refinements that an analyst could make. Events are graded
by their analysing power r, and not only split by its sign. A tau may fall back on its decay plane or on a collinear
neutrino where that does better, and the validation events decide.
"""

import itertools
from abc import abstractmethod
from enum import StrEnum
from pathlib import Path
from typing import ClassVar

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.baseline.features import (
    Plane,
    PlaneKind,
    acoplanarity,
    planes,
    rest_fraction,
    squared_mass,
)
from yukawalab.analyses.tau_cp.estimators.assumptions import Assumptions
from yukawalab.analyses.tau_cp.estimators.method import MeasurementMethod, Model, ModelFile, Notes, Prediction
from yukawalab.analyses.tau_cp.fit.mixing_angle import sample_information
from yukawalab.analyses.tau_cp.json_files import write_json
from yukawalab.analyses.tau_cp.samples import measured_tasks
from yukawalab.analyses.tau_cp.variables import measured_only
from yukawalab.arrays import Floats
from yukawalab.config.tau import InputSet, Measurement, TauStudy
from yukawalab.events.shards import Columns, read_columns
from yukawalab.tau.integral.approximate_neutrinos import VARIABLES, tau_variables
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus, Resolutions, TauResolutions
from yukawalab.tau.modes import RHO, Mode, channel_modes
from yukawalab.workflow.task import Task, files_of

_RHO_MASS = 0.775


class Option(StrEnum):
    """What a method takes from one tau. The values are those that model files store."""

    RHO_PLANE = "rho"
    A1_PLANE = "a1"
    IMPACT_PLANE = "impact"
    COLLINEAR_NEUTRINO = "collinear"
    VERTEX_NEUTRINO = "vertex_mid"


Variant = tuple[Option, Option]  # one for each tau
_POLARIMETER_VARIABLES = {
    Option.COLLINEAR_NEUTRINO: ("collinear_hx", "collinear_hy"),
    Option.VERTEX_NEUTRINO: ("vertex_mid_hx", "vertex_mid_hy"),
}


class ClassicalMethod(MeasurementMethod):
    inputs: ClassVar[InputSet]  # it runs on the measurements that have exactly these

    @abstractmethod
    def options(self, mode: Mode) -> list[Option]:
        """Empty if the method cannot use such a tau."""

    @abstractmethod
    def point(
        self, pairs: MeasuredPairs, resolutions: Resolutions, assumptions: Assumptions, variant: Variant
    ) -> np.ndarray:
        """The analysing power times exp(i angle), for events whose first tau is negative."""

    def variants(self, channel: str) -> list[Variant]:
        first, second = channel_modes(channel)
        return list(itertools.product(self.options(first), self.options(second)))

    def plan(self, study: TauStudy, channel: str, measurement: Measurement) -> Model | None:
        if measurement.inputs is not self.inputs or not self.variants(channel):
            return None
        name = self.model_name(measurement)
        validation = files_of(measured_tasks(study, channel, measurement.detector, "validation"))
        assumptions = Assumptions.of(study, channel, measurement)
        return Model(self, channel, name, Task(name.file(channel, "json"), tune, self, validation, assumptions))

    def observable(self, events: Columns, assumptions: Assumptions, variant: Variant) -> Floats:
        pairs, resolutions = assumptions.measured(events)
        mirrored, sine_sign = pairs.mirrored()
        point = np.nan_to_num(self.point(mirrored, resolutions, assumptions, variant))
        return np.column_stack([np.ones(pairs.events), point.real, sine_sign * point.imag])

    def predict(self, events: Columns, model: ModelFile, integral: Columns | None) -> Prediction:
        """These point the way that the coefficients do, at another scale: for templates, not a likelihood."""
        first, second = map(Option, model.notes["variant"])
        observable = self.observable(events, Assumptions.from_notes(model.notes), (first, second))
        return Prediction(observable * [1.0, *model.notes["signs"]])

    def choice(self, notes: Notes, study: TauStudy) -> str:
        return " × ".join(notes["variant"])


def tune(path: Path, method: ClassicalMethod, validation: list[Path], assumptions: Assumptions) -> None:
    """Choose the variant, and the signs that align the observable with (c_cos, c_sin)."""
    events = read_columns(validation)
    true = table.weighted_coefficients(events)
    observables = {
        variant: method.observable(measured_only(events), assumptions, variant)
        for variant in method.variants(assumptions.channel)
    }
    best = max(observables, key=lambda variant: sample_information(observables[variant], true))
    _, *correlations = np.sum(observables[best] * true, axis=0)
    signs = [-1.0 if correlation < 0 else 1.0 for correlation in correlations]
    write_json(path, assumptions.notes() | {"method": method.name, "variant": best, "signs": signs})


class Acoplanarity(ClassicalMethod):
    """The angle between a plane of each tau."""

    name = "acoplanarity"
    inputs = InputSet.PIONS
    marker = "v"
    colour = 4

    def options(self, mode: Mode) -> list[Option]:
        if mode.is_a1:
            return [Option.RHO_PLANE, Option.A1_PLANE]
        return [Option.RHO_PLANE] if mode.code == RHO else []

    def point(
        self, pairs: MeasuredPairs, resolutions: Resolutions, assumptions: Assumptions, variant: Variant
    ) -> np.ndarray:
        chosen = []
        power = np.ones(pairs.events)
        for tau, widths, option in zip(pairs.taus, resolutions.taus, variant, strict=True):
            if option is Option.IMPACT_PLANE:
                plane, confidence = _impact_plane(tau, widths)
                power = power * confidence
            else:
                plane = _decay_plane(tau, option)
            chosen.append(plane)
        one, other = chosen
        frame = one.momentum + other.momentum
        angle, *energy_fractions = acoplanarity(one.first, one.second, other.first, other.second, frame)
        for plane, fraction in zip(chosen, energy_fractions, strict=True):
            if plane.kind is not PlaneKind.IMPACT:
                middle = rest_fraction(plane) if plane.is_a1 else 0.5
                power = power * 2 * (fraction - middle)
        return np.asarray(power * np.exp(1j * angle))


class ImpactParameter(Acoplanarity):
    """A tau's plane may also be that of its leading track and that track's impact vector."""

    name = "impact-parameter"
    inputs = InputSet.WITH_IMPACTS
    marker = "^"
    colour = 3

    def options(self, mode: Mode) -> list[Option]:
        return [Option.IMPACT_PLANE, *super().options(mode)]


class PolarimetricCollinear(ClassicalMethod):
    """The angle between the two polarimeter vectors, with each neutrino along its pions."""

    name = "polarimetric-collinear"
    inputs = InputSet.WITH_MISSING_PT
    marker = "<"
    colour = 5

    def options(self, mode: Mode) -> list[Option]:
        return [Option.COLLINEAR_NEUTRINO] if mode.size > 1 else []

    def point(
        self, pairs: MeasuredPairs, resolutions: Resolutions, assumptions: Assumptions, variant: Variant
    ) -> np.ndarray:
        both = tau_variables(pairs, resolutions, assumptions.higgs_mass, assumptions.current)
        product = np.ones(pairs.events, dtype=complex)
        for side, option in enumerate(variant):
            variables = table.named(VARIABLES, both[:, side])
            x_axis = variables["frame_xx"] + 1j * variables["frame_yx"]
            y_axis = variables["frame_xy"] + 1j * variables["frame_yy"]
            hx, hy = (variables[name] for name in _POLARIMETER_VARIABLES[option])
            product *= x_axis * hx + y_axis * hy
            if option is Option.VERTEX_NEUTRINO:
                product *= _confidence(np.sinh(variables["impact_significance"]))  # it is stored as an arcsinh
        return product


class PolarimetricVertex(PolarimetricCollinear):
    """A tau's direction may also come from its impact vector or its vertex."""

    name = "polarimetric-vertex"
    inputs = InputSet.WITH_IMPACTS
    marker = ">"
    colour = 2

    def options(self, mode: Mode) -> list[Option]:
        return [Option.VERTEX_NEUTRINO, *super().options(mode)]


def _confidence(significance: Floats) -> Floats:
    """About the mean cosine between an impact vector of this significance and the true one."""
    return np.tanh(significance / 2)


def _decay_plane(tau: MeasuredTaus, option: Option) -> Plane:
    """For an a1, the one built on the pair whose mass is nearer the ρ's."""
    candidates = planes(tau)
    if not tau.mode.is_a1:
        return candidates[0]
    rhos = [plane for plane in candidates if not plane.is_a1]
    a1s = [plane for plane in candidates if plane.is_a1]
    distance_a, distance_b = (np.abs(squared_mass(rho.momentum) - _RHO_MASS**2) for rho in rhos)
    is_a_nearer = (distance_a <= distance_b)[:, None]
    a, b = rhos if option is Option.RHO_PLANE else a1s
    return Plane(option, a.kind, np.where(is_a_nearer, a.first, b.first), np.where(is_a_nearer, a.second, b.second))


def _impact_plane(tau: MeasuredTaus, widths: TauResolutions) -> tuple[Plane, Floats]:
    """The leading track with its impact vector, and the confidence in that."""
    assert tau.impacts is not None
    events = np.arange(len(tau.pions))
    leading = np.argmax(np.linalg.norm(tau.pions, axis=2) * tau.mode.charged, axis=1)
    impact = tau.impacts[events, leading]
    track = tau.four_momenta()[events, leading]
    plane = Plane(Option.IMPACT_PLANE, PlaneKind.IMPACT, track, np.column_stack([np.zeros(len(impact)), impact]))
    return plane, _confidence(np.linalg.norm(impact, axis=1) / widths.impacts[events, leading])
