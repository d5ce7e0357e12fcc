"""Whether a user's file holds the collisions that a study is about."""

from dataclasses import dataclass

from yukawalab.errors import InputError
from yukawalab.events.beams import BEAM_NAMES, beam_names
from yukawalab.formats.files import AnyFile

ENERGY_TOLERANCE = 0.01  # room for the beams' own spread


@dataclass(frozen=True)
class ExpectedBeams:
    """`needs_whole_events` is false for an analysis that uses only a decay, whose files may hold nothing else."""

    pdg: tuple[int, int]
    energy_gev: float
    study: str  # as a message names it, such as "a dijet study"
    energy_key: str  # the study's key that sets the energy
    needs_whole_events: bool


def check_beams(file: AnyFile, expected: ExpectedBeams) -> None:
    """A file that does not tell its beams passes."""
    if expected.needs_whole_events and file.holds_only_tau_decays:
        raise InputError(f"{file.path} holds only the decays of a tau pair: use it with a tau study")
    beams = file.beams
    if beams is None:
        return
    are_beam_particles = all(code in BEAM_NAMES for code in beams.pdg)
    if not are_beam_particles and not expected.needs_whole_events:
        return  # the record starts with partons or taus, which only look like beams
    if sorted(beams.pdg) != sorted(expected.pdg):
        raise InputError(
            f"{file.path} has the beams {beams}, and {expected.study} needs {beam_names(expected.pdg)}: "
            "use files of those collisions"
        )
    if abs(beams.energy_gev / expected.energy_gev - 1) > ENERGY_TOLERANCE:
        raise InputError(
            f"{file.path} has the beams {beams}, and the study {expected.energy_gev:g} GeV: use files of that "
            f"energy, or set {expected.energy_key} = {beams.energy_gev:.0f} in a new study and run it"
        )
