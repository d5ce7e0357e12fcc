"""The dijet studies' variables and models, on arrays."""

from collections.abc import Mapping
from pathlib import Path

import awkward as ak
import numpy as np
from numpy.typing import ArrayLike

from yukawalab.analyses.couplings.commands import measured_variables, nulled, scored
from yukawalab.analyses.couplings.files.table_values import variables_named
from yukawalab.arrays import Floats
from yukawalab.config.dijet import DijetStudy
from yukawalab.config.load import load_run
from yukawalab.errors import InputError
from yukawalab.events.schema import MOMENTUM, Kind, Particles, flat, jagged, make_events, named, offsets_of, stacked
from yukawalab.events.shards import Columns
from yukawalab.samples.table_rows import with_status
from yukawalab.workflow.directory import RunDirectory

__all__ = ["score", "variables"]


def variables(particles: Particles, energy_gev: float) -> Columns:
    """What `features` writes, from a list of particles with E, px, py, pz and charge for each event.

    With the field is_photon it has our variables too, beside the paper's.
    """
    particles = ak.Array(particles)
    for name in (*MOMENTUM, "charge"):
        if name not in particles.fields or particles[name].ndim != 2:
            raise InputError(f"particles: give each event a list of particles with the field {name}")
    momenta, with_shapes = stacked(particles), "is_photon" in particles.fields
    if not (np.isfinite(momenta).all() and momenta[:, 1:].any(axis=1).all() and (momenta[:, 0] > 0).all()):
        raise InputError("particles: each needs a finite, positive energy and momentum")
    is_photon = flat(particles, "is_photon") if with_shapes else np.zeros(len(momenta), bool)
    labels = {"kind": np.where(is_photon, Kind.PHOTON, Kind.NEUTRAL_HADRON), "charge": flat(particles, "charge")}
    measured = {name: values.astype(np.int8) for name, values in labels.items()} | named(MOMENTUM, momenta)
    events = make_events(np.ones(len(particles)), jagged(offsets_of(particles), measured))
    return nulled(measured_variables(events, energy_gev, with_shapes))


def score(directory: str | Path, variables: Mapping[str, ArrayLike], model: str | None = None) -> Floats:
    """What `apply` writes, by default with the run's strongest model. NaN where an input is impossible."""
    from yukawalab.analyses.couplings.trained import trained_method

    study = load_run(Path(directory))
    if not isinstance(study, DijetStudy):
        raise InputError(f"{directory} is not a dijet run")
    RunDirectory(Path(directory)).check_trained()
    method = trained_method(study, Path(directory), model)
    if method.needs_particles:
        raise InputError(f"{method.name} needs each event's particles: use yukawalab.apply")
    for name in method.inputs:
        if name not in variables:
            raise InputError(f"variables: {method.name} needs {name}")
    given = {name: np.asarray(variables[name], float) for name in method.inputs}
    columns = with_status(given, variables_named(method.inputs), study.energy_gev)
    return scored(method, columns, None, np.random.default_rng(study.seed))["score"]
