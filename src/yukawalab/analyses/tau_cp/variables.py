"""What each column of a table of tau pairs means: its unit, its range, and whether it is measured or truth."""

from collections.abc import Iterable

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.columns import TAUS, TRUE
from yukawalab.events.shards import Columns
from yukawalab.events.variables import WEIGHT, EnergyResponse, Range, Unit, Variable

TAUSPINNER = ("weight_even", "weight_odd", "weight_mixed")
MOST_PIONS = 3
ALL_CHARGED = (True,) * MOST_PIONS
LARGEST_COMPONENT = 1e5  # GeV or mm: a beam's energy at the largest collider, and far beyond any detector
_COMPONENT = Range(-LARGEST_COMPONENT, LARGEST_COMPONENT)
_ANY = Range()  # a bad value of such a column is flagged where it is used


def _measured(names: Iterable[str], label: str, unit: Unit = "", allowed: Range = _ANY) -> list[Variable]:
    response = EnergyResponse.PROPORTIONAL if unit == "GeV" else EnergyResponse.UNCHANGED
    return [Variable(name, label, True, response, unit, allowed) for name in names]


def _truth(names: Iterable[str], label: str, unit: Unit = "", allowed: Range = _ANY) -> list[Variable]:
    return [Variable(name, label, False, EnergyResponse.UNCHANGED, unit, allowed) for name in names]


def _measured_decay(tau: str) -> list[Variable]:
    variables = [
        *_measured([f"{tau}_mode"], "Decay mode"),
        *_measured(table.pion_names(tau, MOST_PIONS), "Pion momentum", "GeV", _COMPONENT),
        *_measured(table.impact_names(tau, ALL_CHARGED), "Impact vector", "mm", _COMPONENT),
    ]
    for index in range(MOST_PIONS):
        errors = table.pion_error_names(tau, index)
        variables += _measured([errors.theta, errors.phi], "Resolution of a pion's direction", "rad")
        variables += _measured([errors.momentum], "Resolution of a pion's momentum", "GeV")
        variables += _measured([errors.impact], "Resolution of an impact vector", "mm")
    return variables


def _true_decay(tau: str) -> list[Variable]:
    true_tau = TRUE + tau
    return [
        *_truth([f"{true_tau}_mode"], "True decay mode"),
        *_truth(table.pion_names(true_tau, MOST_PIONS), "True pion momentum", "GeV", _COMPONENT),
        *_truth(table.neutrino_names(true_tau), "True neutrino momentum", "GeV", _COMPONENT),
        *_truth(table.vertex_names(true_tau), "True decay vertex", "mm", _COMPONENT),
    ]


def _by_name(variables: Iterable[Variable]) -> dict[str, Variable]:
    return {variable.name: variable for variable in variables}


def _partners() -> dict[str, str]:
    partners = {}
    of_tau1, of_tau2 = (_measured_decay(tau) + _true_decay(tau) for tau in TAUS)
    for first, second in zip(of_tau1, of_tau2, strict=True):
        partners[first.name] = second.name
        partners[second.name] = first.name
    return partners


# What the detector replaces by its measurement.
TRUE_DECAYS = _by_name(
    [
        *_truth([table.TRUE_CHARGE], "True charge of the first tau"),
        *(variable for tau in TAUS for variable in _true_decay(tau)),
    ]
)
# All that a study may read from a table.
TABLE_VARIABLES = _by_name(
    [
        WEIGHT,
        *_measured([table.CHARGE], "Charge of the first tau"),
        *(variable for tau in TAUS for variable in _measured_decay(tau)),
        *_measured(table.MISSING_PT, "Missing transverse momentum", "GeV", _COMPONENT),
        *_measured([table.MISSING_PT_ERROR], "Resolution of the missing transverse momentum", "GeV"),
        *TRUE_DECAYS.values(),
        *_truth(table.COEFFICIENTS, "Spin coefficient"),
        *_truth(TAUSPINNER, "TauSpinner weight"),
    ]
)
PARTNERS = _partners()  # for each column of one tau, the same column of the other


def measured_only(events: Columns) -> Columns:
    """All that a model may see. A column that is not known to be measured stays behind."""
    known = (name for name in events if name in TABLE_VARIABLES)
    return {name: events[name] for name in known if TABLE_VARIABLES[name].is_measured}
