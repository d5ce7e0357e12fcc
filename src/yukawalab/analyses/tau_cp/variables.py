"""What each column of a table of tau pairs means: its unit, and whether it is measured or truth."""

from dataclasses import replace

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.events.shards import Columns
from yukawalab.events.variables import WEIGHT, EnergyResponse, Range, Unit, Variable, in_gev, pure_number, truth

MOST_PIONS = 3


def _measured(name: str, label: str, unit: Unit) -> Variable:
    return Variable(name, label, is_measured=True, energy_response=EnergyResponse.UNCHANGED, unit=unit)


def _momenta(names: list[str], label: str) -> list[Variable]:
    return [in_gev(name, label, is_signed=True) for name in names]


def _decay(tau: str) -> list[Variable]:
    mode = pure_number(f"{tau}_mode", "Decay mode", Range(is_whole=True))
    return [replace(mode, dtype="int8"), *_momenta(table.pion_names(tau, MOST_PIONS), "Pion momentum")]


def _charge(name: str) -> Variable:
    return replace(pure_number(name, "Charge of the first tau", Range(-1, 1, is_whole=True)), dtype="int8")


def _measured_pair() -> list[Variable]:
    variables = [_charge("tau1_charge"), *_momenta(list(table.MISSING_PT), "Missing p_T")]
    variables.append(in_gev(table.MISSING_PT_ERROR, "Error of the missing p_T"))
    for tau in table.TAUS:
        variables += _decay(tau)
        variables += [_measured(name, "Impact vector", "mm") for name in table.impact_names(tau, [True] * MOST_PIONS)]
        for index in range(MOST_PIONS):
            errors = table.pion_error_names(tau, index)
            variables.append(_measured(errors.theta, "Error of the pion's θ", "rad"))
            variables.append(_measured(errors.phi, "Error of the pion's φ", "rad"))
            variables.append(in_gev(errors.momentum, "Error of the pion's momentum"))
            variables.append(_measured(errors.impact, "Error of the impact vector", "mm"))
    return variables


def _true_pair() -> list[Variable]:
    variables = [_charge(f"{table.TRUE}tau1_charge")]
    for tau in table.TRUE_TAUS:
        variables += _decay(tau)
        variables += _momenta(table.neutrino_names(tau), "Neutrino momentum")
        variables += [_measured(name, "Decay vertex", "mm") for name in table.vertex_names(tau)]
    return [replace(variable, is_measured=False, energy_response=EnergyResponse.UNCHANGED) for variable in variables]


def _by_name(variables: list[Variable]) -> dict[str, Variable]:
    return {variable.name: variable for variable in variables}


TRUE_DECAYS = _by_name(_true_pair())
_WEIGHTS = [WEIGHT, *(truth(name, "Spin coefficient", Range(), "float64") for name in table.COEFFICIENTS)]
TABLE_VARIABLES = _by_name(_measured_pair()) | TRUE_DECAYS | _by_name(_WEIGHTS)


def measured_only(events: Columns) -> Columns:
    """All that a model may see. A column that is not known to be measured stays behind."""
    known = (name for name in events if name in TABLE_VARIABLES)
    return {name: events[name] for name in known if TABLE_VARIABLES[name].is_measured}
