"""Figures of the preselections."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from yukawalab.analyses.couplings.fit.decorrelation import MASS_EDGES
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.arrays import Floats, Mask
from yukawalab.events.shards import read_columns
from yukawalab.inference.counting import LEAST_EFFECTIVE_EVENTS, effective_events, weighted_quantiles
from yukawalab.report.content import Row
from yukawalab.report.style import COLOURS, literal, panels

MASS_LABEL = "Dijet mass $M_{jj}$ [GeV]"


def draw_histogram(axes: Any, values: Floats, weights: Floats, edges: Floats, label: str, **style: Any) -> None:
    """Steps, with a band for the MC error."""
    sums = np.histogram(values, edges, weights=weights)[0]
    errors = np.sqrt(np.maximum(np.histogram(values, edges, weights=weights**2)[0], 0))
    steps = axes.stairs(sums, edges, label=label, baseline=None, **style)
    axes.stairs(sums + errors, edges, baseline=sums - errors, fill=True, alpha=0.2, color=steps.get_edgecolor())


def normalised(weights: Floats) -> Floats:
    return np.asarray(weights / (weights.sum() or 1))


def signal_against_background(yields: Yields, selections: Sequence[Row]) -> Figure:
    figure, ((axes,),) = panels(height=4.4)
    for colour, row in zip(COLOURS * 2, selections, strict=False):
        method = str(row["method"])
        if method in yields.scores and method in ("bdt", "fcnn", "cnn", "fcnn-recoil", "best"):
            order = np.argsort(-yields.scores[method])
            signal, background = np.cumsum(yields.signal[order]), yields.background[order]
            counted = background * ~yields.has_higgs[order]
            known = effective_events(np.cumsum(counted), np.cumsum(counted**2)) >= LEAST_EFFECTIVE_EVENTS
            rows = np.flatnonzero(known & (background != 0))
            rows = rows[np.unique(np.geomspace(1, max(len(rows), 1), 400).astype(int) - 1)[: len(rows)]]
            axes.plot(np.cumsum(background)[rows], signal[rows], color=colour)
        if row["background"] is not None and method not in ("fcnn-4-layers", "cnn-4-colours"):
            errors = {"xerr": row["background_error"], "yerr": row["signal_error"]}
            marker = "s" if method.startswith("cuts") else "o"
            axes.errorbar(row["background"], row["signal"], **errors, fmt=marker, color=colour, label=method)
    total = yields.signal.sum()
    axes.set(
        xscale="log",
        xlim=(total / 300, total * 30),
        ylim=(0, total),
        xlabel="Background events",
        ylabel="Signal events",
    )
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside right upper")
    return figure


def input_variables(yields: Yields, labels: dict[str, str]) -> Figure:
    energy = yields.study.energy_gev
    ranges = {
        "m_miss": ("$M_{miss}$ [GeV]", np.linspace(0, energy, 41)),
        "p_t": ("$P_T$ [GeV]", np.linspace(0, energy / 2, 41)),
        "p_l": ("$P_L$ [GeV]", np.linspace(-energy / 2, energy / 2, 41)),
        "p_max": ("$P_{max}$ [GeV]", np.linspace(0, energy / 2, 41)),
        "n_charged": ("Charged tracks", np.arange(-0.5, 60, 2)),
        "y12": ("$Y_{12}$", np.linspace(0, 1, 41)),
        "y23": ("$Y_{23}$", np.linspace(0, 0.2, 41)),
        "m_jj": (MASS_LABEL, np.linspace(0, 1.1 * energy, 45)),
    }
    backgrounds = [name for name, process in yields.study.active_processes.items() if process.role == "background"]
    groups = [
        ("ννH", yields.data.is_signal),
        *((literal(labels[n]), yields.data.of_process(n)) for n in backgrounds),
    ]
    figure, grid = panels(3, 3, height=2.9)
    for axes, (name, (label, edges)) in zip(grid.flat, ranges.items(), strict=False):
        for number, (group, events) in enumerate(groups):
            style = {"color": COLOURS[number % len(COLOURS)], "linewidth": 2 if number == 0 else 1}
            draw_histogram(
                axes,
                yields.data.columns[name][events],
                normalised(yields.weight[events]),
                edges,
                group,
                **style,
            )
        axes.set(xlabel=label, ylabel="Share of events", yscale="log", ylim=(3e-4, 1))
    grid[-1, -1].axis("off")
    grid[-1, -1].legend(*grid[0, 0].get_legend_handles_labels(), loc="center")
    return figure


def dijet_mass(yields: Yields, methods: Sequence[str]) -> Figure:
    figure, grid = panels(1, len(methods), height=3.2)
    for axes, method in zip(grid.flat, methods, strict=True):
        selected = yields.selected[method]
        for colour, label, weights in zip(
            COLOURS, ("Signal", "Background"), (yields.signal, yields.background), strict=False
        ):
            mass = yields.data.columns["m_jj"][selected]
            draw_histogram(axes, mass, weights[selected], np.arange(80.0, 151, 2.5), label, color=colour)
        axes.set(title=method, xlabel=MASS_LABEL, ylabel="Events / 2.5 GeV", ylim=(0, None))
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right upper")
    return figure


def training_against_test(yields: Yields, methods: Sequence[str]) -> Figure:
    figure, grid = panels(1, len(methods), height=3.4)
    is_test = yields.data.fold(yields.study.sizes.folds) == 0
    for axes, method in zip(grid.flat, methods, strict=True):
        score = yields.scores[method]
        learnt = read_columns([yields.score_files[method]], ["score_in_training", "weight_in_training"])
        low, high = weighted_quantiles(score[is_test], yields.signal[is_test], np.array([0.01, 1.0]))
        edges = np.linspace(low, high + 1e-3, 31)
        for colour, label, side in zip(
            COLOURS, ("Signal", "Background"), (yields.data.is_signal, ~yields.data.is_signal), strict=False
        ):
            test, training = side & is_test, side & (learnt["weight_in_training"] != 0)
            draw_histogram(axes, score[test], normalised(yields.weight[test]), edges, f"{label}, test", color=colour)
            weights = normalised(learnt["weight_in_training"][training].astype(float))
            draw_histogram(
                axes,
                learnt["score_in_training"][training],
                weights,
                edges,
                f"{label}, training",
                color=colour,
                linestyle="--",
            )
        axes.set(title=method, xlabel="Score", ylabel="Share of events", yscale="log", ylim=(1e-6, 3))
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def accuracy_by_epoch(history: Sequence[Row]) -> Figure:
    figure, ((axes,),) = panels()
    for colour, method in zip(COLOURS, dict.fromkeys(row["method"] for row in history), strict=False):
        rows = [row for row in history if row["method"] == method]
        epochs = [row["epoch"] for row in rows]
        for sample, marks in (("training", "s--"), ("validation", "o-")):
            values, errors = ([row[f"{sample}_accuracy{part}"] for row in rows] for part in ("", "_error"))
            axes.errorbar(epochs, values, errors, fmt=marks, color=colour, label=f"{method}, {sample}")
    axes.set(xlabel="Epoch", ylabel="Accuracy on a balanced sample")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend()
    return figure


def sculpting(yields: Yields, decorrelated: Mask) -> Figure:
    figure, ((axes,),) = panels()
    mass = yields.data.columns["m_jj"]
    in_range = (mass > MASS_EDGES[0]) & (mass < MASS_EDGES[-1])
    stages = {
        "Before selection": in_range,
        "best": yields.selected["best"] & in_range,
        "best, decorrelated": decorrelated,
    }
    edges = np.linspace(MASS_EDGES[0], MASS_EDGES[-1], 11)
    for colour, (label, events) in zip(COLOURS, stages.items(), strict=False):
        draw_histogram(axes, mass[events], normalised(yields.background[events]), edges, label, color=colour)
    axes.set(xlabel=MASS_LABEL, ylabel="Share of the background", ylim=(0, None))
    axes.legend(loc="upper right")
    return figure
