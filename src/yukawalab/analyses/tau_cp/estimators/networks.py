"""Our two networks: one that corrects the neutrino integral, and one that replaces it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.estimators.integral_model import EFFECTIVE_DRAWS, POLARIMETERS
from yukawalab.analyses.tau_cp.estimators.mapped_samples import mapped_samples, typical_inputs
from yukawalab.analyses.tau_cp.estimators.model_files import Assumptions, read_json
from yukawalab.analyses.tau_cp.fit.mixing_angle import modulation
from yukawalab.arrays import Floats
from yukawalab.config.tau import Inputs
from yukawalab.events.shards import Columns, read_columns
from yukawalab.learning.tau_networks import CalibrationNetwork, PolarimeterNetwork, squared_error
from yukawalab.learning.training import Recipe, Samples, train
from yukawalab.tau.integral.approximate_neutrinos import VARIABLES, tau_variables

# Shards of measured events, each with the integral's output for it.
Integrated = list[tuple[Path, Path]]

STANDALONE_INPUTS = [f"{tau}_{name}" for tau in table.TAUS for name in VARIABLES]
CALIBRATION_INPUTS = [
    *table.COEFFICIENTS,
    *("longitudinal", "modulation", "solved"),
    *(f"{tau}_{name}" for tau in table.TAUS for name in ("noise", "log_momentum")),
]
_CALIBRATION_LAYERS = [16, 16]
_CALIBRATION_RECIPE = Recipe(epochs=3, batch_size=1024, learning_rate=5e-3, one_cycle=True)
_STANDALONE_DEPTH = 3


def standalone_inputs(events: Columns, assumptions: Assumptions) -> Floats:
    variables = tau_variables(*assumptions.measured(events), assumptions.higgs_mass, assumptions.current)
    return variables.reshape(len(variables), len(STANDALONE_INPUTS))


def calibration_inputs(events: Columns, channel: str, integral: Columns) -> Floats:
    coefficients = table.stacked(integral, table.COEFFICIENTS)
    inputs = [coefficients, coefficients[:, 0], np.abs(modulation(coefficients)), integral["solved"]]
    for draws, tau in zip(EFFECTIVE_DRAWS, table.measured_pairs(events, channel, Inputs.PIONS).taus, strict=True):
        inputs += [
            1 / np.sqrt(np.maximum(integral[draws], 1.0)),
            np.log1p(np.linalg.norm(tau.pions.sum(axis=1), axis=1)),
        ]
    return np.column_stack(inputs).astype(np.float32)


def _samples(
    shards: Integrated, pairs_of: Callable[[Columns, Columns], tuple[Floats, Floats]], folder: Path
) -> Samples:
    """`pairs_of` makes inputs and targets from a shard's events and their integral."""
    tables = ((read_columns([events]), read_columns([integral])) for events, integral in shards)
    return mapped_samples(((*pairs_of(events, integral), events["weight"]) for events, integral in tables), folder)


def train_calibration(
    path: Path, training: Integrated, validation: Integrated, integral_model: Path, seed: int
) -> None:
    """Trained on the true coefficients, so it learns what the integral's noise and approximations miss."""
    notes = read_json(integral_model)

    def inputs_and_targets(events: Columns, integral: Columns) -> tuple[Floats, Floats]:
        return calibration_inputs(events, notes["channel"], integral), table.stacked(events, table.COEFFICIENTS)

    samples = [_samples(shards, inputs_and_targets, path.parent) for shards in (training, validation)]

    def build() -> CalibrationNetwork:
        network = CalibrationNetwork(CALIBRATION_INPUTS, _CALIBRATION_LAYERS)
        network.fit_inputs(typical_inputs(samples[0]))
        return network

    network, history = train(build, squared_error, samples[0], samples[1], _CALIBRATION_RECIPE, seed)
    network.save(path, **notes | {"method": "integral+network", "history": history})


def train_standalone(
    path: Path,
    training: Integrated,
    validation: Integrated,
    assumptions: Assumptions,
    width: int,
    epochs: int,
    seed: int,
) -> None:
    """Trained on the integral's answers, which have the true coefficients' mean and far less noise."""

    def inputs_and_targets(events: Columns, integral: Columns) -> tuple[Floats, Floats]:
        return standalone_inputs(events, assumptions), table.stacked(integral, [*table.COEFFICIENTS, *POLARIMETERS])

    samples = [_samples(shards, inputs_and_targets, path.parent) for shards in (training, validation)]
    first, second = assumptions.channel.split("-")

    def build() -> PolarimeterNetwork:
        network = PolarimeterNetwork(VARIABLES, [width] * _STANDALONE_DEPTH, first == second)
        network.fit_inputs(typical_inputs(samples[0]))
        return network

    recipe = Recipe(epochs, batch_size=512, learning_rate=0.01, one_cycle=True)
    network, history = train(build, squared_error, samples[0], samples[1], recipe, seed)
    network.save(path, **assumptions.notes(), method="network", history=history)
