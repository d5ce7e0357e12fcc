"""Figures of the preselections."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from yukawalab.analyses.couplings.fit.decorrelation import MASS_EDGES, above_floors
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.analyses.couplings.methods.method import Prominence
from yukawalab.arrays import Floats, Mask
from yukawalab.config.dijet_catalogue import PRESELECTION
from yukawalab.events.shards import read_columns
from yukawalab.events.variables import Range, Variable
from yukawalab.inference.counting import LEAST_EFFECTIVE_EVENTS, effective_events, weighted_quantiles
from yukawalab.report.content import Row
from yukawalab.report.style import COLOURS, literal, panels

BINS = 40  # for a variable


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
    shown = [row for row in selections if yields.methods[str(row["method"])].prominence is not Prominence.TABLES_ONLY]
    for colour, row in zip(cycle(COLOURS), shown):
        method = yields.methods[str(row["method"])]
        if method.classifier and not method.cuts:
            order = np.argsort(-yields.scores[method.name])
            signal, background = np.cumsum(yields.signal[order]), yields.background[order]
            counted = background * ~yields.has_higgs[order]
            known = effective_events(np.cumsum(counted), np.cumsum(counted**2)) >= LEAST_EFFECTIVE_EVENTS
            rows = np.flatnonzero(known & (background != 0))
            rows = rows[np.unique(np.geomspace(1, max(len(rows), 1), 400).astype(int) - 1)[: len(rows)]]
            axes.plot(np.cumsum(background)[rows], signal[rows], color=colour)
        if row["background"] is not None:
            errors = {"xerr": row["background_error"], "yerr": row["signal_error"]}
            marker = "s" if method.cuts else "o"
            axes.errorbar(row["background"], row["signal"], **errors, fmt=marker, color=colour, label=method.name)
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
    variables = yields.channel.baseline
    backgrounds = [name for name, process in yields.study.active_processes.items() if process.role == "background"]
    groups = [
        (yields.channel.wording.signal, yields.data.is_signal),
        *((literal(labels[n]), yields.data.of_process(n)) for n in backgrounds),
    ]
    figure, grid = panels(math.ceil((len(variables) + 1) / 3), 3, height=2.9)
    for axes, variable in zip(grid.flat, variables, strict=False):
        edges = _edges(variable, yields)
        for number, (group, events) in enumerate(groups):
            style = {"color": COLOURS[number % len(COLOURS)], "linewidth": 2 if number == 0 else 1}
            style["linestyle"] = "-" if number < len(COLOURS) else "--"
            draw_histogram(
                axes,
                yields.data.columns[variable.name][events],
                normalised(yields.weight[events]),
                edges,
                group,
                **style,
            )
        axes.set(xlabel=variable.axis_label, ylabel="Fraction of events", yscale="log", ylim=(3e-4, 1))
    for axes in grid.flat[len(variables) :]:
        axes.axis("off")
    grid[-1, -1].legend(*grid[0, 0].get_legend_handles_labels(), loc="center")
    return figure


def _edges(variable: Variable, yields: Yields) -> Floats:
    values = yields.data.columns[variable.name]
    span = variable.plotted or Range(values.min(), values.max())
    span = span.at(yields.study.energy_gev)
    return np.linspace(span.least, span.most, BINS + 1)


def dijet_mass(yields: Yields, methods: Sequence[str]) -> Figure:
    figure, grid = panels(1, len(methods), height=3.2)
    for axes, method in zip(grid.flat, methods, strict=True):
        selected = yields.selected[method]
        for colour, label, weights in zip(
            COLOURS, ("Signal", "Background"), (yields.signal, yields.background), strict=False
        ):
            mass = yields.data.columns[yields.channel.higgs_mass.name][selected]
            draw_histogram(axes, mass, weights[selected], np.arange(80.0, 151, 2.5), label, color=colour)
        axes.set(title=method, xlabel=yields.channel.higgs_mass.axis_label, ylabel="Events / 2.5 GeV", ylim=(0, None))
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
        axes.set(title=method, xlabel="Score", ylabel="Fraction of events", yscale="log", ylim=(1e-6, 3))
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
    mass = yields.data.columns[yields.channel.higgs_mass.name]
    in_range = (mass > MASS_EDGES[0]) & (mass < MASS_EDGES[-1])
    stages = {
        "Before selection": in_range & above_floors(yields),
        PRESELECTION: yields.selected[PRESELECTION] & in_range,
        f"{PRESELECTION}, decorrelated": decorrelated,
    }
    edges = np.linspace(MASS_EDGES[0], MASS_EDGES[-1], 11)
    for colour, (label, events) in zip(COLOURS, stages.items(), strict=False):
        draw_histogram(axes, mass[events], normalised(yields.background[events]), edges, label, color=colour)
    axes.set(xlabel=yields.channel.higgs_mass.axis_label, ylabel="Fraction of the background", ylim=(0, None))
    axes.legend(loc="upper right")
    return figure
