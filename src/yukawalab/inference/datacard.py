"""A pyhf workspace as a Combine datacard, with its templates in a ROOT file."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import hist
import numpy as np
import uproot
from numpy.typing import ArrayLike

from yukawalab.errors import InputError
from yukawalab.inference.templates import Function

SHAPES = "shapes.root"
PLACEHOLDER = "no_background"
PLACEHOLDER_EVENTS = 1e-9  # in each bin

Line = list[str]  # its words


class CardColumn(NamedTuple):
    """One sample in one channel."""

    channel: str
    name: str
    counts: Sequence[float]
    modifiers: Sequence[Mapping[str, Any]]

    def data_of(self, kind: str) -> dict[str, Any]:
        """Of the modifiers of one of pyhf's types, by name."""
        return {modifier["name"]: modifier["data"] for modifier in self.modifiers if modifier["type"] == kind}


def write_datacard(
    folder: Path, workspace: Mapping[str, Any], header: Sequence[str], functions: Sequence[Function] = ()
) -> None:
    """Writes datacard.txt and shapes.root. A sample with a `normfactor` is a signal, scaled by that parameter.

    `header` lines become comments. Without them, the card starts with the command that builds the model.
    `functions` are the factors that follow from parameters, which a card can say and a workspace cannot.
    """
    columns = [column for channel in workspace["channels"] for column in _columns(channel)]
    _check_names(columns)
    _write_shapes(folder / SHAPES, workspace["observations"], columns)

    channels = [channel["name"] for channel in workspace["channels"]]
    numbers = _process_numbers(columns)
    with_statistics = {column.channel for column in columns if column.data_of("staterror")}
    lines = [
        *(["#", comment] for comment in header or [_model_command(columns)]),
        ["imax *\njmax *\nkmax *"],
        ["shapes * *", SHAPES, "$CHANNEL/$PROCESS $CHANNEL/$PROCESS_$SYSTEMATIC"],
        ["bin", *channels],
        ["observation", *["-1"] * len(channels)],
        ["bin", *(column.channel for column in columns)],
        ["process", *(column.name for column in columns)],
        ["process", *(str(numbers[column.name]) for column in columns)],
        ["rate", *["-1"] * len(columns)],
        *_nuisance_lines(columns),
        *([channel, "autoMCStats 0 1"] for channel in sorted(with_statistics)),
        *_function_lines(functions, columns),
    ]
    (folder / "datacard.txt").write_text("".join(" ".join(line) + "\n" for line in lines), encoding="utf-8")


def _columns(channel: Mapping[str, Any]) -> list[CardColumn]:
    """The samples that have events. Combine refuses a channel with no background, so that gets a negligible one."""
    columns = [
        CardColumn(channel["name"], each["name"], each["data"], each["modifiers"]) for each in channel["samples"]
    ]
    filled = [column for column in columns if sum(column.counts) > 0]
    if all(column.data_of("normfactor") for column in filled):
        filled.append(CardColumn(channel["name"], PLACEHOLDER, [PLACEHOLDER_EVENTS] * len(columns[0].counts), []))
    return filled


def _check_names(columns: Sequence[CardColumn]) -> None:
    for column in columns:
        for name in (column.channel, column.name, *(modifier["name"] for modifier in column.modifiers)):
            if not re.fullmatch(r"[\w+-]+", name, re.ASCII):
                raise InputError(
                    f"The workspace has the name {name!r}, which a datacard cannot hold. "
                    "Use only ASCII letters, digits, '_', '+' and '-'."
                )


def _process_numbers(columns: Sequence[CardColumn]) -> dict[str, int]:
    """Combine counts signals down from 0, and backgrounds up from 1."""
    signals = dict.fromkeys(column.name for column in columns if column.data_of("normfactor"))
    backgrounds = dict.fromkeys(column.name for column in columns if column.name not in signals)
    numbers = {name: -index for index, name in enumerate(signals)}
    return numbers | {name: index for index, name in enumerate(backgrounds, start=1)}


def _model_command(columns: Sequence[CardColumn]) -> str:
    strengths = {column.name: strength for column in columns for strength in column.data_of("normfactor")}
    maps = " ".join(f"--PO 'map=.*/{sample}:{strength}[1,-1000,1000]'" for sample, strength in strengths.items())
    return f"text2workspace.py datacard.txt -P HiggsAnalysis.CombinedLimit.PhysicsModel:multiSignalModel {maps}"


def _nuisance_lines(columns: Sequence[CardColumn]) -> list[Line]:
    entries: dict[tuple[str, str], dict[int, str]] = {}  # by the nuisance's name and kind, and then by column
    for index, column in enumerate(columns):
        for name, factors in column.data_of("normsys").items():
            entries.setdefault((name, "lnN"), {})[index] = f"{factors['lo']:.6g}/{factors['hi']:.6g}"
        for name in column.data_of("histosys"):
            entries.setdefault((name, "shape"), {})[index] = "1"
    lines = []
    for (name, kind), by_column in entries.items():
        lines.append([name, kind, *(by_column.get(index, "-") for index in range(len(columns)))])
    return lines


def _function_lines(functions: Sequence[Function], columns: Sequence[CardColumn]) -> list[Line]:
    lines = []
    for parameter in dict.fromkeys(parameter for function in functions for parameter in function.parameters):
        low, high = parameter.bounds
        lines.append([parameter.name, "extArg", f"{parameter.nominal:.6g}", f"[{low:.6g},{high:.6g}]"])
    for function in functions:
        assert function.formula is not None
        names = [parameter.name for parameter in function.parameters]
        formula = function.formula.format(*(f"@{index}" for index in range(len(names))))
        samples = dict.fromkeys(column.name for column in columns if function.name in column.data_of("normfactor"))
        lines += [[function.name, "rateParam *", sample, f"({formula})", ",".join(names)] for sample in samples]
    return lines


def _write_shapes(path: Path, observations: Sequence[Mapping[str, Any]], columns: Sequence[CardColumn]) -> None:
    with uproot.recreate(path) as file:
        for observation in observations:
            file[f"{observation['name']}/data_obs"] = _histogram(observation["data"], observation["data"])
        for column in columns:
            stem = f"{column.channel}/{column.name}"
            exact = np.zeros(len(column.counts))
            for name, varied in column.data_of("histosys").items():
                file[f"{stem}_{name}Up"] = _histogram(varied["hi_data"], exact)
                file[f"{stem}_{name}Down"] = _histogram(varied["lo_data"], exact)
            errors = next(iter(column.data_of("staterror").values()), exact)
            file[stem] = _histogram(column.counts, np.square(errors))


def _histogram(values: ArrayLike, variances: ArrayLike) -> Any:
    contents = np.stack([values, variances], axis=1).astype(float)
    axis = hist.axis.Regular(len(contents), 0, len(contents))
    return hist.Hist(axis, storage=hist.storage.Weight(), data=contents)
