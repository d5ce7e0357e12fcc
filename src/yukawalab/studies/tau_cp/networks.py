"""Our two networks: one that corrects the neutrino integral, and one that replaces it."""

import shutil
from pathlib import Path

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.inference.mixing_angle import modulation, sample_information
from yukawalab.learning.tau_networks import CalibrationNetwork, PolarimeterNetwork, squared_error
from yukawalab.learning.training import Recipe, Samples, predict, train
from yukawalab.studies.tau_cp import columns as table
from yukawalab.studies.tau_cp.columns import Columns
from yukawalab.studies.tau_cp.integral_model import EFFECTIVE_DRAWS, POLARIMETERS
from yukawalab.studies.tau_cp.model_files import Assumptions, model_notes, read_json
from yukawalab.tau.approximate_neutrinos import VARIABLES, tau_variables
from yukawalab.tau.measured import MeasuredPairs

# Shards of measured events, each with the integral's output for it.
Integrated = list[tuple[Path, Path]]

_CALIBRATION_LAYERS = [16, 16]
_CALIBRATION_RECIPE = Recipe(epochs=3, batch_size=1024, learning_rate=5e-3, one_cycle=True)
_STANDALONE_DEPTH = 3


def standalone_inputs(pairs: MeasuredPairs, assumptions: Assumptions) -> Floats:
    variables = tau_variables(
        pairs, assumptions.resolutions(pairs), assumptions.higgs_mass, assumptions.current
    )
    return variables.reshape(pairs.events, 2 * len(VARIABLES))


def _calibration_inputs(pairs: MeasuredPairs, integral: Columns) -> tuple[list[str], Floats]:
    coefficients = table.stacked(integral, table.COEFFICIENTS)
    inputs = table.named(table.COEFFICIENTS, coefficients)
    inputs |= {"longitudinal": coefficients[:, 0], "modulation": np.abs(modulation(coefficients))}
    inputs["solved"] = integral["solved"].astype(float)
    for name, draws, tau in zip(table.TAUS, EFFECTIVE_DRAWS, pairs.taus, strict=True):
        inputs[f"{name}_noise"] = 1 / np.sqrt(np.maximum(integral[draws], 1.0))
        inputs[f"{name}_log_momentum"] = np.log1p(np.linalg.norm(tau.pions.sum(axis=1), axis=1))
    return list(inputs), table.stacked(inputs, list(inputs)).astype(np.float32)


def _read(shard: tuple[Path, Path], assumptions: Assumptions) -> tuple[Columns, MeasuredPairs, Columns]:
    events = table.read_tables([shard[0]])
    return (
        events,
        table.measured_pairs(events, assumptions.channel, assumptions.inputs),
        table.read_tables([shard[1]]),
    )


def _joined(parts: list[tuple[Floats, Floats]]) -> Samples:
    return Samples(*(np.concatenate(arrays, dtype=np.float32) for arrays in zip(*parts, strict=True)))


def train_calibration(
    path: Path, training: Integrated, validation: Integrated, integral_model: Path, seed: int
) -> None:
    """Trained on the true coefficients, so it learns what the integral's noise and approximations miss."""
    notes = read_json(integral_model)
    assumptions = Assumptions.from_notes(notes)

    def shard_samples(shard: tuple[Path, Path]) -> tuple[Floats, Floats]:
        events, pairs, integral = _read(shard, assumptions)
        return _calibration_inputs(pairs, integral)[1], table.stacked(events, table.COEFFICIENTS)

    samples = [_joined([shard_samples(shard) for shard in shards]) for shards in (training, validation)]

    def build() -> CalibrationNetwork:
        network = CalibrationNetwork(
            _calibration_inputs(*_read(validation[0], assumptions)[1:])[0], _CALIBRATION_LAYERS
        )
        network.fit_inputs(np.asarray(samples[0].inputs))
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

    def shard_samples(shard: tuple[Path, Path]) -> tuple[Floats, Floats]:
        _, pairs, integral = _read(shard, assumptions)
        return standalone_inputs(pairs, assumptions), table.stacked(
            integral, [*table.COEFFICIENTS, *POLARIMETERS]
        )

    samples = [_joined([shard_samples(shard) for shard in shards]) for shards in (training, validation)]
    first, second = assumptions.channel.split("-")

    def build() -> PolarimeterNetwork:
        network = PolarimeterNetwork(VARIABLES, [width] * _STANDALONE_DEPTH, first == second)
        network.fit_inputs(np.asarray(samples[0].inputs)[:100_000])
        return network

    recipe = Recipe(epochs, batch_size=512, learning_rate=0.01, one_cycle=True)
    network, history = train(build, squared_error, samples[0], samples[1], recipe, seed)
    network.save(path, **assumptions.notes(), method="network", history=history)


def network_coefficients(pairs: MeasuredPairs, model: Path, integral: Columns | None) -> Floats:
    """`integral` is the neutrino integral's output for these events; the stand-alone network needs none."""
    notes = model_notes(model)
    if notes["method"] == "network":
        inputs = standalone_inputs(pairs, Assumptions.from_notes(notes))
        return predict(PolarimeterNetwork.load(model), inputs)[:, :3].astype(float)
    assert integral is not None
    return predict(CalibrationNetwork.load(model), _calibration_inputs(pairs, integral)[1]).astype(float)


def choose_best(path: Path, candidates: list[Path], validation: Integrated) -> None:
    """Copy the network that measures φ best on the validation events."""
    notes = model_notes(candidates[0])
    events, integral = (table.read_tables(paths) for paths in zip(*validation, strict=True))
    pairs, true = (
        table.measured_pairs(events, notes["channel"], notes["inputs"]),
        table.stacked(events, table.COEFFICIENTS),
    )

    def information(model: Path) -> float:
        return sample_information(network_coefficients(pairs, model, integral), true)

    shutil.copyfile(max(candidates, key=information), path)
