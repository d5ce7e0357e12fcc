"""Timing for the tau benchmarks. It measures nothing by itself."""

from benchmarks import timing


def rate(work, count):
    """Items a second, after one small call that loads the compiled code."""
    work(2)
    return count / timing.seconds(work, count)


def command_cost(*arguments):
    """The seconds that a yukawalab command takes, and the memory of its largest process in GB."""
    seconds, megabytes = timing.python("-m", "yukawalab", *arguments)
    return seconds, megabytes * 2**20 / 1e9
