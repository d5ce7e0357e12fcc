"""Delphes ROOT files: the particle-flow branches, and the generator's record where there is one."""

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.events.record import Record, batch_rows
from yukawalab.events.schema import Kind, Particles, event_of_each
from yukawalab.formats.readers.base import plausible_cross_section
from yukawalab.formats.readers.root_tree import MM_PER_SECOND, Slice, TreeFile, measured_particles, track_kinds
from yukawalab.kinematics.constants import PION_MASS

PLACEHOLDER_PB = 1.0  # DelphesLHEF writes it when it finds no cross section


class DelphesFile(TreeFile):
    format = "Delphes"
    tree = "Delphes"
    measured_branch = "EFlowTrack.PT"

    def _weights(self, part: Slice) -> Floats:
        if "Event.CrossSection" in part:
            picobarns = float(part["Event.CrossSection"][-1])
            self.cross_section_fb = None if picobarns == PLACEHOLDER_PB else plausible_cross_section(picobarns)
        return part["Event.Weight"].astype(float) if "Event.Weight" in part else np.ones(part.events)

    def _record(self, part: Slice) -> Record | None:
        if "Particle.PID" not in part:
            return None
        offsets = part.offsets("Particle.PID")
        return Record(
            offsets,
            part["Particle.PID"],
            part["Particle.Status"],
            batch_rows(part["Particle.M1"], offsets),
            [part[f"Particle.{name}"].astype(float) for name in ("E", "Px", "Py", "Pz")],
            [part["Particle.T"] * MM_PER_SECOND, *(part[f"Particle.{name}"] for name in "XYZ")],
        )

    def _measured(self, part: Slice, details: bool) -> tuple[Particles, Floats]:
        charge = part["EFlowTrack.Charge"]
        # Older files have no masses.
        mass = part["EFlowTrack.Mass"] if "EFlowTrack.Mass" in part else PION_MASS  # noqa: SIM401 (not a dict)
        momenta = [_momenta(part, "EFlowTrack", "PT", mass)]
        momenta += [_momenta(part, branch, "ET", 0.0) for branch in ("EFlowPhoton", "EFlowNeutralHadron")]
        sizes = [len(each) for each in momenta]
        kind = np.concatenate(
            [track_kinds(part["EFlowTrack.PID"]), np.repeat([Kind.PHOTON, Kind.NEUTRAL_HADRON], sizes[1:])]
        )
        impact, readings = np.zeros((sum(sizes), 3)), np.full((sum(sizes), 3), np.nan)
        if details and "EFlowTrack.ErrorD0" in part and (error := part["EFlowTrack.ErrorD0"]).any():
            # Delphes's modules differ in the sign of D0; the point of closest approach does not.
            phi = part["EFlowTrack.Phi"]
            side = np.sign(part["EFlowTrack.Xd"] * np.sin(phi) - part["EFlowTrack.Yd"] * np.cos(phi))
            impact[: sizes[0]] = np.stack([side * np.abs(part["EFlowTrack.D0"]), part["EFlowTrack.DZ"], error], axis=1)
            if "EFlowTrack.dNdx" in part:
                time = part["EFlowTrack.TOuter"] * MM_PER_SECOND
                readings[: sizes[0]] = np.stack([part["EFlowTrack.dNdx"], time, part["EFlowTrack.L"]], axis=1)

        offsets = [part.offsets(f"{branch}.Eta") for branch in ("EFlowTrack", "EFlowPhoton", "EFlowNeutralHadron")]
        order = np.argsort(np.concatenate([event_of_each(each) for each in offsets]), kind="stable")
        charge, momentum = np.pad(charge, (0, sum(sizes[1:]))), np.concatenate(momenta)
        particles = measured_particles(
            np.sum(offsets, axis=0), kind[order], charge[order], momentum[order], impact[order]
        )
        return particles, readings[order]


def _momenta(part: Slice, branch: str, transverse: str, mass: Floats | float) -> Floats:
    pt, eta, phi = (part[f"{branch}.{name}"].astype(float) for name in (transverse, "Eta", "Phi"))
    eta = np.where(pt > 0, eta, 0)  # Delphes writes ±999.9 there
    return np.stack([np.hypot(pt * np.cosh(eta), mass), pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)], axis=1)
