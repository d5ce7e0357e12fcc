"""What a model takes for granted about the events that it is given. Its file keeps this."""

from dataclasses import dataclass
from typing import Any, Self

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.config.tau import InputSet, Measurement, PionDetector, PionLevel, TauStudy
from yukawalab.detector.pions import resolutions
from yukawalab.events.shards import Columns
from yukawalab.tau.measured import MeasuredPairs, Resolutions


@dataclass(frozen=True)
class Assumptions:
    channel: str
    inputs: InputSet
    detector: PionLevel
    card: PionDetector
    higgs_mass: float
    current: str

    @classmethod
    def of(cls, study: TauStudy, channel: str, measurement: Measurement) -> Self:
        higgs_mass = study.production.higgs_mass
        return cls(channel, measurement.inputs, measurement.detector, study.detector, higgs_mass, study.current)

    def measured(self, events: Columns) -> tuple[MeasuredPairs, Resolutions]:
        pairs = table.measured_pairs(events, self.channel, self.inputs)
        return pairs, table.own_resolutions(events, pairs, resolutions(pairs, self.card, self.detector))

    def notes(self) -> dict[str, Any]:
        return vars(self) | {"card": self.card.model_dump()}

    @classmethod
    def from_notes(cls, notes: dict[str, Any]) -> Self:
        return cls(
            channel=notes["channel"],
            inputs=InputSet(notes["inputs"]),
            detector=notes["detector"],
            card=PionDetector.model_validate(notes["card"]),
            higgs_mass=notes["higgs_mass"],
            current=notes["current"],
        )
