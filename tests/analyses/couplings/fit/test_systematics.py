"""The nuisances of the fit, on hand-built events."""

from types import SimpleNamespace

import numpy as np
import pytest

from yukawalab.analyses.couplings.decays import BB, CC, HIGGS_DECAYS
from yukawalab.analyses.couplings.files.dataset import CLASSES
from yukawalab.analyses.couplings.fit.templates import Histograms
from yukawalab.config.load import load_study
from yukawalab.events.shards import write_columns
from yukawalab.inference.likelihood import Likelihood
from yukawalab.inference.templates import Template
from yukawalab.tagging.flavours import FLAVOURS, tag_name
from yukawalab.tagging.performance import TaggedJets

STUDY = load_study("dijet")
SIZE = STUDY.systematics.tagging
BACKGROUND = next(name for name, process in STUDY.active_processes.items() if process.role == "background")
# How many events; their decay (None for the background); their category; the tags of their two jets
EVENTS = [
    (640, BB, "bb", ("b", "b")),
    (40, BB, "cc", ("c", "c")),
    (100, CC, "cc", ("c", "c")),
    (50, None, "bb", ("b", "b")),
    (50, None, "cc", ("c", "c")),
]


def sure_of(tags):
    """The tagger's log-probabilities, by flavour."""
    return {flavour: np.where(np.array(tags) == flavour, 0.0, -20.0) for flavour in FLAVOURS}


def tagged_jets(path, b_efficiency):
    """The b jets that are not tagged as such are tagged as c. Every other flavour is always tagged rightly."""
    jets = 20_000
    true = np.repeat(np.arange(len(FLAVOURS)), jets)
    tags = np.array(FLAVOURS)[true]
    tags[np.flatnonzero(tags == "b")[round(b_efficiency * jets) :]] = "c"
    write_columns(path, {"true_flavour": true, **sure_of(tags)})
    return TaggedJets(path)


@pytest.fixture(scope="module")
def histograms():
    events = [event for count, *event in EVENTS for _ in range(count)]
    decays, categories, tags = zip(*events, strict=True)
    is_higgs = np.array([decay is not None for decay in decays])
    flavours = np.array([decay.pdg if decay else 0 for decay in decays])
    data = SimpleNamespace(
        true_class=np.array([HIGGS_DECAYS.index(decay) if decay else len(HIGGS_DECAYS) for decay in decays]),
        sample=np.where(is_higgs, 0, 1),
        samples=[SimpleNamespace(process="zh"), SimpleNamespace(process=BACKGROUND)],
        of_process=lambda name: ~is_higgs & (name == BACKGROUND),
        columns={"true_flavour_1": flavours, "true_flavour_2": flavours},
    )
    weight = np.ones(len(events))
    yields = SimpleNamespace(study=STUDY, data=data, weight=weight, background=weight * ~is_higgs, has_higgs=is_higgs)
    classified = {"row": np.arange(len(events))}
    for suffix in ("", "_up", "_down"):
        classified[f"category{suffix}"] = np.array([CLASSES.index(category) for category in categories])
        classified[f"log_odds{suffix}"] = np.zeros(len(events))
    columns = {}
    for jet in range(2):
        by_flavour = sure_of([pair[jet] for pair in tags])
        columns |= {tag_name(flavour, jet): values for flavour, values in by_flavour.items()}
    return Histograms(yields, classified, columns)


@pytest.fixture(scope="module")
def template(histograms, tmp_path_factory):
    folder = tmp_path_factory.mktemp("jets")
    return histograms.templates(
        tagged_jets(folder / "nominal.parquet", 0.8), tagged_jets(folder / "other.parquet", 0.7)
    )


def shifts(template, decay):
    return next(term.shifts for term in template.terms if term.name == decay.template)


def test_a_tagging_nuisance_moves_only_its_flavour_and_counts_both_jets(template):
    """What the right tag gains, the wrong one loses: 0.8 of the size, out of 0.2."""
    assert shifts(template, BB)["tag_b"] == pytest.approx([640 * 2 * SIZE, -40 * 2 * 4 * SIZE])
    assert shifts(template, CC)["tag_c"] == pytest.approx([0, 100 * 2 * SIZE])
    assert not shifts(template, CC)["tag_b"].any()
    assert not shifts(template, BB)["tag_c"].any()


def test_the_other_tune_moves_the_bins_by_its_tag_rates_and_empties_none(template):
    right, wrong = shifts(template, BB)["hadronisation"]
    assert right == pytest.approx(640 * 2 * (0.7 / 0.8 - 1), rel=0.02)
    assert wrong == pytest.approx(0.9 * 40)  # to first order it would double


def test_a_tag_that_only_scales_one_decay_has_twice_its_size_as_its_impact(template):
    two_strengths = Template([term for term in template.terms if term.counts.any()])
    impacts = Likelihood(two_strengths).impact("tag_c", [BB.strength, CC.strength])
    assert impacts == pytest.approx([0, 2 * SIZE], abs=1e-6)


def test_the_halves_share_out_the_events(histograms):
    first, second = (half[BB.template] for half in histograms.simulation.halves)
    assert (first + second) / 2 == pytest.approx([640, 40])
    assert 0 < abs(first[0] - second[0]) < 4 * np.sqrt(4 * 640)
