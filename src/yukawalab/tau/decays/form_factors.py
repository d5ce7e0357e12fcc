"""Form factors of the two- and three-pion currents, with the parameters that TAUOLA uses.

For three pions x is the squared total mass, and s1, s2, s3 are those of the pairs (2, 3), (1, 3), (1, 2),
where pions 1 and 2 are identical. Each model returns F1 to F4 of

    J = F1 (p2 − p3)⊥ + F2 (p1 − p3)⊥ + F3 (p1 − p2)⊥ + F4 Q
"""

import math

import numpy as np
from scipy.interpolate import CubicSpline

from yukawalab.arrays import compiled
from yukawalab.kinematics.lorentz import two_body_momentum_squared
from yukawalab.tau.modes import CHARGED_PION_MASS, NEUTRAL_PION_MASS

FormFactors = tuple[complex, complex, complex, complex]

_CHIRAL_NORM = 2 * math.sqrt(2) / (3 * 0.0933)


@compiled()
def _reciprocal(real: float, imaginary: float) -> complex:
    """1/(real + i imaginary), without the guards that make numba's complex division slow."""
    inverse = 1.0 / (real * real + imaginary * imaginary)
    return complex(real * inverse, -imaginary * inverse)


@compiled(forceinline=True)
def _breit_wigner(s: float, peak: float, width: float, orbital: int, mass_a: float, mass_b: float) -> complex:
    """A resonance whose width runs as the daughters' momentum to the power 2L + 1. It is 1 at s = 0."""
    at_peak = two_body_momentum_squared(peak * peak, mass_a, mass_b)
    ratio = two_body_momentum_squared(s, mass_a, mass_b) * (1.0 / at_peak)
    running = width * peak * peak * math.sqrt(ratio / s)
    for _ in range(orbital):
        running *= ratio
    return peak * peak * _reciprocal(peak * peak - s, -running)


@compiled(forceinline=True)
def _rho_family(s: float, peak: float, width: float, admixture: float, pion_mass: float) -> complex:
    """The ρ and ρ' of Kühn and Santamaria."""
    ground = _breit_wigner(s, peak, width, 1, pion_mass, pion_mass)
    excited = _breit_wigner(s, 1.370, 0.510, 1, pion_mass, pion_mass)
    return (ground + admixture * excited) * (1.0 / (1.0 + admixture))


@compiled()
def pion_form_factor(s: float) -> complex:
    """F_π of τ → π π0 ν, in CLEO's fit."""
    return _rho_family(s, 0.7699, 0.1512, -0.110, 0.139)


# CLEO's couplings: ρ and ρ' in S wave, the same in D wave, f2, σ, f0.
_CLEO_COUPLINGS = np.array([1.0, 0.12, 0.37, 0.87, 0.71, 2.10, 0.77]) * np.exp(
    1j * np.pi * np.array([0.0, 0.99, -0.15, 0.53, 0.56, 0.23, -0.54])
)


@compiled()
def _cleo_vectors(s: float, twin_mass: float) -> tuple[complex, complex]:
    """The S-wave and D-wave amplitudes of a pair that forms a ρ or ρ'."""
    ground = _breit_wigner(s, 0.7743, 0.1491, 1, twin_mass, CHARGED_PION_MASS)
    excited = _breit_wigner(s, 1.370, 0.386, 1, twin_mass, CHARGED_PION_MASS)
    beta = _CLEO_COUPLINGS
    return beta[0] * ground + beta[1] * excited, beta[2] * ground + beta[3] * excited


@compiled()
def _cleo_tensor(s: float, twin_mass: float) -> complex:
    return complex(_CLEO_COUPLINGS[4] * _breit_wigner(s, 1.275, 0.185, 2, twin_mass, twin_mass))


@compiled()
def _cleo_isoscalars(x: float, s: float, twin_mass: float) -> complex:
    """The σ and f0, with the part of the f2 that has their Lorentz structure."""
    scalars: complex = _CLEO_COUPLINGS[5] * _breit_wigner(s, 0.860, 0.880, 0, twin_mass, twin_mass)
    scalars += _CLEO_COUPLINGS[6] * _breit_wigner(s, 1.186, 0.350, 0, twin_mass, twin_mass)
    trace = (x - CHARGED_PION_MASS**2 + s) * (4 * twin_mass**2 - s) / (18 * s)
    return complex(2 / 3 * scalars + trace * _cleo_tensor(s, twin_mass))


@compiled()
def _cleo_a1(x: float) -> complex:
    """The a1 line shape. Its width sums the two three-pion modes and K*K."""
    if x < 0.823:
        a, b = max(x - 0.1753, 0.0), max(x - 0.1676, 0.0)
        pions = 5.80900 * a**3 * (1 - 3.00980 * a + 4.57920 * a**2)
        pions += 6.28450 * b**3 * (1 - 2.95950 * b + 4.33550 * b**2)
    else:
        pions = -13.91400 + x * (27.67900 + x * (-13.39300 + x * (3.19240 - 0.10487 * x)))
        pions += -15.41100 + x * (32.08800 + x * (-17.66600 + x * (4.93550 - 0.37498 * x)))
    kaons = 4.7621**2 * math.sqrt(two_body_momentum_squared(x, 0.894, 0.496) / x)
    running = 1.275 * 0.700 / (1.3281 * 0.806) * 0.2384**2 * (pions + kaons)
    return _CHIRAL_NORM * 1.275**2 * _reciprocal(1.275**2 - x, -running)


