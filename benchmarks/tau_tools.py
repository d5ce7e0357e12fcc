"""Timing for the tau benchmarks. It measures nothing by itself."""

import os
import subprocess
import sys
import time


def rate(work, count):
    """Items a second, after one small call that loads the compiled code."""
    work(2)
    start = time.perf_counter()
    work(count)
    return count / (time.perf_counter() - start)


def command_cost(*arguments):
    """The seconds that a yukawalab command takes, and the memory of its largest process in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "yukawalab", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"yukawalab {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6
