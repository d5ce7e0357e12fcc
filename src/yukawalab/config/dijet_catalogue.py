"""The methods and channels that a dijet study can name, and the function that makes each one.

The functions are given by their addresses, so that a study file can be checked without loading any of them.
"""

_COUPLINGS = "yukawalab.analyses.couplings"

PRESELECTION = "best"  # the method that the flavour fit and the decorrelated selection build on
METHODS = {
    "cuts": f"{_COUPLINGS}.baseline.methods:cuts",
    "bdt": f"{_COUPLINGS}.baseline.methods:bdt",
    "fcnn": f"{_COUPLINGS}.baseline.methods:fcnn",
    "cnn": f"{_COUPLINGS}.baseline.methods:cnn",
    "cuts+bdt": f"{_COUPLINGS}.baseline.methods:bdt_after_cuts",
    "cuts+fcnn": f"{_COUPLINGS}.baseline.methods:fcnn_after_cuts",
    "cuts+cnn": f"{_COUPLINGS}.baseline.methods:cnn_after_cuts",
    "fcnn-4-layers": f"{_COUPLINGS}.baseline.methods:fcnn_with_four_layers",
    "cnn-4-colours": f"{_COUPLINGS}.baseline.methods:cnn_with_b_tags",
    "fcnn-recoil": f"{_COUPLINGS}.baseline.methods:fcnn_with_recoil_mass",
    "cnn-turned": f"{_COUPLINGS}.methods.turned_cnn:turned_cnn",
    PRESELECTION: f"{_COUPLINGS}.methods.preselection:preselection",
}

DEFAULT_CHANNEL = "nunu"
CHANNELS = {
    DEFAULT_CHANNEL: f"{_COUPLINGS}.channels.nunu.channel:nunu",
}
