"""What to generate: a final state, the beams, and the cuts."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import combinations

from yukawalab.errors import InputError
from yukawalab.events.polarisation import helicity_fractions
from yukawalab.generation.hard.diagrams import BEAMS, Branch, members, parts
from yukawalab.generation.hard.mechanisms import (
    ALL,
    SCATTERING,
    TWO_PHOTON,
    WITH_SCATTERED_ELECTRON,
    diagrams_by_mechanism,
)
from yukawalab.generation.hard.model import (
    CODES,
    ELECTRON,
    HIGGS,
    LIGHT_MASSES,
    MASSES,
    NAMES,
    PHOTON,
    TAU,
    TOP,
    W,
    Z,
    charge_in_thirds,
)

LOWEST_ENERGY, HIGHEST_ENERGY = 2.0, 3000.0  # GeV
LOWEST_MASS = 1.0  # GeV, of a photon's pair and of the whole final state
LARGEST_SPREAD = 0.05
MASSLESS_ABOVE_DEGREES = 1.0
TWO_PHOTON_DEGREES = 5.0
SUPPORTED = "two fermions, two fermions and h, or four fermions"


@dataclass(frozen=True)
class BeamSetup:
    """The electron moves along +z."""

    energy: float  # GeV, in the centre of mass
    polarisation: tuple[float, float] = (0.0, 0.0)  # of the electron and the positron; +1 is right-handed
    isr: bool = True
    spread: float = 0.0  # the Gaussian width of each beam's energy, as a fraction of it

    def __post_init__(self) -> None:
        if not LOWEST_ENERGY <= self.energy <= HIGHEST_ENERGY:
            raise InputError(
                f"The energy must lie between {LOWEST_ENERGY:g} and {HIGHEST_ENERGY:g} GeV, not {self.energy:g}."
            )
        if len(self.polarisation) != 2 or not all(abs(value) <= 1 for value in self.polarisation):
            raise InputError("The polarisation must be two fractions between -1 and 1, such as -0.8,0.3.")
        object.__setattr__(self, "polarisation", tuple(map(float, self.polarisation)))  # a list has no hash
        if not 0 <= self.spread <= LARGEST_SPREAD:
            raise InputError(f"The beam energy spread must be a fraction between 0 and {LARGEST_SPREAD:g}.")

    @property
    def helicity_shares(self) -> list[float]:
        """Of LL, LR, RL and RR collisions."""
        return helicity_fractions(self.polarisation)


@dataclass(frozen=True)
class Cuts:
    """Lower limits. They act in the laboratory before the ISR photons get their p_T, which so changes no rate."""

    pair_mass: float = 10.0  # GeV, of each pair of fermions that a photon can make
    quark_pair_mass: float = 0.0  # GeV, of each quark with each antiquark
    electron_degrees: float = 0.0  # between each final electron or positron and the beam line
    electron_energy: float = 0.0  # GeV

    def __post_init__(self) -> None:
        if not self.pair_mass >= LOWEST_MASS:
            raise InputError(
                f"The cut on pair masses must be {LOWEST_MASS:g} GeV or more, to keep off the photon's pole."
            )
        if not (self.quark_pair_mass >= 0 and self.electron_energy >= 0 and 0 <= self.electron_degrees < 90):
            raise InputError(
                "Cuts must not be negative, and the electrons' angle to the beam must be below 90 degrees."
            )


def parse_final_state(text: str) -> tuple[int, ...]:
    """PDG codes, from MadGraph's names such as "ve ve~ b b~"."""
    for name in text.split():
        if name.lower() not in CODES:
            raise InputError(
                f"Unknown final-state particle {name!r}: separate names by spaces, from {' '.join(CODES)}."
            )
    return tuple(CODES[name.lower()] for name in text.split())


def name_of(final: tuple[int, ...]) -> str:
    return " ".join(NAMES[particle] for particle in final)


def default_cuts(final: tuple[int, ...]) -> Cuts:
    """Both electrons of e+ e- and of e+ e- f f~ can radiate an almost real photon, and need a cut on their angle."""
    has_two_photons = ELECTRON in final and -ELECTRON in final and all(map(charge_in_thirds, final))
    return Cuts(electron_degrees=TWO_PHOTON_DEGREES if has_two_photons else 0.0)


def chosen_cuts(final: tuple[int, ...], changes: Mapping[str, float]) -> Cuts:
    defaults = asdict(default_cuts(final))
    for name in changes:
        if name not in defaults:
            raise InputError(f"There is no cut {name!r}: choose from {', '.join(defaults)}.")
    return Cuts(**defaults | {name: float(value) for name, value in changes.items()})


