"""The hadronic current J of each mode, and its contraction with the tau's lepton tensor."""

import math

from yukawalab.arrays import Floats, compiled
from yukawalab.kinematics.lorentz import Vector, add, cross3, dot, dot3, load, scale, subtract
from yukawalab.tau.decays.form_factors import (
    babar,
    cleo_isospin_rotated,
    cleo_standard,
    pion_form_factor,
    resonance_chiral,
)
from yukawalab.tau.modes import A1, ALT, BBR, PI, RCHL, RHO, V_UD

# The real and imaginary parts of a complex four-vector.
Current = tuple[Vector, Vector]

_PION_DECAY_CONSTANT = 0.1284 / V_UD


@compiled()
def total_momentum(momenta: Floats) -> Vector:
    total = load(momenta[0])
    for index in range(1, len(momenta)):
        total = add(total, load(momenta[index]))
    return total


@compiled()
def _term(form_factor: complex, p: Vector) -> Current:
    return scale(form_factor.real, p), scale(form_factor.imag, p)


@compiled()
def _sum(a: Current, b: Current) -> Current:
    return add(a[0], b[0]), add(a[1], b[1])


@compiled()
def _transverse(p: Vector, total: Vector) -> Vector:
    return subtract(p, scale(dot(p, total) / dot(total, total), total))


@compiled()
def hadronic_current(pions: Floats, mode: int, current: int) -> Current:
    """J for four-momenta of shape (pions, 4) in any frame. It is the same for both tau charges."""
    total = total_momentum(pions)
    x = dot(total, total)
    if mode == PI:
        return _term(complex(_PION_DECAY_CONSTANT), total)
    p1, p2 = load(pions[0]), load(pions[1])
    if mode == RHO:
        return _term(math.sqrt(2) * pion_form_factor(x), _transverse(subtract(p1, p2), total))
    p3 = load(pions[2])
    pair1, pair2, pair3 = add(p2, p3), add(p1, p3), add(p1, p2)
    s1, s2, s3 = dot(pair1, pair1), dot(pair2, pair2), dot(pair3, pair3)
    if current == BBR:
        f1, f2, f3, f4 = babar(x, s1, s2)
    elif current == RCHL:
        f1, f2, f3, f4 = resonance_chiral(x, s1, s2)
    elif current == ALT and mode == A1:
        f1, f2, f3, f4 = cleo_isospin_rotated(x, s1, s2, s3)
    else:
        f1, f2, f3, f4 = cleo_standard(x, s1, s2, s3)
    # p1 − p2 is the difference of the other two vectors, so F3 folds into them.
    first = _term(f1 - f3, _transverse(subtract(p2, p3), total))
    second = _term(f2 + f3, _transverse(subtract(p1, p3), total))
    return _sum(_sum(first, second), _term(f4, total))


@compiled(forceinline=True)
def spin_analyser(current: Current, neutrino: Vector, charge: float) -> Vector:
    """K = Π + qΠ5, a four-vector linear in the neutrino's momentum.

    With P the tau's momentum, the decay weight is ω = K·P. In the tau's rest frame h = −q K/K⁰.
    """
    real, imaginary = current
    vector = add(scale(4 * dot(real, neutrino), real), scale(4 * dot(imaginary, neutrino), imaginary))
    vector = subtract(vector, scale(2 * (dot(real, real) + dot(imaginary, imaginary)), neutrino))
    spin = cross3(real, imaginary)
    mixed = subtract(scale(imaginary[0], real), scale(real[0], imaginary))
    axial = add(scale(neutrino[0], spin), cross3(neutrino, mixed))
    return add(vector, scale(4 * charge, (dot3(neutrino, spin), axial[1], axial[2], axial[3])))
