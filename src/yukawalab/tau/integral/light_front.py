"""Light-front coordinates of a tau pair, in which the two taus almost decouple.

Take the frame where the two visible directions are back to back, and give each tau axes with z along itself:
the second tau's are the first's turned by π about x. With p⁺ = E + pz, the pair's squared mass is then
P₁⁺ P₂⁺ + 2M², up to parts in a thousand. Light-front boosts carry these axes to each tau's rest frame.
"""

import math

from yukawalab.arrays import Floats, compiled
from yukawalab.kinematics.lorentz import (
    Vector,
    add,
    boost,
    dot,
    load,
    norm3,
    polar_axes,
    scale,
    store,
    subtract,
    to_rest_frame,
)
from yukawalab.tau.decays.currents import total_momentum
from yukawalab.tau.modes import TAU_MASS
from yukawalab.tau.spin.weights import pair_coefficients

# The four-vectors whose products with a momentum are its p⁺, px and py.
Axes = tuple[Vector, Vector, Vector]


@compiled()
def light_like(p: Vector) -> Vector:
    return norm3(p), p[1], p[2], p[3]


@compiled()
def pair_axes(visible1: Vector, visible2: Vector) -> tuple[Axes, Axes]:
    frame = add(light_like(visible1), light_like(visible2))
    polar, azimuthal, radial = polar_axes(to_rest_frame(light_like(visible1), frame))
    time, z = boost((1.0, 0.0, 0.0, 0.0), frame), boost(radial, frame)
    x, y = boost(polar, frame), boost(azimuthal, frame)
    return (subtract(time, z), scale(-1.0, x), scale(-1.0, y)), (add(time, z), scale(-1.0, x), y)


@compiled()
def slope(p: Vector, axes: Axes) -> complex:
    """(px + i py)/p⁺: a direction, in units that the boosts along z leave to the tau's own p⁺."""
    inverse = 1.0 / dot(p, axes[0])
    return complex(dot(p, axes[1]) * inverse, dot(p, axes[2]) * inverse)


@compiled()
def transverse(spatial: Floats, axes: Axes) -> complex:
    """x + iy of a three-vector that is perpendicular to the tau, such as an impact parameter."""
    vector = (0.0, spatial[0], spatial[1], spatial[2])
    return complex(dot(vector, axes[1]), dot(vector, axes[2]))


@compiled()
def to_pion_frame(pions: Floats, masses: Floats, axes: Axes, at_rest: Floats) -> tuple[float, float]:
    """Fill `at_rest` with the four-momenta in the pions' rest frame. Return their total p⁺ and mass."""
    total = total_momentum(pions)
    total_plus, total_slope = dot(total, axes[0]), slope(total, axes)
    total_mass = math.sqrt(dot(total, total))
    for index in range(len(masses)):
        pion = load(pions[index])
        plus = dot(pion, axes[0])
        x, y = dot(pion, axes[1]) - plus * total_slope.real, dot(pion, axes[2]) - plus * total_slope.imag
        plus *= total_mass / total_plus
        minus = (masses[index] ** 2 + x * x + y * y) / plus
        store(at_rest[index], ((plus + minus) / 2, x, y, (plus - minus) / 2))
    return total_plus, total_mass


@compiled(forceinline=True)
def weighted_polarimeter(analyser: Vector, neutrino: Vector, pions_mass: float, charge: float) -> Vector:
    """(ω, ωh) from K and the neutrino in the pions' rest frame, by a light-front boost to the tau's."""
    omega = dot(analyser, neutrino) + pions_mass * analyser[0]
    fraction = (analyser[0] + analyser[3]) / (pions_mass + neutrino[0] + neutrino[3])
    tau_mass = math.sqrt(pions_mass * (pions_mass + 2 * neutrino[0]))
    return (
        omega,
        -charge * tau_mass * (analyser[1] - fraction * neutrino[1]),
        -charge * tau_mass * (analyser[2] - fraction * neutrino[2]),
        -charge * (tau_mass * tau_mass * fraction - omega),
    )


@compiled()
def own_axes_coefficients(h1: Vector, h2: Vector) -> tuple[float, float, float]:
    """(c0, c_cos, c_sin) for polarimeter vectors that are each given in their tau's own axes."""
    return pair_coefficients(h1, (0.0, h2[1], -h2[2], -h2[3]), (0.0, 0.0, 0.0, 1.0))


@compiled()
def plus_product(higgs_mass: float) -> float:
    """P₁⁺ P₂⁺ for taus from a Higgs boson."""
    return higgs_mass**2 - 2 * TAU_MASS**2


@compiled()
def unit_plus(visible: Vector, axes: Axes) -> Vector:
    """The light-like vector along `visible` whose p⁺ is 1."""
    return scale(1 / dot(light_like(visible), axes[0]), light_like(visible))


@compiled()
def accommodating_tau_mass(pions_mass: float) -> float:
    """The tau's mass, raised where smearing has made the pions too heavy for it."""
    return max(TAU_MASS, 1.05 * pions_mass)
