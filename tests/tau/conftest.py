import numpy as np
import pytest

from yukawalab.config.load import load_study
from yukawalab.config.tau import Production
from yukawalab.simulation.higgs_production import generate_higgs
from yukawalab.simulation.pion_detector import measure, passes
from yukawalab.tau import decay_higgs
from yukawalab.tau.higgs_spectrum import higgs_spectrum


@pytest.fixture(scope="session")
def higgs():
    return generate_higgs(Production(), 6000, seed=1)


@pytest.fixture(scope="session")
def spectrum(higgs):
    return higgs_spectrum(higgs, 125.0)


@pytest.fixture(scope="session")
def card():
    return load_study("tau-cp").detector


@pytest.fixture(scope="session")
def simulate(higgs, card):
    """Selected events of a channel: what is measured, and the true coefficients."""

    def selected(channel, events, detector="smeared", inputs="pions+met+ip"):
        rng = np.random.default_rng(2)
        decays = decay_higgs(channel, np.resize(higgs, (events, 4)), rng.choice([-1, 1], events), rng)
        unmeasured = {
            key: None for key, name in (("missing_pt", "met"), ("impact", "ip")) if name not in inputs
        }
        pairs = measure(decays.taus, decays.vertices, card.model_copy(update=unmeasured), detector, rng)
        kept = passes(pairs, load_study("tau-cp").selection)
        return pairs.take(kept), decays.coefficients[kept]

    return selected
