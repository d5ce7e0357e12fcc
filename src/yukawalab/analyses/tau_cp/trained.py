"""The models and results of a finished run, by the names that `apply` and `export` use."""

from pathlib import Path
from typing import NamedTuple

from yukawalab.config.tau import PionLevel, TauStudy
from yukawalab.errors import InputError
from yukawalab.workflow.results import read_results


class Name(NamedTuple):
    method: str
    inputs: str
    trained_on: PionLevel

    def __str__(self) -> str:
        return ":".join(self)


def trained_models(directory: Path) -> dict[Name, dict[str, Path]]:
    """The file of each model, by channel."""
    models: dict[Name, dict[str, Path]] = {}
    for row in read_results(directory)[1]["models"]:
        path = directory / str(row["file"])
        if not (path.resolve().is_relative_to(directory.resolve()) and path.is_file()):
            raise InputError(f"{directory} lacks the model {row['file']}: run the study again")
        name = Name(str(row["method"]), str(row["inputs"]), "exact" if row["trained_on"] == "exact" else "smeared")
        models.setdefault(name, {})[str(row["channel"])] = path
    return models


def chosen_models(study: TauStudy, directory: Path, wanted: str | None) -> tuple[PionLevel, dict[str, Path]]:
    """`wanted` is METHOD[:INPUTS[:PIONS]]. What it leaves open follows the study's main measurement."""
    models, main = trained_models(directory), study.main_measurement
    parts = tuple((wanted or ("best" if study.measurements else "paper-nn")).split(":"))
    matches = [name for name in models if name[: len(parts)] == parts]
    if not matches:
        raise InputError(f"--model: {wanted!r} starts none of {', '.join(sorted(map(str, models)))}")
    name = max(matches, key=lambda name: (name.trained_on == main.detector, name.inputs == main.inputs))
    return name.trained_on, models[name]
