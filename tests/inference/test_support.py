"""Which bins and selections the simulation supports, on toy events."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yukawalab.inference.binning import WithNeighbours, merge_sparse_bins
from yukawalab.inference.counting import effective_events, precision, propagate
from yukawalab.inference.support import Origins, Support, fill_cells, judge_selection
from yukawalab.inference.thresholds import GROUPS, select_for_significance

FAR = -1  # in place of a bin, for events that do not come near


def events(*processes, higgs=()):
    """Each process is a list of (bin, weight, count)."""
    rows = [(number, *cell) for number, cells in enumerate(processes) for cell in cells]
    process, index, weight = (
        np.repeat(column, [row[3] for row in rows]) for column in list(zip(*rows, strict=True))[:3]
    )
    return weight.astype(float), Origins(process, np.isin(process, higgs), index != FAR), index


def merged(*processes, higgs=()):
    """For each bin, its merged bin counted from the purest; −1 if it is left out."""
    weight, origins, index = events(*processes, higgs=higgs)
    cells = fill_cells(weight * origins.nearby, origins, np.maximum(index, 0), index.max() + 1)
    indices = merge_sparse_bins(index.max() + 1, WithNeighbours(cells, Support(weight, origins)))
    return list(np.where(indices >= 0, indices.max() - indices, indices))


LIGHT = [(0, 5, 200), (1, 5, 60), (2, 5, 14)]


def test_light_events_do_not_vouch_for_a_heavy_process():
    assert merged(LIGHT) == [2, 1, 0]
    assert merged(LIGHT, [(0, 73, 20)]) == [1, 0, 0]


@pytest.mark.parametrize("heavy", [[(FAR, 670, 1500)], [(FAR, 670, 1500), (0, 670, 1)]])
def test_a_process_that_does_not_come_near_leaves_the_pure_bins(heavy):
    assert merged(LIGHT, heavy)[1:] == [1, 0]


def test_dozens_of_rare_processes_leave_the_pure_bins():
    rare = [[(0, 1 + number / 10, 2), (FAR, 1000, 50)] for number in range(40)]
    assert merged(LIGHT, *rare) == [2, 1, 0]


def test_higgs_events_do_not_count():
    processes = [(0, 5, 30), (1, 5, 3)], [(1, 1, 300)]
    assert merged(*processes) == [1, 0]
    assert merged(*processes, higgs=[1]) == [0, 0]


def test_empty_and_negative_bins_are_merged():
    assert merged([(0, 1, 50), (1, 1, 30), (3, -2, 1)]) == [1, 0, 0, 0]


def test_a_heavy_impure_event_does_not_spoil_the_pure_bins():
    assert merged([(0, 500, 1), (1, 1, 30), (2, 1, 20)]) == [-1, 1, 0]


cell = st.tuples(st.integers(0, 7), st.floats(-2, 60), st.integers(1, 30))


@given(st.lists(st.lists(cell, min_size=1, max_size=8), min_size=1, max_size=3))
def test_every_merged_bin_has_enough_background(processes):
    numbers, (weight, _, index) = np.array(merged(*processes)), events(*processes)
    assert (np.diff(numbers[numbers >= 0]) <= 0).all()
    assert np.diff(numbers >= 0, prepend=False).sum() <= 1  # only the least pure are left out
    for number in range(numbers.max() + 1):
        own = weight[numbers[index] == number]
        assert effective_events(own.sum(), np.square(own).sum()) >= 10 - 1e-9


def test_a_selection_is_judged_as_a_bin_is_and_its_error_covers_one_more_event():
    weight, origins, index = events(LIGHT, [(0, 73, 20)])
    assert not judge_selection(weight, origins, index == 2).is_enough
    assert judge_selection(weight, origins, index >= 1) == (True, 73)
    background = weight[index >= 1]
    estimate = propagate(precision, np.full(len(background), 1e-3), background, unseen=73)
    assert estimate.error > precision(0.074, 370 + 73) - estimate.value > 0


def test_a_threshold_stops_where_a_heavy_process_runs_out():
    weight, origins, index = events(
        [(2, 0.01, 5000)], [(0, 1, 2000), (1, 1, 600), (2, 1, 60)], [(0, 73, 40)], higgs=[0]
    )
    signal, group = weight * origins.has_higgs, np.arange(len(weight)) % GROUPS
    score = index + np.random.default_rng(1).random(len(index))
    score[:1000] -= np.arange(1000) % 2 + 1  # a little of the signal is in the lower bins, to give thresholds there
    kept = {}
    for name, nearby in (("blind", origins.process < 2), ("aware", origins.nearby)):
        selected = select_for_significance([score], signal, weight - signal, group, origins._replace(nearby=nearby))
        kept[name] = judge_selection(weight - signal, origins, selected).is_enough
    assert kept == {"blind": False, "aware": True}
