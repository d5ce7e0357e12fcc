"""A sample's cross section and sum of weights, from its shards and the study."""

from collections.abc import Sequence
from pathlib import Path

import awkward as ak
import numpy as np

from yukawalab.arrays import Floats
from yukawalab.errors import InputError
from yukawalab.events.shards import Normalisation, count_rows, read_normalisation
from yukawalab.samples.sample import Sample

LARGEST_RATIO = 1.5  # of two estimates of one cross section; a small file's is rough
ROUNDING = 1e-3  # of a sum of weights as people type it


class SampleTotals:
    """An event stands for cross_section_fb × its weight / sum_weights."""

    def __init__(self, sample: Sample, paths: Sequence[Path]) -> None:
        shards = [read_normalisation(path) for path in paths]
        if sample.from_files:
            _check_weights(sample, shards)
            _check_cross_section(sample, shards)
        self.stored = sum(count_rows(path) for path in paths)
        self.generated = sum(shard.generated for shard in shards)
        self.sum_weights = sample.sum_weights or sum(shard.sum_weights for shard in shards)

        given = _given_cross_section(sample, self.sum_weights)
        if given is not None:
            self.cross_section_fb = sample.branching_ratio * given
            self.cross_section_error_fb = 0.0
            return
        # Each shard estimates the same cross section, and counts by its number of events.
        mean = sum(shard.cross_section_fb * shard.generated for shard in shards) / self.generated
        errors = [shard.cross_section_error_fb * shard.generated for shard in shards]
        self.cross_section_fb = sample.branching_ratio * mean
        error = sum(errors) if shards[0].has_common_error else float(np.hypot.reduce(errors))
        self.cross_section_error_fb = sample.branching_ratio * error / self.generated


def _given_cross_section(sample: Sample, sum_weights: float) -> float | None:
    """In fb, if the study states it, or says that the weights add up to it."""
    if sample.cross_section_fb is not None:
        return sample.cross_section_fb
    if sample.fb_per_weight is not None:
        return sample.fb_per_weight * sum_weights
    return None


def check_sum_before_skim(key: str, before_skim: float, in_files: float) -> None:
    if before_skim < (1 - ROUNDING) * in_files:
        raise InputError(
            f"{key}: {before_skim:g} is less than the {in_files:g} that the files' own weights add up to; "
            "give the sum before the skim over all the files, or remove the key"
        )


def _check_weights(sample: Sample, shards: Sequence[Normalisation]) -> None:
    key = f"processes.{sample.process}"
    total = sum(shard.sum_weights for shard in shards)
    if total <= 0:
        raise InputError(
            f"{key}: the weights of its files add up to {total:g}, which is not positive; "
            "check which column holds the weights, or give more events"
        )
    if sample.sum_weights is not None:
        check_sum_before_skim(f"{key}.sum_weights", sample.sum_weights, total)


def _check_cross_section(sample: Sample, shards: Sequence[Normalisation]) -> None:
    """There is a cross section, and nothing contradicts it."""
    key = f"processes.{sample.process}"
    stated = [shard.cross_section_fb for shard in shards]
    every_file_states_one = min(stated) > 0
    if sample.fb_per_weight is not None:
        from_weights = sample.fb_per_weight * sum(shard.sum_weights for shard in shards)
        if every_file_states_one and from_weights > LARGEST_RATIO * sum(set(stated)):
            raise InputError(
                f"{key}.weights: they add up to {from_weights:.4g} fb, and the files give "
                f"{stated[0]:.4g} fb; remove the key"
            )
        return
    if sample.cross_section_fb is not None:
        return
    if not every_file_states_one:
        raise InputError(
            f"{key}: its files give no usable cross section; set {key}.cross_section_fb, or "
            f'{key}.weights = "fb" or "pb" if the weights add up to it'
        )
    if max(stated) > LARGEST_RATIO * min(stated):
        raise InputError(
            f"{key}: its files give cross sections from {min(stated):.4g} to {max(stated):.4g} fb; "
            f"make a process of each kind, or set {key}.cross_section_fb"
        )


class Tally:
    """Counts a file's events and their weights as they pass."""

    def __init__(self) -> None:
        self.events = 0
        self.sum_weights = 0.0

    def add(self, weights: Floats) -> None:
        self.events += len(weights)
        self.sum_weights += float(ak.sum(weights))

    def normalisation(self, energy_gev: float, cross_section_fb: float | None) -> Normalisation:
        """A cross section that the file does not give is stored as 0."""
        return Normalisation(
            energy_gev=energy_gev,
            cross_section_fb=cross_section_fb or 0.0,
            cross_section_error_fb=0.0,
            sum_weights=self.sum_weights,
            generated=self.events,
        )
