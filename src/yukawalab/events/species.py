"""What a PDG code says of a particle."""

from functools import cache

import numpy as np
import pyarrow as pa
from particle import PDGID

from yukawalab.arrays import Ints, Mask


def charges(pdg: Ints) -> Ints:
    """In units of e, and 0 for a code that names no particle."""
    # A dictionary encoding finds the few distinct codes without sorting.
    encoded = pa.array(pdg).dictionary_encode()
    table = np.array([_charge(code) for code in encoded.dictionary.to_pylist()], dtype=np.int8)
    return np.asarray(table[encoded.indices.to_numpy()])


def is_quark_or_gluon(pdg: Ints) -> Mask:
    species = np.abs(pdg)
    return np.asarray(((species >= 1) & (species <= 6)) | (species == 21))


@cache
def _charge(code: int) -> int:
    return round(PDGID(code).charge or 0)
