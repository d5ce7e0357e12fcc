"""The methods that a tau study compares."""

from yukawalab.analyses.tau_cp.baseline.network import PAPER_NETWORK
from yukawalab.analyses.tau_cp.estimators import classical
from yukawalab.analyses.tau_cp.estimators.best import BEST
from yukawalab.analyses.tau_cp.estimators.integral import INTEGRAL
from yukawalab.analyses.tau_cp.estimators.method import MeasurementMethod, Method, Model
from yukawalab.analyses.tau_cp.estimators.oracle import ORACLE
from yukawalab.analyses.tau_cp.estimators.standalone import STANDALONE_NETWORK
from yukawalab.config.tau import TauStudy
from yukawalab.errors import InputError

TODAYS_METHODS: tuple[MeasurementMethod, ...] = (
    classical.Acoplanarity(),
    classical.ImpactParameter(),
    classical.PolarimetricCollinear(),
    classical.PolarimetricVertex(),
)
OUR_METHODS: tuple[MeasurementMethod, ...] = (
    INTEGRAL,
    STANDALONE_NETWORK,
    BEST,
)


def all_methods() -> list[Method]:
    """In the order of the report."""
    return [*TODAYS_METHODS, PAPER_NETWORK, *OUR_METHODS, ORACLE]


def method_named(name: str) -> Method:
    """For a name that a run's tables give."""
    for method in all_methods():
        if method.name == name:
            return method
    raise InputError(f"the run has the method {name!r}, which this version lacks: upgrade yukawalab")


def default_method(study: TauStudy) -> Method:
    """The one that `apply` takes unless told otherwise."""
    return BEST if study.measurements else PAPER_NETWORK


def models_of(study: TauStudy, channel: str) -> list[Model]:
    models = PAPER_NETWORK.models(study, channel)
    for measurement in study.measurements.values():
        for method in (*TODAYS_METHODS, *OUR_METHODS):
            if model := method.plan(study, channel, measurement):
                models.append(model)
    return models + ORACLE.models(study, channel)
