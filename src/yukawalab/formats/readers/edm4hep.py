"""EDM4hep files of a generator or of the FCC's fast simulation, in the layouts before and after version 0.99."""

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.events.record import Record, batch_rows
from yukawalab.events.schema import Kind, Particles, event_of_each
from yukawalab.formats.readers.root_tree import Slice, TreeFile, measured_particles
from yukawalab.kinematics.momenta import magnitude

RECONSTRUCTED = "ReconstructedParticles"
GENERATED = ("Particle", "MCParticles", "MCParticle")  # as Delphes, Key4hep and LCIO name the generator's record
MM_PER_NANOSECOND = 299.792458
COVARIANCES = ("[21]", ".values[21]", "[15]")  # each starts with the variance of D0
LEPTON_MASSES = {
    Kind.ELECTRON: 0.000511,
    Kind.MUON: 0.10566,
}  # the old layout tells tracks apart only by mass


class Edm4hepFile(TreeFile):
    format = "EDM4hep"
    tree = "events"
    measured_branch = f"{RECONSTRUCTED}.energy"

    def _weights(self, part: Slice) -> Floats:
        if "EventHeader.weight" not in part:
            return np.ones(part.events)
        weights = part["EventHeader.weight"].astype(float)
        return weights if weights.any() else np.ones(part.events)  # a writer that sets none leaves zeros

    def _record(self, part: Slice) -> Record | None:
        name = next((name for name in GENERATED if f"{name}.PDG" in part), None)
        if name is None:
            return None
        offsets = part.offsets(f"{name}.PDG")
        has_parent, parent = _first_link(part, name, "parents", f"{name}#0.index", f"_{name}_parents.index")
        momentum = [part[f"{name}.momentum.{axis}"].astype(float) for axis in "xyz"]
        energy = np.hypot(np.linalg.norm(momentum, axis=0), part[f"{name}.mass"])
        # Only our own detector needs the time.
        time = part[f"{name}.time"] * MM_PER_NANOSECOND if self.level == "generator" else np.zeros(len(energy))
        return Record(
            offsets,
            part[f"{name}.PDG"],
            part[f"{name}.generatorStatus"],
            batch_rows(np.where(has_parent, parent, -1), offsets),
            [energy, *momentum],
            [time, *(part[f"{name}.vertex.{axis}"] for axis in "xyz")],
        )

    def _measured(self, part: Slice, details: bool) -> tuple[Particles, Floats]:
        offsets = part.offsets(f"{RECONSTRUCTED}.energy")
        fields = ("energy", "momentum.x", "momentum.y", "momentum.z")
        momenta = np.stack([part[f"{RECONSTRUCTED}.{field}"] for field in fields], axis=1)
        charge, mass = np.rint(part[f"{RECONSTRUCTED}.charge"]), part[f"{RECONSTRUCTED}.mass"]
        # Some writers give tracks no energy.
        lacks_energy = (momenta[:, 0] >= 0) & (momenta[:, 0] < 0.999 * magnitude(momenta))
        momenta[:, 0] = np.where(lacks_energy, np.hypot(magnitude(momenta), mass), momenta[:, 0])
        is_photon = part[part.first_of(f"{RECONSTRUCTED}.PDG", f"{RECONSTRUCTED}.type")] == 22
        kind = np.select(
            [
                (charge == 0) & is_photon,
                charge == 0,
                *(np.abs(mass - m) < 0.005 for m in LEPTON_MASSES.values()),
            ],
            [Kind.PHOTON, Kind.NEUTRAL_HADRON, *LEPTON_MASSES],
            Kind.CHARGED_HADRON,
        )
        impact, readings = np.zeros((len(kind), 3)), np.full((len(kind), 3), np.nan)
        if details and "EFlowTrack.trackStates_begin" in part:
            old, new = f"{RECONSTRUCTED}#1.index", f"_{RECONSTRUCTED}_tracks.index"
            has_track, track = _first_link(part, RECONSTRUCTED, "tracks", old, new)
            event, track = event_of_each(offsets)[has_track], track[has_track]
            states = part.first_of("EFlowTrack_1.D0", "_EFlowTrack_trackStates.D0").removesuffix(".D0")
            row = part.offsets("EFlowTrack.type")[event] + track
            state = part.offsets(f"{states}.D0")[event] + part["EFlowTrack.trackStates_begin"][row]
            covariance = part[part.first_of(*(f"{states}.covMatrix{layout}" for layout in COVARIANCES))]
            # EDM4hep's D0 points along (−sin φ, cos φ).
            columns = [-part[f"{states}.D0"], part[f"{states}.Z0"], np.sqrt(covariance[:, 0])]
            impact[has_track] = np.stack(columns, axis=1)[state]
            ionisation = part.first_of("EFlowTrack_2.value", "EFlowTrack_dNdx.dQdx.value")
            if ionisation in part and len(part[ionisation]) == len(part["EFlowTrack.type"]):
                readings[has_track, 0] = part[ionisation][row]
        return measured_particles(offsets, kind, charge, momenta, impact), readings


def _first_link(part: Slice, collection: str, relation: str, *index_names: str) -> tuple[Mask, Ints]:
    """Whether each object has the relation, and the index within its event of the first one related."""
    begin, end = (part[f"{collection}.{relation}_{edge}"].astype(int) for edge in ("begin", "end"))
    name, event = part.first_of(*index_names), event_of_each(part.offsets(f"{collection}.{relation}_begin"))
    return end > begin, np.append(part[name], -1)[np.where(end > begin, part.offsets(name)[event] + begin, -1)]
