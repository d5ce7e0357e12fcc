"""Momenta as p⁺ = E + p_z, p⁻ = E − p_z and p_T.

A photon from an electron in the beam pipe has a virtuality down to 10⁻¹² GeV², which E² − p² would lose to rounding.
The small light-cone component keeps all of its digits.
"""

from yukawalab.arrays import compiled
from yukawalab.kinematics.lorentz import Vector


@compiled()
def plus_and_minus(p: Vector, mass: float) -> tuple[float, float]:
    """Of a particle on its mass shell."""
    large = p[0] + abs(p[3])
    small = (mass * mass + p[1] * p[1] + p[2] * p[2]) / large
    return (large, small) if p[3] > 0 else (small, large)