@dataclass(frozen=True)
class HardProcess:
    """Sets of final particles are integers with one bit for each."""

    final: tuple[int, ...]
    beams: BeamSetup
    cuts: Cuts
    mechanism: str = ALL  # or only that part of the final state

    def __post_init__(self) -> None:
        if (len(self.final), self.final.count(HIGGS)) not in ((2, 0), (3, 1), (4, 0)):
            raise InputError(f"The final state {self.name!r} is not supported: give {SUPPORTED}.")
        if sum(map(charge_in_thirds, self.final)):
            raise InputError(f"The final state {self.name!r} is forbidden: its charges must add up to zero.")
        if not diagrams_by_mechanism(self.final)[ALL]:
            raise InputError(
                f"The final state {self.name!r} is forbidden: each generation's lepton number and quark number "
                "must add up to zero."
            )
        if self.mechanism not in diagrams_by_mechanism(self.final):
            raise InputError(f"The final state {self.name!r} has no diagram of the mechanism {self.mechanism!r}.")
        if self.beams.energy <= self.lowest_masses[-1]:
            raise InputError(
                f"{self.beams.energy:g} GeV is below the threshold of {self.name!r}: its masses and cuts need "
                f"more than {self.lowest_masses[-1]:.4g} GeV."
            )
        if sorted(self.final) == [-ELECTRON, ELECTRON] and not self.cuts.electron_degrees:
            raise InputError("The cross section of 'e+ e-' is infinite without a cut on the electrons' angle.")

    @classmethod
    def named(cls, final_state: str, beams: BeamSetup, cuts: Cuts | None = None) -> HardProcess:
        final = parse_final_state(final_state)
        return cls(final, beams, cuts or default_cuts(final))

    @property
    def name(self) -> str:
        return name_of(self.final)

    @property
    def diagrams(self) -> list[frozenset[Branch]]:
        return diagrams_by_mechanism(self.final)[self.mechanism]

    @cached_property
    def masses(self) -> dict[int, float]:
        """Of the massive particles. Light fermions are among them only if an electron can go down the beam pipe."""
        flavours = set(map(abs, self.final))
        can_be_scattered = self.mechanism in (ALL, *WITH_SCATTERED_ELECTRON)
        can_be_forward = can_be_scattered and ELECTRON in flavours and HIGGS not in flavours
        is_forward = can_be_forward and self.cuts.electron_degrees < MASSLESS_ABOVE_DEGREES
        known = MASSES | LIGHT_MASSES if is_forward else MASSES
        return {particle: mass for particle, mass in known.items() if particle in flavours | {TOP, W, Z}}

    def decay_products(self, line: Branch) -> int | None:
        """The final particles into which an s-channel line turns, or None for a t-channel one."""
        everything = (1 << len(self.final)) - 1
        return {0: line.legs >> 2, BEAMS: everything ^ line.legs >> 2}.get(line.legs & BEAMS)

    @cached_property
    def lowest_masses(self) -> list[float]:
        """The least mass that the cuts allow, for each set of final particles."""
        # The pair of two photons has no propagator of its own, and is cut where that of one photon would be.
        diagrams = diagrams_by_mechanism(self.final)[SCATTERING if self.mechanism == TWO_PHOTON else self.mechanism]
        photons = {self.decay_products(line) for lines in diagrams for line in lines if line.particle == PHOTON}
        lowest = [0.0]
        for subset in range(1, 1 << len(self.final)):
            particles = sorted(self.final[index] for index in members(subset))
            limits = [lowest[part] + lowest[subset ^ part] for part in parts(subset)]
            if len(particles) == 1:
                limits.append(self.masses.get(abs(particles[0]), 0.0))
            if len(particles) == 2 and subset in photons:
                limits.append(self.cuts.pair_mass)
            if len(particles) == 2 and -TOP <= particles[0] < 0 < particles[1] <= TOP:
                limits.append(self.cuts.quark_pair_mass)
            if len(particles) == len(self.final):
                limits.append(LOWEST_MASS)
            lowest.append(max(limits))
        return lowest

    @property
    def cuts_in_words(self) -> str:
        """Those that remove anything."""
        limits = []
        for first, second in combinations(range(len(self.final)), 2):
            lowest = self.lowest_masses[1 << first | 1 << second]
            if lowest > self.lowest_masses[1 << first] + self.lowest_masses[1 << second]:
                limits.append(f"m({NAMES[self.final[first]]} {NAMES[self.final[second]]}) above {lowest:g} GeV")
        if ELECTRON in map(abs, self.final):
            if self.cuts.electron_degrees:
                limits.append(f"electrons over {self.cuts.electron_degrees:g} degrees from the beam")
            if self.cuts.electron_energy:
                limits.append(f"electrons above {self.cuts.electron_energy:g} GeV")
        return ", ".join(dict.fromkeys(limits)) or "none"

    @property
    def identical_orderings(self) -> int:
        return math.prod(math.factorial(self.final.count(particle)) for particle in set(self.final))

    def representative(self) -> tuple[HardProcess, tuple[int, ...]]:
        """The one process that stands for all with this matrix element, and our own particles in its order."""
        flavours = set(map(abs, self.final))
        swaps: list[dict[int, int]] = [{}]
        if not flavours & {1, 2, 3, 4} & set(self.masses):
            swaps.append({1: 3, 2: 4, 3: 1, 4: 2})
        if not flavours & {13, TAU}:
            swaps += [swap | {14: 16, 16: 14} for swap in swaps]

        def relabelled(swap: dict[int, int]) -> list[tuple[int, bool, int]]:
            return sorted((swap.get(abs(own), abs(own)), own < 0, own) for own in self.final)

        best = min(map(relabelled, swaps))
        final = tuple(-flavour if is_antiparticle else flavour for flavour, is_antiparticle, _ in best)
        return replace(self, final=final), tuple(own for _, _, own in best)
