"""The fit stage: from the channels' templates to the tables on the mixing angle."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from yukawalab.analyses.tau_cp.fit.evaluation import NOMINAL
from yukawalab.arrays import Floats, Ints
from yukawalab.config.tau import Fit
from yukawalab.inference.counting import Estimate
from yukawalab.inference.mixing_angle import jackknife, precision
from yukawalab.inference.mixing_angle_fit import Likelihood, run_toys, systematic_shift
from yukawalab.report.content import Row
from yukawalab.seeds import derive_seed
from yukawalab.tau.modes import channel_modes

COMBINED = "combined"
PAPER_PAIR = ("a1-rho", "a1-a1")
PAPER_PAIR_NAME = "+".join(PAPER_PAIR)
TOY_DEGREES = (0, 20, -20, 45, 90)
TOO_FEW = "too few simulated events to show any sensitivity"
_SCAN_DEGREES = np.concatenate([np.arange(-90, -12, 3), np.arange(-12, 12, 0.5), np.arange(12, 91, 3)])

Variations = dict[str, Floats]  # templates by variation; empty if the channel has too few events


def branching_ratio(channel: str) -> float:
    """Of a tau pair into the channel, in either charge order."""
    first, second = channel_modes(channel)
    return first.branching_ratio * second.branching_ratio * (1 if first == second else 2)


def channel_rates(samples: list[Row], detector: str) -> dict[str, float]:
    """Branching ratio times acceptance, from the rows of the table `samples`."""
    return {
        str(row["channel"]): branching_ratio(str(row["channel"])) * float(row["acceptance"] or 0)
        for row in samples
        if (row["detector"], row["split"]) == (detector, "test")
    }


def stored_templates(content: dict[str, Any]) -> Variations:
    return {name: np.array(values) for name, values in content["templates"].items()}


@dataclass(frozen=True)
class Channels:
    """One method's templates in the channels that it covers."""

    templates: dict[str, Variations]
    rates: dict[str, float]  # branching ratio times acceptance, for every channel of the study

    def groups(self) -> dict[str, list[str]]:
        """The sets of channels to report, by name."""
        groups = {channel: [channel] for channel in self.templates}
        if all(channel in self.templates for channel in PAPER_PAIR) and len(self.rates) > len(PAPER_PAIR):
            groups[PAPER_PAIR_NAME] = list(PAPER_PAIR)
        return groups | {COMBINED: list(self.rates)}

    def share(self, channels: list[str], of: list[str]) -> float:
        return sum(self.rates[channel] for channel in channels) / sum(self.rates[channel] for channel in of)

    def covered(self, channels: list[str]) -> list[str]:
        return [channel for channel in channels if self.templates.get(channel)]

    def joined(self, channels: list[str]) -> Variations:
        """The channels' bins side by side, each in proportion to its rate."""
        names = dict.fromkeys(name for channel in channels for name in self.templates[channel])

        def scaled(channel: str, name: str) -> Floats:
            nominal = self.templates[channel][NOMINAL]
            scalar_total = nominal[..., :2].sum()
            return np.asarray(self.templates[channel].get(name, nominal) * self.rates[channel] / scalar_total)

        return {name: np.concatenate([scaled(channel, name) for channel in channels], axis=1) for name in names}


def precision_rows(channels: Channels, labels: Row) -> list[Row]:
    """In a combination, events of channels that the method does not cover count, and tell it nothing."""
    rows = []
    for name, members in channels.groups().items():
        covered = channels.covered(members)
        sigma = precision(channels.joined(covered)[NOMINAL], channels.share(covered, members)) if covered else None
        values: Row = {"sigma_degrees": sigma and sigma.value, "error": sigma and sigma.error}
        rows.append({"channel": name} | labels | values | {"status": "ok" if sigma else TOO_FEW})
    return rows


