"""How well a collider can measure the Higgs boson's couplings to fermions."""

from yukawalab.api import RunResult, apply, compare, export, features, generate, init, inspect, run, spin_weights
from yukawalab.errors import InputError, YukawalabError

__all__ = [
    "InputError",
    "RunResult",
    "YukawalabError",
    "apply",
    "compare",
    "export",
    "features",
    "generate",
    "init",
    "inspect",
    "run",
    "spin_weights",
]
