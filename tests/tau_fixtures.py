import os
import pickle

import numpy as np
import pytest
from filelock import FileLock

from yukawalab import api
from yukawalab.analyses.tau_cp.colliders.pp.selection import passes
from yukawalab.config.load import load_study
from yukawalab.config.tau import GluonFusion
from yukawalab.detector.pions import measure
from yukawalab.events.shards import read_columns
from yukawalab.generation.higgs_production import generate_higgs
from yukawalab.tau import decay_higgs
from yukawalab.tau.higgs_spectrum import smooth_spectrum

SMALL = {
    "sizes.higgs_momenta": 2000,
    "sizes.training_events": 8000,
    "sizes.validation_events": 3000,
    "sizes.test_events": 6000,
    "sizes.paper_layers": [32, 32],
    "sizes.bootstrap_replicas": 30,
    "sizes.smearing_seeds": 4,
    "sizes.smearing_events": 1000,
}


@pytest.fixture(scope="session")
def run():
    def small_run(study, directory, overrides):
        return api.run(study, directory, scale="quick", overrides=SMALL | overrides, workers=1, progress=False)

    return small_run


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Calls `make(folder)` in the first test process that asks, and hands its result to the others."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def made(name, make):
        result = shared / f"{name}.pickle"
        with FileLock(shared / f"{name}.lock"):
            if not result.exists():
                result.write_bytes(pickle.dumps(make(shared / name)))
        return pickle.loads(result.read_bytes())

    return made


@pytest.fixture(scope="session")
def paper(run, once):
    settings = {
        "paper.feature_sets": ["phi+y+m", "phi+y"],
        "sizes.paper_dropouts": [0.1, 0.3],
        "sizes.paper_epochs_a1_a1": 2,
    }
    return once("tau-paper", lambda folder: run("tau-cp-paper", folder, settings))


@pytest.fixture(scope="session")
def best(run, once):
    settings = {"channels": ["pi-pi", "a1-rho"], "paper.detectors": ["smeared"], "sizes.network_epochs": 20}
    return once("tau-best", lambda folder: run("tau-cp", folder, settings))


@pytest.fixture(scope="session")
def read():
    """A command's Parquet output as arrays, with NaN for null."""
    return lambda written: read_columns([written.path])


@pytest.fixture(scope="session")
def higgs(once):
    return once("higgs-momenta", lambda _: generate_higgs(GluonFusion(), 6000, seed=1))


@pytest.fixture(scope="session")
def spectrum(higgs):
    return smooth_spectrum(higgs, 125.0)


@pytest.fixture(scope="session")
def card():
    return load_study("tau-cp").detector


@pytest.fixture(scope="session")
def simulate(higgs, card):
    """Selected events of a channel: what is measured, and the true coefficients."""

    def selected(channel, events, detector="smeared", inputs="pions+met+ip"):
        rng = np.random.default_rng(2)
        decays = decay_higgs(channel, np.resize(higgs, (events, 4)), rng.choice([-1, 1], events), rng)
        unmeasured = {key: None for key, name in (("missing_pt", "met"), ("impact", "ip")) if name not in inputs}
        pairs = measure(decays.taus, decays.vertices, card.model_copy(update=unmeasured), detector, rng)
        kept = passes(pairs, load_study("tau-cp").selection)
        return pairs.take(kept), decays.coefficients[kept]

    return selected
