"""Drawing for the tau reports."""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from yukawalab.analyses.tau_cp.baseline.histograms import Panel
from yukawalab.analyses.tau_cp.estimators.registry import method_named
from yukawalab.analyses.tau_cp.fit.evaluation import NOMINAL
from yukawalab.analyses.tau_cp.fit.fitting import COMBINED, PAPER_PAIR_NAME
from yukawalab.analyses.tau_cp.report.layout import where
from yukawalab.config.tau import InputSet
from yukawalab.report.content import Row
from yukawalab.report.style import COLOURS, panels

CURRENT_LABELS = {"std": "STD", "rchl": "RχL", "alt": "ALT", "bbr": "BBR"}
_FILLS: dict[str, str] = {InputSet.PIONS: "none", InputSet.WITH_MISSING_PT: "left"}  # if a method has several inputs


def current_comparison(histograms: list[Panel], nominal: str) -> Figure:
    """Two histograms to a row, each above its ratios to the nominal current."""
    rows = len(histograms) // 2
    figure, axes = panels(2 * rows, 2, height=1.9, height_ratios=[2.2, 1] * rows)
    for index, histogram in enumerate(histograms):
        row, column = divmod(index, 2)
        shape, ratios = axes[2 * row, column], axes[2 * row + 1, column]
        edges = np.array(histogram["edges"])
        centres = (edges[1:] + edges[:-1]) / 2
        for colour, (current, curve) in zip(COLOURS, histogram["curves"].items(), strict=False):
            label = CURRENT_LABELS[nominal if current == NOMINAL else current]
            shape.stairs(curve["density"], edges, color=colour, label=label, baseline=None, linestyle="-")
            if current == NOMINAL:
                shape.errorbar(centres, curve["density"], curve["error"], color=colour, linestyle="none")
                ratios.axhline(1, color=colour, linewidth=0.8)
            else:
                ratios.errorbar(
                    centres, curve["ratio"], curve["ratio_error"], color=colour, marker=".", linestyle="none"
                )
        unit = histogram["unit"]
        shape.set(ylabel=f"Density [1/{unit}]" if unit else "Density", xlim=edges[[0, -1]])
        shape.tick_params(labelbottom=False)
        ratios.set(xlabel=histogram["title"], ylabel=f"Ratio to {CURRENT_LABELS[nominal]}", xlim=edges[[0, -1]])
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
    series = list(dict.fromkeys((str(row["method"]), str(row["inputs"])) for row in rows))
    inputs_of_method = Counter(name for name, _ in series)
    for index, (name, inputs) in enumerate(series):
        method = method_named(name)
        own = where(rows, method=name, inputs=inputs)
        offset = 0.75 * ((index + 0.5) / len(series) - 0.5)
        axis.errorbar(
            [channels.index(str(row["channel"])) + offset for row in own],
            [row["sigma_degrees"] for row in own],
            [row["error"] for row in own],
            color=COLOURS[method.colour],
            marker=method.marker,
            fillstyle=_FILLS.get(inputs, "full") if inputs_of_method[name] > 1 else "full",
            linestyle="none",
            label=f"{name} ({inputs})",
        )
    for index in range(0, len(channels), 2):
        axis.axvspan(index - 0.5, index + 0.5, color="0.95", zorder=0)
    axis.set_xticks(range(len(channels)), [channel.replace("+", "\n+ ") for channel in channels])
    axis.set(xlim=(-0.5, len(channels) - 0.5), xlabel="Decays of the two taus")
    axis.set(ylabel="σ(φ) for 1,000 events [degrees]", yscale="log")
    axis.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axis.yaxis.set_major_formatter("{x:g}")
    axis.yaxis.set_minor_formatter(NullFormatter())
    axis.grid(axis="y", linewidth=0.3)
    figure.legend(loc="outside right center")
    return figure
