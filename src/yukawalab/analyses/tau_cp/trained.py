"""The models of a finished run, by the names that `apply` and `export` use."""

from pathlib import Path

from yukawalab.analyses.tau_cp.estimators.estimation import StoredModel
from yukawalab.analyses.tau_cp.estimators.method import ModelName
from yukawalab.analyses.tau_cp.estimators.registry import default_method, method_named
from yukawalab.config.tau import TauStudy
from yukawalab.learning.stored import choose_model, model_path
from yukawalab.workflow.results import read_results

ByChannel = dict[str, StoredModel]


def trained_models(directory: Path) -> dict[ModelName, ByChannel]:
    _, tables = read_results(directory)
    models: dict[ModelName, ByChannel] = {}
    for row in tables["models"]:
        name = ModelName(str(row["method"]), str(row["inputs"]), "exact" if row["trained_on"] == "exact" else "smeared")
        model = StoredModel(method_named(name.method), model_path(directory, str(row["file"])))
        models.setdefault(name, {})[str(row["channel"])] = model
    return models


def chosen_models(study: TauStudy, directory: Path, wanted: str | None) -> tuple[ModelName, ByChannel]:
    """`wanted` is METHOD[:INPUTS[:PIONS]]. What it leaves open follows the study's main measurement."""
    models = trained_models(directory)
    main = study.main_measurement

    def preference(name: ModelName) -> tuple[bool, ...]:
        return name.method == default_method(study).name, name.trained_on == main.detector, name.inputs == main.inputs

    names = {str(name): name for name in sorted(models, key=preference, reverse=True)}
    name = names[choose_model(list(names), wanted, directory)]
    return name, models[name]
