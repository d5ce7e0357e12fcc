"""Sets of final states, written in MadGraph's names and its labels for several particles."""

from collections.abc import Sequence
from functools import cache
from itertools import product

from yukawalab.errors import InputError
from yukawalab.generation.hard.mechanisms import ALL, mechanisms_of
from yukawalab.generation.hard.model import CHARGED_LEPTONS, CODES, HIGGS, NAMES, NEUTRINOS, QUARKS, charge_in_thirds
from yukawalab.generation.hard.process import SUPPORTED

FinalState = tuple[int, ...]  # PDG codes, in rising order

_FAMILIES = {
    ("q", "q~"): QUARKS,
    ("l-", "l+"): CHARGED_LEPTONS,
    ("vl", "vl~"): NEUTRINOS,
    ("f", "f~"): QUARKS | CHARGED_LEPTONS | NEUTRINOS,
}
LABELS = {name: [code] for name, code in CODES.items()} | {
    label: [sign * code for code in family.values()]
    for labels, family in _FAMILIES.items()
    for label, sign in zip(labels, (1, -1), strict=True)
}


def final_states(patterns: Sequence[str], mechanism: str = ALL) -> list[FinalState]:
    """Each allowed final state that fits a pattern and has the mechanism, once."""
    found: set[FinalState] = set()
    for pattern in patterns:
        allowed = _allowed(pattern)
        if not allowed:
            raise InputError(
                f"The final state {pattern!r} is forbidden: it must conserve charge "
                "and each generation's fermion numbers."
            )
        chosen = {final for final in allowed if mechanism in (ALL, *mechanisms_of(final))}
        if not chosen:
            raise InputError(f"The final state {pattern!r} has no diagram of the mechanism {mechanism!r}.")
        found |= chosen
    return sorted(found)


def has_neutrino_pair(final: FinalState) -> bool:
    return any(neutrino in final and -neutrino in final for neutrino in NEUTRINOS.values())


@cache
def _allowed(pattern: str) -> list[FinalState]:
    labels = pattern.lower().split()
    for label in labels:
        if label not in LABELS:
            raise InputError(
                f"Unknown final-state particle {label!r}: separate names by spaces, from {' '.join(LABELS)}."
            )
    if (len(labels), labels.count(NAMES[HIGGS])) not in ((2, 0), (3, 1), (4, 0)):
        raise InputError(f"The final state {pattern!r} is not supported: give {SUPPORTED}.")
    candidates = {tuple(sorted(final)) for final in product(*(LABELS[label] for label in labels))}
    return [final for final in candidates if _conserves_fermions(final) and mechanisms_of(final)]


def _conserves_fermions(final: FinalState) -> bool:
    return not sum(map(charge_in_thirds, final)) and sum(particle < 0 for particle in final) == len(final) // 2
