"""Templates as a pyhf workspace."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from yukawalab.inference.templates import MC_STATISTICS, Template, Term

Workspace = dict[str, Any]


def workspace(channels: Mapping[str, Template], poi: str, measurement: str) -> Workspace:
    """The data are those expected at the nominal parameters (Asimov data).

    pyhf has no functions of parameters, so each factor becomes a free `normfactor` that starts at its nominal value.
    """
    factors = {factor.name: factor for template in channels.values() for factor in template.factors}
    parameters = [
        {"name": name, "bounds": [list(factor.bounds)], "inits": [factor.nominal]} for name, factor in factors.items()
    ]
    return {
        "version": "1.0.0",
        "channels": [_channel(name, template) for name, template in channels.items()],
        "observations": [{"name": name, "data": template.expected().tolist()} for name, template in channels.items()],
        "measurements": [{"name": measurement, "config": {"poi": poi, "parameters": parameters}}],
    }


def _channel(name: str, template: Template) -> dict[str, Any]:
    return {"name": name, "samples": [_sample(term) for term in template.terms]}


def _sample(term: Term) -> dict[str, Any]:
    modifiers = [_modifier(factor.name, "normfactor", None) for factor in term.factors]
    for name, change in term.normalisations.items():
        modifiers.append(_modifier(name, "normsys", {"hi": 1 + change, "lo": 1 / (1 + change)}))
    for name, shift in term.shifts.items():
        varied = {"hi_data": (term.counts + shift).tolist(), "lo_data": (term.counts - shift).tolist()}
        modifiers.append(_modifier(name, "histosys", varied))
    if term.variances is not None:
        modifiers.append(_modifier(MC_STATISTICS, "staterror", np.sqrt(term.variances).tolist()))
    return {"name": term.name, "data": term.counts.tolist(), "modifiers": modifiers}


def _modifier(name: str, kind: str, data: object) -> dict[str, Any]:
    return {"name": name, "type": kind, "data": data}
