"""The fit of the mixing angle as files for pyhf and Combine."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from yukawalab.analyses.tau_cp.fit.evaluation import NOMINAL
from yukawalab.analyses.tau_cp.fit.fitting import Channels, channel_rates, stored_templates
from yukawalab.arrays import Floats
from yukawalab.config.tau import Fit
from yukawalab.errors import InputError
from yukawalab.inference.datacard import write_datacard
from yukawalab.inference.mixing_angle import ANGLE_BINS, harmonics
from yukawalab.report.content import Row

# Each template's φ in degrees, and its factor in the sum that gives any other φ.
STATES = {
    "even": (0, "cos(phi)*cos(phi)-sin(phi)*cos(phi)"),
    "odd": (90, "sin(phi)*sin(phi)-sin(phi)*cos(phi)"),
    "mixed": (45, "2*sin(phi)*cos(phi)"),
}


def write_likelihood(folder: Path, fit: Fit, stored: dict[str, Any], samples: list[Row], detector: str) -> None:
    """`stored` has the content of each channel's file of templates, and `samples` is the run's table of that name."""
    rates = channel_rates(samples, detector)
    channels = Channels({channel: stored_templates(content) for channel, content in stored.items()}, rates)
    covered = channels.covered(list(stored))
    if not covered:
        raise InputError("the run has too few test events for a template: run it at a larger scale")
    workspace = _workspace(channels, covered, fit.events, np.radians(fit.true_degrees))
    (folder / "workspace.json").write_text(json.dumps(workspace, indent=1), encoding="utf-8")
    bins = {
        _plain(channel): {
            "sectors": ANGLE_BINS,
            "ring_edges": stored[channel]["edges"],
            "bins": stored[channel]["bins"],
        }
        for channel in covered
    }
    (folder / "bins.json").write_text(json.dumps(bins), encoding="utf-8")
    header = [
        "H -> tau tau signal, with no background. phi is in radians, and its templates are at 0, 90 and 45 degrees.",
        *(f"mu_{state} = {formula}" for state, (_, formula) in STATES.items()),
        "combine -M MultiDimFit datacard.txt --redefineSignalPOIs phi --algo grid",
    ]
    write_datacard(folder, workspace, header)
    with (folder / "datacard.txt").open("a", encoding="utf-8") as card:
        card.write(f"phi extArg {np.radians(fit.true_degrees):.6g} [-1.5708,1.5708]\n")
        for state, (_, formula) in STATES.items():
            card.write(f"mu_{state} rateParam * {state} ({formula.replace('phi', '@0')}) phi\n")


def _plain(channel: str) -> str:
    return channel.replace("-", "_")


def _workspace(channels: Channels, covered: list[str], events: int, phi: float) -> dict[str, Any]:
    """The data are those expected at `phi`. `mu` frees the total, as our own fit takes only the shapes."""
    summed = {
        channel: {name: values.sum(axis=0) for name, values in channels.joined([channel]).items()}
        for channel in covered
    }
    total = sum((templates[NOMINAL] @ harmonics(phi)).sum() for templates in summed.values())
    scale = events * channels.share(covered, list(channels.rates)) / total

    def sample(templates: dict[str, Floats], state: str) -> dict[str, Any]:
        counts = {name: scale * values @ harmonics(np.radians(STATES[state][0])) for name, values in templates.items()}
        nominal = counts.pop(NOMINAL)
        modifiers: list[dict[str, Any]] = [
            {"name": name, "type": "histosys", "data": {"hi_data": up.tolist(), "lo_data": (2 * nominal - up).tolist()}}
            for name, up in counts.items()
        ]
        modifiers += [{"name": name, "type": "normfactor", "data": None} for name in ("mu", f"mu_{state}")]
        return {"name": state, "data": nominal.tolist(), "modifiers": modifiers}

    cos, sin = np.cos(phi), np.sin(phi)
    starts = {"even": cos * (cos - sin), "odd": sin * (sin - cos), "mixed": 2 * sin * cos}
    parameters = [{"name": f"mu_{state}", "bounds": [[-2, 2]], "inits": [start]} for state, start in starts.items()]
    return {
        "version": "1.0.0",
        "channels": [
            {"name": _plain(channel), "samples": [sample(templates, state) for state in STATES]}
            for channel, templates in summed.items()
        ],
        "observations": [
            {"name": _plain(channel), "data": (scale * templates[NOMINAL] @ harmonics(phi)).tolist()}
            for channel, templates in summed.items()
        ],
        "measurements": [{"name": "phi", "config": {"poi": "mu_mixed", "parameters": parameters}}],
    }