@compiled()
def cleo_standard(x: float, s1: float, s2: float, s3: float) -> FormFactors:
    """STD: CLEO's fit to π0 π0 π, which TAUOLA also uses for three charged pions."""
    twin = NEUTRAL_PION_MASS
    split = CHARGED_PION_MASS**2 - twin**2
    # TAUOLA rebuilds one invariant from the others with π0 masses: s3 in F1 and F2, but s2 in F3.
    excess = s1 + s2 + s3 - (x + 2 * twin**2 + CHARGED_PION_MASS**2)
    rebuilt2, rebuilt3 = s2 - excess, s3 - excess
    s_wave1, d_wave1 = _cleo_vectors(s1, twin)
    s_wave2, d_wave2 = _cleo_vectors(s2, twin)
    isoscalars = _cleo_isoscalars(x, rebuilt3, twin)
    f1 = s_wave1 + (s1 - rebuilt3 + split) / 3 * d_wave2 + isoscalars
    f2 = s_wave2 + (s2 - rebuilt3 + split) / 3 * d_wave1 + isoscalars
    f3 = (rebuilt2 - s3 + split) / 3 * d_wave1 + (s3 - s1 - split) / 3 * _cleo_vectors(rebuilt2, twin)[1]
    f3 -= (s1 - rebuilt2) / 2 * _cleo_tensor(s3, twin)
    a1 = _cleo_a1(x)
    return a1 * f1, a1 * f2, a1 * f3, 0j


@compiled()
def cleo_isospin_rotated(x: float, s1: float, s2: float, s3: float) -> FormFactors:
    """ALT: the same fit with its isoscalars in the two π+ π− pairs."""
    twin = CHARGED_PION_MASS
    s_wave1, d_wave1 = _cleo_vectors(s1, twin)
    s_wave2, d_wave2 = _cleo_vectors(s2, twin)
    isoscalars1, isoscalars2 = _cleo_isoscalars(x, s1, twin), _cleo_isoscalars(x, s2, twin)
    f1 = s_wave1 + (s1 - s3) / 3 * d_wave2 + isoscalars2 + (s2 - s3) / 2 * _cleo_tensor(s1, twin)
    f2 = s_wave2 + (s2 - s3) / 3 * d_wave1 + isoscalars1 + (s1 - s3) / 2 * _cleo_tensor(s2, twin)
    f3 = (s2 - s3) / 3 * d_wave1 + (s3 - s1) / 3 * d_wave2 + isoscalars1 - isoscalars2
    a1 = _cleo_a1(x)
    return a1 * f1, a1 * f2, a1 * f3, 0j


@compiled()
def _kuhn_santamaria_phase_space(x: float) -> float:
    if x < (0.7759 + CHARGED_PION_MASS) ** 2:
        t = x - 9 * NEUTRAL_PION_MASS**2
        return 4.1 * t**3 * (1 - 3.3 * t + 5.8 * t**2)
    return 1.623 * x + 10.38 - 9.32 / x + 0.65 / x**2


@compiled()
def babar(x: float, s1: float, s2: float) -> FormFactors:
    """BBR: the Kühn-Santamaria model with BaBar's settings."""
    peak, width = 1.251, 0.599
    running = peak * width * _kuhn_santamaria_phase_space(x) / _kuhn_santamaria_phase_space(peak**2)
    a1 = _CHIRAL_NORM * peak**2 * _reciprocal(x - peak**2, running)
    rho1 = _rho_family(s1, 0.773, 0.145, -0.145, CHARGED_PION_MASS)
    rho2 = _rho_family(s2, 0.773, 0.145, -0.145, CHARGED_PION_MASS)
    return a1 * rho1, a1 * rho2, 0j, 0j


# Resonance chiral theory, with the parameters of its fit to BaBar's spectra. It averages the meson masses.
_PION = (0.1349766 + 2 * 0.13957018) / 3
_KAON = (0.497648 + 0.493677) / 2
_F, _F_V, _F_A = 0.091337, 0.168652, 0.131425
_G_V = _F**2 / _F_V
_LAMBDA1 = _F**2 / (2 * math.sqrt(2) * _F_A * _G_V)
_LAMBDA2 = -(1 - 2 * _F**2 / _F_V**2) * _LAMBDA1
_ONE_RESONANCE = math.sqrt(2) * _F_V * _G_V / (3 * _F**3)
_TWO_RESONANCES = 4 * _F_A * _G_V / (3 * _F**3)

