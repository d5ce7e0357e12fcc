import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
FILLED, FEW = {"events": 100.0, "events_error": 5.0}, {"events": 4.0, "events_error": 4.0}
NULL = {"events": None, "events_error": None, "upper_limit": None}
EMPTY = NULL | {"upper_limit": 12.0}


@pytest.mark.parametrize(
    ("ours", "theirs", "agrees"),
    [
        ([FILLED, FILLED], [FILLED, FILLED], True),
        ([FILLED, EMPTY], [FILLED, FEW], True),
        ([FILLED, EMPTY], [FILLED, FILLED], False),
        ([FILLED, FILLED], [FILLED, EMPTY], False),
        ([FILLED, NULL], [FILLED, FEW], False),
        ([EMPTY, EMPTY], [FEW, FEW], False),
    ],
)
def test_a_cut_flow_with_null_entries_does_not_pass_unseen(monkeypatch, ours, theirs, agrees):
    monkeypatch.syspath_prepend(ROOT)
    compare = runpy.run_path(str(ROOT / "validation/dijet_delphes.py"))["compare"]
    rows = [row | {"process": "qq"} for row in (FILLED, *ours)]
    assert compare("", rows, {"qq": theirs}, 0.05) == agrees
