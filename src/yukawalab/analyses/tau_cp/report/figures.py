"""Drawing for the tau reports."""

import re
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from yukawalab.analyses.tau_cp.fit.evaluation import NOMINAL
from yukawalab.analyses.tau_cp.fit.fitting import COMBINED, PAPER_PAIR_NAME
from yukawalab.report.content import Row
from yukawalab.report.style import COLOURS, panels

CURRENT_LABELS = {"std": "STD", "rchl": "RχL", "alt": "ALT", "bbr": "BBR"}
METHOD_STYLES = {  # in the order of the tables: today's methods, the paper's, ours, and the limit
    "acoplanarity": (COLOURS[4], "v"),
    "impact-parameter": (COLOURS[3], "^"),
    "polarimetric-collinear": (COLOURS[5], "<"),
    "polarimetric-vertex": (COLOURS[2], ">"),
    "paper-nn": (COLOURS[1], "s"),
    "integral": (COLOURS[7], "D"),
    "network": (COLOURS[7], "P"),
    "best": (COLOURS[0], "o"),
    "oracle": (COLOURS[6], "*"),
}
_FILLS = {"pions": "none", "pions+met": "left"}  # of `best`


def current_comparison(histograms: dict[str, Any], nominal: str) -> Figure:
    """Two histograms to a row, each above its ratios to the nominal current."""
    rows = len(histograms) // 2
    figure, axes = panels(2 * rows, 2, height=1.9, height_ratios=[2.2, 1] * rows)
    for index, (title, histogram) in enumerate(histograms.items()):
        shape, ratios = axes[2 * (index // 2) : 2 * (index // 2) + 2, index % 2]
        edges = np.array(histogram["edges"])
        centres = (edges[1:] + edges[:-1]) / 2
        for colour, (name, (values, errors, ratio, ratio_errors)) in zip(
            COLOURS, histogram["curves"].items(), strict=False
        ):
            label = CURRENT_LABELS[nominal if name == NOMINAL else name]
            shape.stairs(values, edges, color=colour, label=label, baseline=None, linestyle="-")
            if name == NOMINAL:
                shape.errorbar(centres, values, errors, color=colour, linestyle="none")
                ratios.axhline(1, color=colour, linewidth=0.8)
            else:
                ratios.errorbar(centres, ratio, ratio_errors, color=colour, marker=".", linestyle="none")
        per_unit = "".join(f" [1/{unit}]" for unit in re.findall(r"\[(\w+)\]", title))
        shape.set(ylabel=f"Density{per_unit}", xlim=edges[[0, -1]])
        shape.tick_params(labelbottom=False)
        ratios.set(xlabel=title, ylabel=f"Ratio to {CURRENT_LABELS[nominal]}", xlim=edges[[0, -1]])
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def likelihood_scans(scan: list[Row], true_degrees: float) -> Figure:
    figure, axes = panels(1, 2)
    channels = [name for name in dict.fromkeys(row["channel"] for row in scan) if name != PAPER_PAIR_NAME]
    for channel in channels:
        angles, deviances = zip(
            *((row["phi_degrees"], row["deviance"]) for row in scan if row["channel"] == channel), strict=True
        )
        style = {"color": "black", "linewidth": 2, "linestyle": "-"} if channel == COMBINED else {}
        for axis in axes[0]:
            axis.plot(angles, deviances, label=channel, **style)
    axes[0, 0].set(xlim=(true_degrees - 90, true_degrees + 90), ylim=(0, None))
    axes[0, 1].set(xlim=(true_degrees - 12, true_degrees + 12), ylim=(0, 5))
    for level in (1, 3.84):
        axes[0, 1].axhline(level, color="grey", linewidth=0.6, linestyle=":")
    for axis in axes[0]:
        axis.set(xlabel="φ [degrees]", ylabel="−2 Δ ln L")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=7)
    return figure


def precision_by_method(rows: list[Row], channels: list[str]) -> Figure:
    figure, axes = panels(1, 1, height=4.4)
    figure.set_figwidth(9.9)
    axis = axes[0, 0]
    methods = list(dict.fromkeys((str(row["method"]), str(row["inputs"])) for row in rows))
    for index, (method, inputs) in enumerate(methods):
        own = [row for row in rows if (row["method"], row["inputs"]) == (method, inputs)]
        colour, marker = METHOD_STYLES[method]
        axis.errorbar(
            [channels.index(str(row["channel"])) + 0.75 * ((index + 0.5) / len(methods) - 0.5) for row in own],
            [row["sigma_degrees"] for row in own],
            [row["error"] for row in own],
            color=colour,
            marker=marker,
            fillstyle=_FILLS.get(inputs, "full") if method == "best" else "full",
            linestyle="none",
            label=f"{method} ({inputs})",
        )
    for place in range(0, len(channels), 2):
        axis.axvspan(place - 0.5, place + 0.5, color="0.95", zorder=0)
    axis.set_xticks(range(len(channels)), [channel.replace("+", "\n+ ") for channel in channels])
    axis.set(xlim=(-0.5, len(channels) - 0.5), xlabel="Decays of the two taus")
    axis.set(ylabel="σ(φ) for 1,000 events [degrees]", yscale="log")
    axis.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axis.yaxis.set_major_formatter("{x:g}")
    axis.yaxis.set_minor_formatter(NullFormatter())
    axis.grid(axis="y", linewidth=0.3)
    figure.legend(loc="outside right center")
    return figure
