"""A pyhf workspace as a Combine datacard, with its templates in a ROOT file."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import boost_histogram
import numpy as np
import uproot
from numpy.typing import ArrayLike

from yukawalab.errors import InputError

SHAPES = "shapes.root"
PLACEHOLDER, PLACEHOLDER_EVENTS = "no_background", 1e-9  # in each bin


def write_datacard(folder: Path, workspace: Mapping[str, Any], header: Sequence[str]) -> None:
    """Writes datacard.txt and shapes.root. A sample with a `normfactor` is a signal, scaled by that parameter.

    `header` lines become comments. Without them, the card starts with the command that builds the model.
    """
    channels = {channel["name"]: _filled_samples(channel["samples"]) for channel in workspace["channels"]}
    columns = [(channel, sample) for channel, samples in channels.items() for sample in samples]
    strengths = {s["name"]: m["name"] for _, s in columns for m in s["modifiers"] if m["type"] == "normfactor"}
    others = list(dict.fromkeys(sample["name"] for _, sample in columns if sample["name"] not in strengths))
    numbers = {name: -place for place, name in enumerate(strengths)} | {
        name: place + 1 for place, name in enumerate(others)
    }
    for name in (*channels, *numbers, *(m["name"] for _, s in columns for m in s["modifiers"])):
        if not re.fullmatch(r"[\w+-]+", name, re.ASCII):
            raise InputError(f"the workspace has the name {name!r}, which a datacard cannot hold")

    nuisances: dict[tuple[str, str], list[str]] = {}
    with_statistics = set()
    with uproot.recreate(folder / SHAPES) as file:
        for observation in workspace["observations"]:
            file[f"{observation['name']}/data_obs"] = _histogram(observation["data"], observation["data"])
        for place, (channel, sample) in enumerate(columns):
            stem, variance = f"{channel}/{sample['name']}", np.zeros(len(sample["data"]))
            for modifier in sample["modifiers"]:
                name, data = modifier["name"], modifier["data"]
                if modifier["type"] == "staterror":
                    variance = np.square(data)
                    with_statistics.add(channel)
                elif modifier["type"] == "normsys":
                    nuisances.setdefault((name, "lnN"), ["-"] * len(columns))[place] = (
                        f"{data['lo']:.6g}/{data['hi']:.6g}"
                    )
                elif modifier["type"] == "histosys":
                    nuisances.setdefault((name, "shape"), ["-"] * len(columns))[place] = "1"
                    for suffix, key in (("Up", "hi_data"), ("Down", "lo_data")):
                        file[f"{stem}_{name}{suffix}"] = _histogram(data[key], np.zeros(len(variance)))
            file[stem] = _histogram(sample["data"], variance)

    maps = " ".join(f"--PO 'map=.*/{sample}:{name}[1,-1000,1000]'" for sample, name in strengths.items())
    command = f"text2workspace.py datacard.txt -P HiggsAnalysis.CombinedLimit.PhysicsModel:multiSignalModel {maps}"
    rows = [
        *(["#", line] for line in header or [command]),
        ["imax *\njmax *\nkmax *"],
        ["shapes * *", SHAPES, "$CHANNEL/$PROCESS $CHANNEL/$PROCESS_$SYSTEMATIC"],
        ["bin", *channels],
        ["observation", *["-1"] * len(channels)],
        ["bin", *(channel for channel, _ in columns)],
        ["process", *(sample["name"] for _, sample in columns)],
        ["process", *(str(numbers[sample["name"]]) for _, sample in columns)],
        ["rate", *["-1"] * len(columns)],
        *([*key, *entries] for key, entries in nuisances.items()),
        *([channel, "autoMCStats 0 1"] for channel in sorted(with_statistics)),
    ]
    (folder / "datacard.txt").write_text("".join(" ".join(row) + "\n" for row in rows), encoding="utf-8")


def _filled_samples(samples: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Those that have events. Combine refuses a channel with no background, so such a one gets a negligible one."""
    filled = [sample for sample in samples if sum(sample["data"]) > 0]
    if all(any(modifier["type"] == "normfactor" for modifier in sample["modifiers"]) for sample in filled):
        filled.append({"name": PLACEHOLDER, "data": [PLACEHOLDER_EVENTS] * len(samples[0]["data"]), "modifiers": []})
    return filled


def _histogram(values: ArrayLike, variances: ArrayLike) -> Any:
    contents = np.stack([values, variances], axis=1).astype(float)
    axis = boost_histogram.axis.Regular(len(contents), 0, len(contents))
    histogram = boost_histogram.Histogram(axis, storage=boost_histogram.storage.Weight())
    histogram[...] = contents
    return histogram
