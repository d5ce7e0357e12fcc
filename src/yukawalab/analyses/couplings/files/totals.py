"""A sample's cross section and sum of weights, from its shards and the study."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from yukawalab.analyses.couplings.productions import Sample
from yukawalab.errors import InputError
from yukawalab.events.shards import Normalisation, count_rows, read_normalisation
from yukawalab.formats.table_checks import check_sum_before_skim

LARGEST_RATIO = 1.5  # of two estimates of one cross section; a small file's is rough


class SampleTotals:
    """An event stands for cross_section_fb × its weight / sum_weights."""

    def __init__(self, sample: Sample, paths: Sequence[Path]) -> None:
        shards = [read_normalisation(path) for path in paths]
        self.stored = sum(count_rows(path) for path in paths)
        self.generated = sum(shard.generated for shard in shards)
        if sample.from_files:
            _check_files(sample, shards)
        self.sum_weights = sample.sum_weights or sum(shard.sum_weights for shard in shards)
        given = sample.cross_section_fb or (sample.fb_per_weight or 0) * self.sum_weights
        estimate = sum(shard.cross_section_fb * shard.generated for shard in shards) / self.generated
        error = float(np.hypot.reduce([shard.cross_section_error_fb * shard.generated for shard in shards]))
        self.cross_section_fb = sample.branching_ratio * (given or estimate)
        self.cross_section_error_fb = 0.0 if given else sample.branching_ratio * error / self.generated


def _check_files(sample: Sample, shards: Sequence[Normalisation]) -> None:
    key, total = f"processes.{sample.process}", sum(shard.sum_weights for shard in shards)
    stated = [shard.cross_section_fb for shard in shards]
    if total <= 0:
        raise InputError(f"{key}: the weights of its files add up to {total:g}, which is not positive")
    if sample.sum_weights:
        check_sum_before_skim(f"{key}.sum_weights", sample.sum_weights, total)
    if sample.fb_per_weight:
        if min(stated) > 0 and total * sample.fb_per_weight > LARGEST_RATIO * sum(set(stated)):
            raise InputError(
                f"{key}.weights: they add up to {total * sample.fb_per_weight:.4g} fb, and the files give "
                f"{stated[0]:.4g} fb; remove the key"
            )
    elif sample.cross_section_fb is None and min(stated) == 0:
        raise InputError(
            f"{key}: its files give no usable cross section; set {key}.cross_section_fb, or "
            f'{key}.weights = "fb" or "pb" if the weights add up to it'
        )
    elif sample.cross_section_fb is None and max(stated) > LARGEST_RATIO * min(stated):
        raise InputError(
            f"{key}: its files give cross sections from {min(stated):.4g} to {max(stated):.4g} fb; "
            f"make a process of each kind, or set {key}.cross_section_fb"
        )
