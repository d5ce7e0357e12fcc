"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

import yukawalab
from yukawalab.analyses.couplings.files.dataset import Dataset
from yukawalab.analyses.couplings.fit.yields import Yields
from yukawalab.analyses.couplings.plan import Plan
from yukawalab.analyses.couplings.sampling import Sampling
from yukawalab.config.load import load_study
from yukawalab.events.variables import names_of
from yukawalab.workflow.task import replace_tasks

RUNS = Path("runs")
# A process inherits the peak memory of its parent, so a small one in between reports that of the command.
METER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def seconds(function, *arguments, **keywords):
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


def processor_seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def python(*arguments, status=0):
    """Seconds and peak megabytes of a fresh interpreter."""
    start = time.perf_counter()
    report = subprocess.check_output([sys.executable, "-S", "-c", METER, sys.executable, *map(str, arguments)]).split()
    if int(report[0]) != status:
        raise RuntimeError(f"{arguments} ended with status {int(report[0])}")
    return time.perf_counter() - start, float(report[1])


def keep_to_one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    threadpool_limits(1)


def finished_run(study, scale):
    directory = RUNS / f"{study}-{scale}"
    if not (directory / "results.json").exists():
        yukawalab.run(study, directory, scale=scale)
    return directory


def in_directory(files, directory):
    """The same object, with the path in a finished run for each file of a plan."""
    return replace_tasks(files, lambda task: directory / task.output)


def plan_of(directory):
    """The tasks of a finished dijet run."""
    study = load_study(directory / "study.toml")
    return Plan(study, Sampling(study).learnt_shares(lambda file: in_directory(file, directory)))


def yields_of(directory):
    """The scored events of a finished dijet run, and the plan that names their files."""
    plan = plan_of(directory)
    variables = in_directory(plan.variable_files, directory)
    scores = {method: directory / task.output for method, task in plan.scores.items()}
    return Yields(plan.study, Dataset(variables, names_of(plan.channel.baseline)), scores), plan
