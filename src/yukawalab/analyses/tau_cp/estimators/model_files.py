"""What a model file says about itself. Networks keep it beside their weights; other models are only this."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.config.tau import Inputs, Measurement, PionDetector, PionLevel, TauStudy
from yukawalab.detector.pions import resolutions
from yukawalab.events.shards import Columns
from yukawalab.learning.networks import read_notes
from yukawalab.tau.measured import MeasuredPairs, Resolutions


@dataclass(frozen=True)
class Assumptions:
    """What a model takes for granted about the events that it is given."""

    channel: str
    inputs: Inputs
    detector: PionLevel
    card: PionDetector
    higgs_mass: float
    current: str

    @classmethod
    def of(cls, study: TauStudy, channel: str, measurement: Measurement) -> "Assumptions":
        higgs_mass = study.production.higgs_mass
        return cls(channel, measurement.inputs, measurement.detector, study.detector, higgs_mass, study.current)

    def measured(self, events: Columns) -> tuple[MeasuredPairs, Resolutions]:
        pairs = table.measured_pairs(events, self.channel, self.inputs)
        return pairs, table.own_resolutions(events, pairs, resolutions(pairs, self.card, self.detector))

    def notes(self) -> dict[str, Any]:
        return vars(self) | {"card": self.card.model_dump()}

    @classmethod
    def from_notes(cls, notes: dict[str, Any]) -> "Assumptions":
        card = PionDetector.model_validate(notes["card"])
        return cls(
            notes["channel"], Inputs(notes["inputs"]), notes["detector"], card, notes["higgs_mass"], notes["current"]
        )


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def model_notes(path: Path) -> dict[str, Any]:
    """Every model has `method`, `channel` and `inputs`."""
    return dict(read_json(path)) if path.suffix == ".json" else read_notes(path)
