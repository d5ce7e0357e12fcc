import numpy as np
import pytest

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.estimators.estimation import NO_EXACT_SOLUTION, UNDEFINED, StoredModel, estimate
from yukawalab.analyses.tau_cp.estimators.method import Method, Prediction
from yukawalab.analyses.tau_cp.json_files import write_json
from yukawalab.errors import InputError


class Cheat(Method):
    def predict(self, events, model, integral):
        return Prediction(table.stacked(events, ["tau1_charge", model.notes["wanted"], "tau1_charge"]))


class Patchy(Method):
    def predict(self, events, model, integral):
        values = np.array([[2, 1, 0], [2, 1, np.inf], [2, 1, 0], [np.nan, 1, 0]])
        return Prediction(values, solved=np.array([True, True, False, False]))


@pytest.fixture
def events():
    pions = table.named([*table.pion_names("tau1", 1), *table.pion_names("tau2", 1)], np.ones((5, 6)))
    return pions | {"tau1_charge": np.ones(5)}


def stored(method, folder, **notes):
    write_json(folder / "model.json", {"channel": "pi-pi", "inputs": "pions", **notes})
    return StoredModel(method, folder / "model.json")


@pytest.mark.parametrize("name", ["c_cos", "c_cos_rchl", "true_tau1_nu_px", "weight", "weight_odd", "never_described"])
def test_a_method_cannot_read_what_is_not_measured(events, tmp_path, name):
    events[name] = np.ones(5)
    assert set(estimate(events, stored(Cheat(), tmp_path, wanted="tau2_pi1_px"))["status"]) == {"ok"}
    with pytest.raises(InputError, match=f"no column {name}"):
        estimate(events, stored(Cheat(), tmp_path, wanted=name))


def test_each_row_gets_its_gravest_status(events, tmp_path):
    events["tau1_charge"][1] = 0
    found = estimate(events, stored(Patchy(), tmp_path))
    assert found["status"].tolist() == ["ok", table.UNUSABLE, UNDEFINED, NO_EXACT_SOLUTION, UNDEFINED]
    np.testing.assert_array_equal(found["score"], [0.5, np.nan, np.nan, 0.5, np.nan])
