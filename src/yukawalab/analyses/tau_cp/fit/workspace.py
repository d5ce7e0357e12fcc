"""The fit of the mixing angle as files for pyhf and Combine."""

import json
import math
from pathlib import Path
from typing import Any

from yukawalab.analyses.tau_cp.fit.cp_template import MIXED, PHI, STATES, cp_template
from yukawalab.analyses.tau_cp.fit.fitting import ChannelTemplates, channel_rates, stored_templates, summed
from yukawalab.analyses.tau_cp.fit.mixing_angle import ANGLE_BINS, harmonics
from yukawalab.config.tau import Fit
from yukawalab.errors import InputError
from yukawalab.inference.datacard import write_datacard
from yukawalab.inference.templates import Template
from yukawalab.inference.workspace import workspace
from yukawalab.report.content import Row


def write_likelihood(folder: Path, fit: Fit, stored: dict[str, Any], samples: list[Row], detector: str) -> None:
    """`stored` has the content of each channel's file of templates, and `samples` is the run's table of that name."""
    rates = channel_rates(samples, detector)
    channels = ChannelTemplates({channel: stored_templates(content) for channel, content in stored.items()}, rates)
    covered = channels.covered(list(stored))
    if not covered:
        raise InputError("The run has too few test events for a template. Run it at a larger scale.")
    true_phi = math.radians(fit.true_degrees)
    spec = workspace(_templates(channels, covered, fit.events, true_phi), poi=MIXED.factor_name, measurement=PHI)
    (folder / "workspace.json").write_text(json.dumps(spec, indent=1), encoding="utf-8")

    bins = {}
    for channel in covered:
        content = stored[channel]
        bins[_plain(channel)] = {"sectors": ANGLE_BINS, "ring_edges": content["edges"], "bins": content["bins"]}
    (folder / "bins.json").write_text(json.dumps(bins), encoding="utf-8")

    header = [
        "H -> tau tau signal, with no background. phi is in radians, and its templates are at 0, 90 and 45 degrees.",
        *(f"{state.factor_name} = {state.formula.format(PHI)}" for state in STATES),
        f"combine -M MultiDimFit datacard.txt --redefineSignalPOIs {PHI} --algo grid",
    ]
    write_datacard(folder, spec, header, [state.factor(true_phi) for state in STATES])


def _plain(channel: str) -> str:
    return channel.replace("-", "_")


def _templates(channels: ChannelTemplates, covered: list[str], events: int, true_phi: float) -> dict[str, Template]:
    """The covered channels together have their fraction of `events` at `true_phi`."""
    total = (summed(channels.joined(covered)).nominal @ harmonics(true_phi)).sum()
    scale = events * channels.fraction(covered, of=list(channels.rates)) / total
    templates = {}
    for channel in covered:
        sums = summed(channels.joined([channel]))
        templates[_plain(channel)] = cp_template(sums.nominal, sums.variations, scale, true_phi)
    return templates
