"""The dijet studies' variables and models, on arrays."""

from collections.abc import Mapping
from pathlib import Path

import awkward as ak
import numpy as np
from numpy.typing import ArrayLike

from yukawalab.analyses.couplings.catalogue import channel_named
from yukawalab.analyses.couplings.commands import measured_variables, nulled, scored
from yukawalab.arrays import Floats
from yukawalab.config.dijet import DijetStudy
from yukawalab.config.dijet_catalogue import DEFAULT_CHANNEL
from yukawalab.config.load import load_run
from yukawalab.errors import InputError
from yukawalab.events.schema import MOMENTUM, Kind, Particles, flat, jagged, make_events, named, offsets_of, stacked
from yukawalab.events.shards import Columns
from yukawalab.events.variables import names_of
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
    momenta = stacked(particles)
    has_photons = "is_photon" in particles.fields
    if not (np.isfinite(momenta).all() and momenta[:, 1:].any(axis=1).all() and (momenta[:, 0] > 0).all()):
        raise InputError("particles: each needs a finite, positive energy and momentum")
    is_photon = flat(particles, "is_photon") if has_photons else np.zeros(len(momenta), bool)
    labels = {"kind": np.where(is_photon, Kind.PHOTON, Kind.NEUTRAL_HADRON), "charge": flat(particles, "charge")}
    measured = {name: values.astype(np.int8) for name, values in labels.items()} | named(MOMENTUM, momenta)
    events = make_events(np.ones(len(particles)), jagged(offsets_of(particles), measured))
    channel = channel_named(DEFAULT_CHANNEL)
    return nulled(measured_variables(events, energy_gev, channel.variable_sets if has_photons else channel.basic_sets))


def score(directory: str | Path, variables: Mapping[str, ArrayLike], model: str | None = None) -> Floats:
    """What `apply` writes, by default with the run's strongest model. NaN where an input is impossible."""
    from yukawalab.analyses.couplings.methods.trained import trained_model

    study = load_run(Path(directory))
    if not isinstance(study, DijetStudy):
        raise InputError(f"{directory} is not a dijet run")
    RunDirectory(Path(directory)).check_trained()
    method = trained_model(study, Path(directory), model)
    if method.needs_particles:
        raise InputError(f"{method.name} needs each event's particles: use yukawalab.apply")
    for name in names_of(method.inputs):
        if name not in variables:
            raise InputError(f"variables: {method.name} needs {name}")
    given = {name: np.asarray(variables[name], float) for name in names_of(method.inputs)}
    columns = with_status(given, method.inputs, study.energy_gev)
    return scored(method, columns, None, np.random.default_rng(study.seed))["score"]