# Points of TAUOLA's table of the a1 width against x, resampled finely enough for linear interpolation.
# fmt: off
_A1_WIDTH_POINTS = {
    0.171493: 0.0, 0.20: 0.00005, 0.25: 0.00072, 0.30: 0.00255, 0.35: 0.00583, 0.40: 0.01087, 0.45: 0.01812,
    0.50: 0.02822, 0.55: 0.04218, 0.60: 0.06150, 0.65: 0.08850, 0.70: 0.12655, 0.75: 0.17931, 0.80: 0.24677,
    0.85: 0.31988, 0.90: 0.38579, 0.95: 0.43824, 1.00: 0.47721, 1.05: 0.50486, 1.10: 0.52353, 1.15: 0.53519,
    1.2: 0.54141, 1.3: 0.54212, 1.4: 0.53259, 1.5: 0.51727, 1.6: 0.49916, 1.7: 0.48046, 1.8: 0.46300,
    1.9: 0.44917, 2.0: 0.44090, 2.1: 0.43403, 2.2: 0.42803, 2.3: 0.42329, 2.4: 0.41990, 2.5: 0.41780,
    2.6: 0.41684, 2.7: 0.41673, 2.8: 0.41725, 2.9: 0.41835, 3.0: 0.42010, 3.1: 0.42238, 3.1577: 0.42394,
}
# fmt: on
_A1_WIDTH_STEP = 0.004
_A1_WIDTH = CubicSpline(list(_A1_WIDTH_POINTS), list(_A1_WIDTH_POINTS.values()))(
    np.clip(np.arange(800) * _A1_WIDTH_STEP, min(_A1_WIDTH_POINTS), max(_A1_WIDTH_POINTS))
)


@compiled()
def _velocity(s: float, meson_mass: float) -> float:
    return math.sqrt(max(1 - 4 * meson_mass**2 / s, 0.0))


@compiled()
def _chiral_a1(x: float) -> complex:
    position = min(x / _A1_WIDTH_STEP, len(_A1_WIDTH) - 2.0)
    below = max(int(position), 0)
    width = _A1_WIDTH[below] + (position - below) * (_A1_WIDTH[below + 1] - _A1_WIDTH[below])
    return _reciprocal(x - 1.091865**2, 1.091865 * width)


@compiled()
def _chiral_rho(s: float) -> complex:
    ground, excited, admixture = 0.771849, 1.350, -0.318551
    ground_width = ground * s * (_velocity(s, _PION) ** 3 + _velocity(s, _KAON) ** 3 / 2) / (96 * math.pi * _F**2)
    opening = max(s - 4 * _PION**2, 0.0) / (excited**2 - 4 * _PION**2)
    excited_width = 0.448379 * excited * opening * math.sqrt(opening / s)
    both = _reciprocal(s - ground**2, ground * ground_width)
    both += admixture * _reciprocal(s - excited**2, excited * excited_width)
    return both * (1.0 / (1 + admixture))


@compiled()
def _chiral_sigma(x: float, s: float) -> complex:
    peak = 0.487512
    running = peak * 0.700 * _velocity(s, _PION) / _velocity(peak**2, _PION)
    size = math.exp(-(1.866913**2) / 2 * two_body_momentum_squared(x, math.sqrt(s), _PION))
    return size * peak**2 * _reciprocal(peak**2 - s, -running)


@compiled()
def _chiral_axial(
    x: float, s: float, t: float, rho: tuple[complex, complex], sigma: tuple[complex, complex], a1: complex
) -> complex:
    """F1 at (s1, s2) = (s, t). `rho` and `sigma` hold the propagators at s and at t."""
    u = x - s - t + 3 * _PION**2
    offset = _LAMBDA2 - (_LAMBDA1 + _LAMBDA2) / 4 * _PION**2 / x
    one = -3 * s * rho[0] + (2 * _G_V / _F_V - 1) * ((2 * x - 2 * s - u) * rho[0] + (u - s) * rho[1])
    two = (-3 * (_LAMBDA1 + _LAMBDA2) * s + (_LAMBDA1 * s / x + offset) * (2 * x + s - u)) * rho[0]
    two += (_LAMBDA1 * t / x + offset) * (u - s) * rho[1]
    return (
        -2 * math.sqrt(2) / (3 * _F)
        + _ONE_RESONANCE * (-8.795938 * sigma[0] + 9.763701 * sigma[1] - one)
        + _TWO_RESONANCES * a1 * (x * two + 1.264263 * sigma[0] + 0.656762 * sigma[1])
    )


@compiled()
def resonance_chiral(x: float, s1: float, s2: float) -> FormFactors:
    """RχL, for three charged pions."""
    rho1, rho2 = _chiral_rho(s1), _chiral_rho(s2)
    sigma1, sigma2 = _chiral_sigma(x, s1), _chiral_sigma(x, s2)
    a1 = _chiral_a1(x)
    u = x - s1 - s2 + 3 * _PION**2
    pseudoscalar = math.sqrt(2) / _F * (u - _PION**2 - x) - 3 * _ONE_RESONANCE * _G_V / _F_V * (
        s1 * (u - s2) * rho1 + s2 * (u - s1) * rho2
    )
    return (
        _chiral_axial(x, s1, s2, (rho1, rho2), (sigma1, sigma2), a1),
        _chiral_axial(x, s2, s1, (rho2, rho1), (sigma2, sigma1), a1),
        0j,
        _PION**2 / (x * (x - _PION**2)) * pseudoscalar,
    )
