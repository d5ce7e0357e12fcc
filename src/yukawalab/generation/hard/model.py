"""The electroweak model: its inputs, its particles and its vertices. Particles are PDG codes.

The inputs are those of MadGraph's model `sm`, with a diagonal CKM matrix.
"""

import math
from enum import Enum, auto
from typing import NamedTuple

ALPHA = 1 / 132.507
FERMI_CONSTANT = 1.16639e-5  # GeV⁻²
Z_MASS = 91.188
W_MASS = Z_MASS * math.sqrt(0.5 + math.sqrt(0.25 - math.pi * ALPHA / (math.sqrt(2) * FERMI_CONSTANT * Z_MASS**2)))
SIN2_WEAK = 1 - (W_MASS / Z_MASS) ** 2
COLOURS = 3

CHARM, BOTTOM, TOP, ELECTRON, ELECTRON_NEUTRINO, MUON, TAU = 4, 5, 6, 11, 12, 13, 15
PHOTON, Z, W, HIGGS = 22, 23, 24, 25
DOUBLETS = ((2, 1), (4, 3), (6, 5), (12, 11), (14, 13), (16, 15))  # upper and lower member

MASSES = {BOTTOM: 4.7, TOP: 173.0, TAU: 1.777, Z: Z_MASS, W: W_MASS, HIGGS: 125.0}
# These matter only beside an almost real photon. Those of the quarks are assumed constituent masses.
LIGHT_MASSES = {ELECTRON: 0.51099895e-3, MUON: 0.10566, 1: 0.3, 2: 0.3, 3: 0.3, CHARM: 1.5}
WIDTHS = {TOP: 1.4915, Z: 2.441404, W: 2.0476}

QUARKS = {"d": 1, "u": 2, "s": 3, "c": CHARM, "b": BOTTOM}
NEUTRINOS = {"ve": ELECTRON_NEUTRINO, "vm": 14, "vt": 16}
CHARGED_LEPTONS = {"e": ELECTRON, "mu": MUON, "ta": TAU}
CODES = (
    {name + bar: sign * code for name, code in (QUARKS | NEUTRINOS).items() for bar, sign in (("", 1), ("~", -1))}
    | {name + end: sign * code for name, code in CHARGED_LEPTONS.items() for end, sign in (("-", 1), ("+", -1))}
    | {"h": HIGGS}
)
NAMES = {code: name for name, code in CODES.items()}


def is_quark(particle: int) -> bool:
    return abs(particle) <= TOP


def is_fermion(particle: int) -> bool:
    return abs(particle) < PHOTON


def antiparticle(particle: int) -> int:
    return particle if particle in (PHOTON, Z, HIGGS) else -particle


def charge_in_thirds(particle: int) -> int:
    """Of a fermion or the Higgs boson."""
    if not is_fermion(particle):
        return 0
    upper, lower = (2, -1) if is_quark(particle) else (0, -3)
    return (lower if particle % 2 else upper) * (1 if particle > 0 else -1)


class Structure(Enum):
    """A vertex's term in the Lagrangian, with its three fields in the order of `Vertex.particles`."""

    FERMION_VECTOR = auto()  # ψ̄ γ·V (g_L P_L + g_R P_R) ψ
    FERMION_SCALAR = auto()  # g ψ̄ ψ H
    THREE_VECTORS = auto()  # g [(V₁·V₂) (k₁ − k₂)·V₃ + cyclic]
    VECTORS_SCALAR = auto()  # g (V₁·V₂) H


class Vertex(NamedTuple):
    structure: Structure
    particles: tuple[int, int, int]  # all incoming
    coupling: float  # the left-handed one, where there are two
    right_coupling: float = 0.0


def _vertices() -> list[Vertex]:
    """Four bosons never meet in a tree of two fermions, two fermions and a Higgs boson, or four fermions."""
    e = math.sqrt(4 * math.pi * ALPHA)
    g = e / math.sqrt(SIN2_WEAK)
    cos_weak = W_MASS / Z_MASS
    g_z = g / cos_weak
    vertices = [
        Vertex(Structure.THREE_VECTORS, (-W, W, PHOTON), e),
        Vertex(Structure.THREE_VECTORS, (-W, W, Z), g * cos_weak),
        Vertex(Structure.VECTORS_SCALAR, (W, -W, HIGGS), g * W_MASS),
        Vertex(Structure.VECTORS_SCALAR, (Z, Z, HIGGS), g_z * Z_MASS),
    ]
    for upper, lower in DOUBLETS:
        vertices.append(Vertex(Structure.FERMION_VECTOR, (-upper, lower, W), g / math.sqrt(2)))
        vertices.append(Vertex(Structure.FERMION_VECTOR, (-lower, upper, -W), g / math.sqrt(2)))
        for fermion, isospin in ((upper, 0.5), (lower, -0.5)):
            charge = charge_in_thirds(fermion) / 3
            right = -g_z * charge * SIN2_WEAK
            vertices.append(Vertex(Structure.FERMION_VECTOR, (-fermion, fermion, Z), g_z * isospin + right, right))
            if charge:
                vertices.append(Vertex(Structure.FERMION_VECTOR, (-fermion, fermion, PHOTON), e * charge, e * charge))
            if fermion in MASSES:
                yukawa = -g * MASSES[fermion] / (2 * W_MASS)
                vertices.append(Vertex(Structure.FERMION_SCALAR, (-fermion, fermion, HIGGS), yukawa))
    return vertices


VERTICES = _vertices()
