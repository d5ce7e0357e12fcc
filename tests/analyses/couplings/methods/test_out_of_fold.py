"""A classifier that learns its events by heart shows whether any event is scored by a model that saw it."""

from dataclasses import dataclass

import numpy as np
import pytest

from yukawalab.analyses.couplings.baseline.variables import M_JJ
from yukawalab.analyses.couplings.channels.channel import Cut
from yukawalab.analyses.couplings.files.dataset import VariableFiles
from yukawalab.analyses.couplings.methods.folds import Training, score_events, train_classifier
from yukawalab.analyses.couplings.methods.method import Classifier
from yukawalab.events.shards import Normalisation, read_columns, stream_columns
from yukawalab.samples.sample import Sample

EVENTS = 600
FOLDS = 3


@dataclass(frozen=True, kw_only=True)
class Memory(Classifier):
    """Scores 1 for an event that it trained or validated on, and 0 for any other."""

    def fit(self, path, events, weights, seed):
        parts = events.samples(events.data.is_signal, weights)
        np.savetxt(path, np.concatenate([part.inputs for part in parts]))

    def scorer(self, path):
        return lambda inputs: np.isin(inputs[np.arange(len(inputs))][:, 0], np.loadtxt(path))


def scores_of(folder, masses, cuts=()):
    """`masses` has the events of the signal, and those of the background."""
    for name, mass in zip("sb", masses, strict=True):
        columns = {"m_jj": mass, "weight": np.ones(len(mass)), "true_higgs_decay": np.full(len(mass), 5)}
        totals = Normalisation(
            energy_gev=250, cross_section_fb=1, cross_section_error_fb=0, sum_weights=len(mass), generated=len(mass)
        )
        stream_columns(folder / name, [columns], lambda totals=totals: totals)
    samples = [Sample(name, name == "s") for name in "sb"]
    files = VariableFiles(samples, [[folder / "s"], [folder / "b"]], identifying=["m_jj"])
    training = Training("memory", Memory(inputs=(M_JJ,), most_events=10**6), cuts, files, [], FOLDS)
    models = [folder / f"model{fold}" for fold in range(FOLDS)]
    for fold, model in enumerate(models):
        train_classifier(model, training, fold, seed=fold)
    score_events(folder / "scores", training, models, seed_of_first=0)
    return read_columns([folder / "scores"])


def distinct_masses():
    return np.arange(1, 2 * EVENTS + 1, dtype=np.float32).reshape(2, EVENTS)


def test_no_event_is_scored_by_a_model_that_saw_it(tmp_path):
    columns = scores_of(tmp_path, distinct_masses())
    assert (columns["score"] == 0).all()
    was_learnt = columns["weight_in_training"] > 0
    assert was_learnt.mean() == pytest.approx(2 / 9, abs=0.01)
    assert (columns["score_in_training"][was_learnt] == 1).all()


def test_an_event_that_fails_the_cuts_has_no_score(tmp_path):
    masses = distinct_masses()
    columns = scores_of(tmp_path, masses, cuts=(Cut("window", M_JJ, 300, 900),))
    assert (np.isfinite(columns["score"]) == ((masses > 300) & (masses < 900)).ravel()).all()
