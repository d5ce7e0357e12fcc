"""The AUCs that arXiv:1706.07983 prints. They appear only beside ours, labelled as the paper's."""

FEATURE_SETS = ("phi+4vec+y+m", "phi+4vec+y", "phi+4vec+m", "4vec", "phi+4vec", "phi+y+m", "phi+y")
ORACLE_AUC = 0.782

_TABLE_1 = {
    ("a1-rho", "exact"): (0.6035, 0.5965, 0.6037, 0.5971, 0.5971, 0.5927, 0.5819),
    ("a1-rho", "smeared"): (0.5923, 0.5889, 0.5933, 0.5892, 0.5893, 0.5847, 0.5746),
    ("a1-a1", "exact"): (0.5669, 0.5596, 0.5677, 0.5654, 0.5623, 0.5469, 0.5369),
    ("a1-a1", "smeared"): (0.5657, 0.5599, 0.5661, 0.5641, 0.5615, 0.5466, 0.5374),
}
_TABLE_2 = {
    ("a1-rho", "std"): (0.604, 0.597, 0.604, 0.597, 0.597, 0.593, 0.582),
    ("a1-rho", "rchl"): (0.604, 0.596, 0.604, 0.596, 0.596, 0.593, 0.579),
    ("a1-rho", "alt"): (0.603, 0.596, 0.604, 0.596, 0.596, 0.593, 0.580),
    ("a1-rho", "bbr"): (0.603, 0.597, 0.604, 0.595, 0.595, 0.593, 0.578),
    ("a1-a1", "std"): (0.567, 0.560, 0.568, 0.562, 0.562, 0.547, 0.537),
    ("a1-a1", "rchl"): (0.563, 0.555, 0.564, 0.557, 0.557, 0.546, 0.534),
    ("a1-a1", "alt"): (0.564, 0.557, 0.566, 0.559, 0.559, 0.547, 0.535),
    ("a1-a1", "bbr"): (0.564, 0.556, 0.566, 0.559, 0.559, 0.545, 0.533),
}


def published_auc(channel: str, feature_set: str, column: str) -> float | None:
    """`column` is a detector for Table 1, or a current for Table 2."""
    values = (_TABLE_1 | _TABLE_2).get((channel, column))
    return values[FEATURE_SETS.index(feature_set)] if values else None
