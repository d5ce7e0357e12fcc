"""Finding H → ττ, and what each tau decayed to, in a generator's record."""

from typing import NamedTuple

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask
from yukawalab.events.record import Record
from yukawalab.events.schema import event_of_each
from yukawalab.kinematics.momenta import invariant_mass, root, sums_by
from yukawalab.tau.decays.radiation import absorb_photons
from yukawalab.tau.modes import MODES, NEUTRAL_PION_MASS

NO_PAIR = "no Higgs boson decays to a tau pair"
SEVERAL_PAIRS = "more than one Higgs boson decays to a tau pair"
UNDECAYED = "the record does not hold both tau decays"
OTHER_MODE = f"a tau decays to none of {', '.join(MODES)}"
HARD_PHOTON = "a tau decay has a hard photon at a wide angle"

_TAU, _NEUTRINO, _PHOTON = 15, 16, 22
_HIGGS_BOSONS = (25, 35, 36)
# What some generators put between a tau and its pions: W, the ρs, a1, f2 and the f0s. An ω, η or K is another mode.
_RESONANCES = (24, 113, 213, 100113, 100213, 30113, 30213, 20213, 225, 9000221, 9010221, 10221)
_HISTORY = 3  # the status of a particle that is listed again, as Photos does with what it changes
_LONGEST_CHAIN = 100  # of copies; it also ends a record that loops
_PRODUCTS = {  # of a τ−, in the order of each mode
    "e": (11, -12),
    "mu": (13, -14),
    "pi": (-211,),
    "rho": (-211, 111),
    "a1": (-211, -211, 211),
    "a1_1p": (111, 111, -211),
}
_MOST_RESTORED = 0.1  # GeV
_HEAVIEST_NEUTRINO = 0.05  # GeV; TAUOLA's has 0.01
_OMEGA_MASSES = (0.63, 0.93)  # GeV: a π0 and a photon here are τ → πων, and not a ρ that radiated


class RecordDecays(NamedTuple):
    """For each event the τ− and then the τ+. An event with a problem holds no meaningful values."""

    modes: Floats  # (events, 2), the numbers of the modes
    products: Floats  # (events, 2, 3, 3), NaN beyond the mode's own
    neutrinos: Floats  # (events, 2, 3)
    flights: Floats  # (events, 2, 3), in mm; zeros in a record without positions
    problems: dict[str, Mask]


def _ancestors(rows: Ints, mother: Ints, skipped: Mask) -> Ints:
    """The nearest that are not `skipped`, or −1."""
    found = mother[rows]
    for _ in range(_LONGEST_CHAIN):
        if not skipped[found].any():
            break
        found = np.where(skipped[found], mother[found], found)
    return found


def find_decays(record: Record) -> RecordDecays:
    """Each tau is taken after its own radiation, and each product as it left the tau.

    So copies of particles, and the decays of a π0 or a π±, make no difference.
    """
    event, events = event_of_each(record.offsets), len(record.offsets) - 1
    is_inside = record.mother < record.offsets[event + 1]  # a pruned record may point past its end
    # Row −1 is a blank, for particles without a mother.
    mother, species = np.append(np.where(is_inside, record.mother, -1), -1), np.append(np.abs(record.pdg), 0)
    is_tau, is_resonance = species == _TAU, np.isin(species, _RESONANCES)

    rows = np.flatnonzero(~is_resonance[:-1] & (record.status != _HISTORY))
    parents = _ancestors(rows, mother, is_resonance)
    taus = np.unique(parents[is_tau[parents] & (species[rows] == _NEUTRINO)])
    taus = taus[np.isin(species[_ancestors(taus, mother, is_tau)], _HIGGS_BOSONS)]
    slots = 2 * event[taus] + (record.pdg[taus] < 0)
    decayed = np.bincount(slots, minlength=2 * events).reshape(events, 2)
    bosons = np.unique(mother[is_tau & np.isin(species[mother], _HIGGS_BOSONS)])
    pairs = np.bincount(event[bosons], minlength=events)

    slot_of = np.full(len(species), -1)
    slot_of[taus] = slots
    rows, parents = rows[slot_of[parents] >= 0], parents[slot_of[parents] >= 0]
    is_neutral = np.isin(species[rows], (_PHOTON, 111))
    codes = np.where(is_neutral, species[rows], record.pdg[rows] * np.sign(record.pdg[parents]))
    momenta = np.stack([values[rows] for values in record.momentum], axis=1, dtype=float)
    is_neutrino, totals = codes == _NEUTRINO, sums_by(slot_of[parents], momenta, 2 * events)
    momenta[is_neutrino] = _massless(momenta[is_neutrino], totals[slot_of[parents[is_neutrino]]])
    modes, products, neutrinos, is_hard = _sorted_products(slot_of[parents], codes, momenta, 2 * events)

    flights = np.zeros((2 * events, 3))
    ends, starts = rows[codes == _NEUTRINO], parents[codes == _NEUTRINO]
    flights[slot_of[starts]] = np.transpose([axis[ends] - axis[starts] for axis in record.vertex[1:]])
    problems = {
        NO_PAIR: pairs == 0,
        SEVERAL_PAIRS: pairs > 1,
        UNDECAYED: (decayed != 1).any(axis=1),
        OTHER_MODE: np.isnan(modes).reshape(events, 2).any(axis=1),
        HARD_PHOTON: is_hard.reshape(events, 2).any(axis=1),
    }
    both = (values.reshape(events, 2, *values.shape[1:]) for values in (modes, products, neutrinos, flights))
    return RecordDecays(next(both), next(both), next(both), next(both), problems)


