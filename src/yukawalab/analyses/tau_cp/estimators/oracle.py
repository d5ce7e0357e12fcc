"""The limit that no measurement can pass: the coefficients that the true neutrinos give."""

from yukawalab.analyses.tau_cp.estimators.method import Method, Model, ModelFile, ModelName, Prediction
from yukawalab.analyses.tau_cp.result_tables import ORACLE_NAME
from yukawalab.config.tau import TauStudy
from yukawalab.errors import InputError
from yukawalab.events.shards import Columns


class Oracle(Method):
    name = ORACLE_NAME
    marker = "*"
    colour = 6

    def models(self, study: TauStudy, channel: str) -> list[Model]:
        names = [ModelName(self.name, "true neutrinos", detector) for detector in study.detectors]
        return [Model(self, channel, name, task=None) for name in names]

    def predict(self, events: Columns, model: ModelFile, integral: Columns | None) -> Prediction:
        raise InputError("the oracle needs the true neutrinos, so it cannot be applied: use spin-weights instead")


ORACLE = Oracle()
