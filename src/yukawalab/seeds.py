"""Independent seeds for the random steps of a run."""

import hashlib
import json


def derive_seed(seed: int, *labels: str | int) -> int:
    """A 63-bit seed fixed by the run's seed and by what it is for, as in `derive_seed(1, "ww", shard)`."""
    digest = hashlib.sha256(json.dumps([seed, *labels]).encode()).digest()
    return int.from_bytes(digest[:8]) >> 1
