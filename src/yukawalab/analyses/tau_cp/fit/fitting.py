"""The fit stage: from the channels' templates to the tables on the mixing angle."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from yukawalab.analyses.tau_cp.fit.cp_template import ExpectedScan
from yukawalab.analyses.tau_cp.fit.evaluation import NOMINAL
from yukawalab.analyses.tau_cp.fit.mixing_angle import precision
from yukawalab.analyses.tau_cp.fit.toys import run_toys, systematic_shift
from yukawalab.arrays import Floats, Ints
from yukawalab.config.tau import Fit
from yukawalab.inference.jackknife import jackknife
from yukawalab.report.content import Row
from yukawalab.report.result_table import value_and_error
from yukawalab.seeds import derive_seed
from yukawalab.tau.modes import channel_modes

COMBINED = "combined"
PAPER_PAIR = ("a1-rho", "a1-a1")
PAPER_PAIR_NAME = "+".join(PAPER_PAIR)
TOY_DEGREES = (0, 20, -20, 45, 90)
TOO_FEW = "too few simulated events to show any sensitivity"
OPEN_INTERVAL = "the interval does not close with so few events"
DEGREES_PER_RADIAN = math.degrees(1)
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


class Summed(NamedTuple):
    """Sums of coefficients, (bins, 3), over some blocks."""

    nominal: Floats
    variations: dict[str, Floats]


def summed(templates: Variations, blocks: Ints | slice = slice(None)) -> Summed:
    sums = {name: values[blocks].sum(axis=0) for name, values in templates.items()}
    nominal = sums.pop(NOMINAL)
    return Summed(nominal, sums)


@dataclass(frozen=True)
class ChannelTemplates:
    """One method's templates in the channels that it covers."""

    templates: dict[str, Variations]
    rates: dict[str, float]  # branching ratio times acceptance, for every channel of the study

    def groups(self) -> dict[str, list[str]]:
        """The sets of channels to report, by name."""
        groups = {channel: [channel] for channel in self.templates}
        if all(channel in self.templates for channel in PAPER_PAIR) and len(self.rates) > len(PAPER_PAIR):
            groups[PAPER_PAIR_NAME] = list(PAPER_PAIR)
        return groups | {COMBINED: list(self.rates)}

    def fraction(self, channels: list[str], of: list[str]) -> float:
        return sum(self.rates[channel] for channel in channels) / sum(self.rates[channel] for channel in of)

    def covered(self, channels: list[str]) -> list[str]:
        return [channel for channel in channels if self.templates.get(channel)]

    def joined(self, channels: list[str]) -> Variations:
        """The channels' bins side by side, each in proportion to its rate."""
        names = dict.fromkeys(name for channel in channels for name in self.templates[channel])

        def scaled(channel: str, name: str) -> Floats:
            nominal = self.templates[channel][NOMINAL]
            scalar_total = nominal[..., :2].sum()  # c0 + c_cos
            return np.asarray(self.templates[channel].get(name, nominal) * self.rates[channel] / scalar_total)

        return {name: np.concatenate([scaled(channel, name) for channel in channels], axis=1) for name in names}


def precision_rows(channels: ChannelTemplates, labels: Row) -> list[Row]:
    """In a combination, events of channels that the method does not cover count, and tell it nothing."""
    rows = []
    for name, members in channels.groups().items():
        covered = channels.covered(members)
        sigma = precision(channels.joined(covered)[NOMINAL], channels.fraction(covered, members)) if covered else None
        row: Row = {"channel": name, **labels, **value_and_error("sigma_degrees", sigma, "error")}
        rows.append(row | {"status": "ok" if sigma else TOO_FEW})
    return rows


def _scan(templates: Variations, events: float, fit: Fit, blocks: Ints | slice = slice(None)) -> ExpectedScan:
    sums = summed(templates, blocks)
    return ExpectedScan(sums.nominal, sums.variations, events, math.radians(fit.true_degrees))


def fit_tables(channels: ChannelTemplates, fit: Fit) -> tuple[list[Row], list[Row]]:
    """The expected interval of each channel with its fraction of `fit.events`, and the scans."""
    intervals: list[Row] = []
    scans: list[Row] = []
    for name, members in channels.groups().items():
        covered = channels.covered(members)
        events = fit.events * channels.fraction(covered or members, of=list(channels.rates))
        row: Row = {"channel": name, "events": events}
        templates = channels.joined(covered)
        if not covered or not precision(templates[NOMINAL]):
            intervals.append(row | {"status": TOO_FEW})
            continue
        intervals.append(row | _interval(templates, events, fit))
        scan = _scan(templates, events, fit)
        for step in _SCAN_DEGREES:
            degrees = fit.true_degrees + float(step)
            scans.append({"channel": name, "phi_degrees": degrees, "deviance": scan.deviance(math.radians(degrees))})
    return intervals, scans


def _interval(templates: Variations, events: float, fit: Fit) -> Row:
    """A template's noise looks like sensitivity to data that are drawn from that same template, and is taken out."""
    bare = {NOMINAL: templates[NOMINAL]}
    statistical = jackknife(lambda blocks: _scan(bare, events, fit, blocks).half_width(), debias=True)
    down = jackknife(lambda blocks: _scan(templates, events, fit, blocks).distance(-1))
    up = jackknife(lambda blocks: _scan(templates, events, fit, blocks).distance(1))
    against_odd = jackknife(
        lambda blocks: _scan(templates, events, fit, blocks).significance_against_odd(), debias=True
    )
    # One correction for all three widths, so that its own noise cannot make a nuisance parameter narrow the interval.
    correction = statistical.value / _scan(bare, events, fit).half_width()
    closes = all(math.isfinite(number) for number in (down.value, up.value, correction))
    return {
        **value_and_error("down_degrees", down, scale=DEGREES_PER_RADIAN * correction),
        **value_and_error("up_degrees", up, scale=DEGREES_PER_RADIAN * correction),
        **value_and_error("statistical_degrees", statistical, scale=DEGREES_PER_RADIAN),
        **value_and_error("significance_against_odd", against_odd),
        "status": "ok" if closes else OPEN_INTERVAL,
    }


def toy_rows(channels: ChannelTemplates, fit: Fit, toys: int, seed: int) -> list[Row]:
    """All channels together, fitted with the nominal templates and no nuisance parameters."""
    covered = channels.covered(list(channels.rates))
    if not covered:
        return [{"data": NOMINAL, "status": TOO_FEW}]
    templates = channels.joined(covered)
    rows = []
    for name, source in templates.items():
        for degrees in TOY_DEGREES:
            phi = math.radians(degrees)
            rng = np.random.default_rng(derive_seed(seed, "toys", name, degrees))
            result = run_toys(templates[NOMINAL], source, phi, fit.events, toys, rng)
            row: Row = {"data": name, "true_degrees": degrees}
            row |= value_and_error("bias_degrees", result.bias, scale=DEGREES_PER_RADIAN)
            row |= value_and_error("spread_degrees", result.spread, scale=DEGREES_PER_RADIAN)
            row |= value_and_error("coverage", result.coverage)
            if name != NOMINAL:
                shift = systematic_shift(templates[NOMINAL], source, phi)
                row |= value_and_error("shift_degrees", shift, scale=DEGREES_PER_RADIAN)
            rows.append(row | {"status": "ok"})
    return rows