def _massless(neutrinos: Floats, taus: Floats) -> Floats:
    """With the same three-momentum in the tau's rest frame.

    Dropping the mass in the laboratory instead would move a fast tau far off its mass shell.
    """
    mass, tau_mass = invariant_mass(neutrinos), invariant_mass(taus)
    velocity = taus / np.where(tau_mass > 0, tau_mass, np.inf)[:, None]
    energy_at_rest = (neutrinos * velocity) @ (1, -1, -1, -1)
    excess = np.where(mass < _HEAVIEST_NEUTRINO, energy_at_rest - root(energy_at_rest**2 - mass**2), 0)
    return np.asarray(neutrinos - excess[:, None] * velocity)


def _sorted_products(tau: Ints, codes: Ints, momenta: Floats, taus: int) -> tuple[Floats, Floats, Floats, Mask]:
    """Each tau's mode, products and neutrino, and whether it radiated too hard. `codes` are as for a τ−."""
    is_photon = codes == _PHOTON
    photons = sums_by(tau[is_photon], momenta[is_photon], taus)
    order = np.flatnonzero(~is_photon)[np.lexsort((codes[~is_photon], tau[~is_photon]))]
    counts = np.bincount(tau[order], minlength=taus)
    starts = np.cumsum(counts) - counts
    modes, products, neutrinos = np.full(taus, np.nan), np.full((taus, 3, 3), np.nan), np.zeros((taus, 3))
    is_hard = np.zeros(taus, dtype=bool)
    for name, listed in _PRODUCTS.items():
        mode, wanted = MODES[name], np.array([*listed, _NEUTRINO])
        own = np.flatnonzero(counts == len(wanted))
        rows = order[starts[own, None] + np.argsort(np.argsort(wanted, kind="stable"))]
        matches = (codes[rows] == wanted).all(axis=1)
        if name == "rho":
            neutral = momenta[rows[:, 1]]
            neutral[:, 0] = np.hypot(np.linalg.norm(neutral[:, 1:], axis=1), NEUTRAL_PION_MASS)
            matches &= np.digitize(invariant_mass(neutral + photons[own]), _OMEGA_MASSES) != 1
        own, particles = own[matches], momenta[rows[matches], 1:]
        radiates = photons[own, 0] > 0
        if radiates.any():
            changed = np.ascontiguousarray(particles[radiates])
            masses, charged = np.array([*mode.masses, 0.0]), np.array([*mode.charged, False])
            restored = absorb_photons(changed, masses, charged, photons[own[radiates]])
            particles[radiates], is_hard[own[radiates]] = changed, ~(restored < _MOST_RESTORED)
        modes[own], products[own, : mode.size], neutrinos[own] = mode.number, particles[:, :-1], particles[:, -1]
    return modes, products, neutrinos, is_hard