def _likelihood(templates: Variations, blocks: Ints | slice, events: float, fit: Fit, systematics: bool) -> Likelihood:
    varied = [values[blocks].sum(axis=0) for name, values in templates.items() if systematics and name != NOMINAL]
    return Likelihood(templates[NOMINAL][blocks].sum(axis=0), varied, events, math.radians(fit.true_degrees))


def _with_error(name: str, estimate: Estimate, unit: float = 1.0) -> Row:
    return {name: estimate.value * unit, f"{name}_error": estimate.error * unit}


def fit_tables(channels: Channels, fit: Fit) -> tuple[list[Row], list[Row]]:
    """The expected interval of each channel with its share of `fit.events`, and the scans."""
    intervals: list[Row] = []
    scans: list[Row] = []
    for name, members in channels.groups().items():
        covered = channels.covered(members)
        events = fit.events * channels.share(covered or members, list(channels.rates))
        row: Row = {"channel": name, "events": events}
        if not covered or not precision(channels.joined(covered)[NOMINAL]):
            intervals.append(row | {"status": TOO_FEW})
            continue
        row |= _interval(channels.joined(covered), events, fit)
        closes = all(math.isfinite(float(row[side] or 0)) for side in ("down_degrees", "up_degrees"))
        intervals.append(row | {"status": "ok" if closes else "the interval does not close with so few events"})
        likelihood = _likelihood(channels.joined(covered), slice(None), events, fit, True)
        for step in _SCAN_DEGREES:
            degrees = fit.true_degrees + float(step)
            scans.append(
                {
                    "channel": name,
                    "phi_degrees": degrees,
                    "deviance": likelihood.deviance(math.radians(degrees)),
                }
            )
    return intervals, scans


def _interval(templates: Variations, events: float, fit: Fit) -> Row:
    """A template's noise looks like sensitivity to data that are drawn from that same template, and is taken out."""

    def measured(quantity: Callable[[Likelihood], float], systematics: bool = True, debias: bool = False) -> Estimate:
        return jackknife(lambda blocks: quantity(_likelihood(templates, blocks, events, fit, systematics)), debias)

    def half_width(likelihood: Likelihood) -> float:
        return (likelihood.distance(-1) + likelihood.distance(1)) / 2

    statistical = measured(half_width, systematics=False, debias=True)
    # One correction for all three widths, so that its own noise cannot make a nuisance parameter narrow the interval.
    correction = statistical.value / half_width(_likelihood(templates, slice(None), events, fit, False))
    degrees = math.degrees(1)
    return (
        _with_error("down_degrees", measured(lambda likelihood: likelihood.distance(-1)), degrees * correction)
        | _with_error("up_degrees", measured(lambda likelihood: likelihood.distance(1)), degrees * correction)
        | _with_error("statistical_degrees", statistical, degrees)
        | _with_error("significance_against_odd", measured(Likelihood.significance_against_odd, debias=True))
    )


def toy_rows(channels: Channels, fit: Fit, toys: int, seed: int) -> list[Row]:
    """All channels together, fitted with the nominal templates and no nuisance parameters."""
    covered = channels.covered(list(channels.rates))
    if not covered:
        return [{"data": NOMINAL, "status": TOO_FEW}]
    templates, rows = channels.joined(covered), []
    for name, source in templates.items():
        for degrees in TOY_DEGREES:
            phi, rng = math.radians(degrees), np.random.default_rng(derive_seed(seed, "toys", name, degrees))
            result = run_toys(templates[NOMINAL], source, phi, fit.events, toys, rng)
            row: dict[str, Any] = {"data": name, "true_degrees": degrees}
            row |= _with_error("bias_degrees", result.bias, math.degrees(1))
            row |= _with_error("spread_degrees", result.spread, math.degrees(1)) | _with_error(
                "coverage", result.coverage
            )
            if name != NOMINAL:
                row |= _with_error("shift_degrees", systematic_shift(templates[NOMINAL], source, phi), math.degrees(1))
            rows.append(row | {"status": "ok"})
    return rows
