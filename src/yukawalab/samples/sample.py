"""A sample: the events of one production, and perhaps of one Higgs decay, with what normalises them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    """What turns the weights of a sample's shards into cross sections."""

    process: str  # the production, by its key in the study
    is_signal: bool
    branching_ratio: float = 1.0  # of the decay that the generator was held to
    cross_section_fb: float | None = None  # in place of the generator's or the files'
    from_files: bool = False
    fb_per_weight: float | None = None  # if the weights hold the cross section
    sum_weights: float | None = None  # before a skim
    higgs_decay: str | None = None  # of every event, in place of the record's
