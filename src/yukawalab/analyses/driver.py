"""Taking a study through its stages."""

from typing import Any

from yukawalab.analyses.analysis import HasTables, Stages
from yukawalab.config.base import Study
from yukawalab.report.content import Tables
from yukawalab.report.write import write_report
from yukawalab.workflow.directory import RESULTS_FILE
from yukawalab.workflow.results import describe_run, write_results
from yukawalab.workflow.run import Run


def run_stages[Simulated, Trained, Fitted: HasTables](
    study: Study[Any], stages: Stages[Simulated, Trained, Fitted], run: Run
) -> Tables:
    """As far as `--until` allows. Returns the tables as stored, or none if the run stops before its fit."""
    simulated = stages.simulate(run)
    if not run.includes("train"):
        return {}
    trained = stages.train(run, simulated)
    if not run.includes("fit"):
        return {}
    fitted = stages.fit(run, trained)
    provenance = describe_run(study, run.input_files)
    with run.publishing(RESULTS_FILE) as path:
        tables = write_results(path, provenance, fitted.tables)
    if run.includes("report"):
        write_report(fitted.tables, stages.report(fitted), provenance, run.publishing)
    return tables
