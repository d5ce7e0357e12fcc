"""The jet flavours that the tagger tells apart."""

import numpy as np

from yukawalab.arrays import Ints

FLAVOUR_CODES = {"b": (5,), "c": (4,), "s": (3,), "light": (1, 2), "gluon": (21,), "tau": (15,)}  # PDG
FLAVOURS = tuple(FLAVOUR_CODES)


def flavour_indices(pdg: Ints) -> Ints:
    """The index of each code in `FLAVOURS`, or −1."""
    return np.select([np.isin(pdg, codes) for codes in FLAVOUR_CODES.values()], range(len(FLAVOURS)), -1)


def tag_name(flavour: str, jet: int | None = None) -> str:
    """The column with the log-probability that a jet, or else both jets, have this flavour."""
    return f"tag_{flavour}" if jet is None else f"tag_{flavour}_{jet + 1}"
