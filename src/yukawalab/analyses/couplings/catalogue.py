"""The channel and the methods that a study names, as objects."""

from collections.abc import Callable
from pkgutil import resolve_name

from yukawalab.analyses.couplings.channels.channel import Channel
from yukawalab.analyses.couplings.methods.method import Method
from yukawalab.config.dijet import DijetStudy
from yukawalab.config.dijet_catalogue import CHANNELS, METHODS
from yukawalab.events.variables import Variable


def channel_named(name: str) -> Channel:
    make: Callable[[], Channel] = resolve_name(CHANNELS[name])
    return make()


def channel_of(study: DijetStudy) -> Channel:
    return channel_named(study.channel)


def methods_of(study: DijetStudy) -> list[Method]:
    channel = channel_of(study)
    return [resolve_name(METHODS[name])(name, study, channel) for name in study.methods]


def needed_variables(study: DijetStudy) -> list[Variable]:
    """The measured variables that the study's tables and methods read, each once."""
    needed = list(channel_of(study).baseline)
    for method in methods_of(study):
        needed += method.variables
    return list(dict.fromkeys(needed))
