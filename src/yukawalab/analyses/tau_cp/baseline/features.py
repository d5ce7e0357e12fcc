"""The features of arXiv:1706.07983: acoplanarities, y, masses and four-vectors."""

import itertools
import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from yukawalab.analyses.tau_cp.columns import TAUS
from yukawalab.arrays import Floats, compiled
from yukawalab.config.tau import A1Y
from yukawalab.events.shards import Columns
from yukawalab.kinematics.lorentz import (
    add,
    along_axes,
    cross3,
    dot3,
    load,
    polar_axes,
    store,
    to_rest_frame,
    unit3,
)
from yukawalab.kinematics.momenta import invariant_mass
from yukawalab.tau.measured import MeasuredPairs, MeasuredTaus
from yukawalab.tau.modes import CHARGED_PION_MASS


class PlaneKind(Enum):
    CHARGED_RHO = auto()  # π± and π0
    NEUTRAL_RHO = auto()  # two of an a1's pions
    A1 = auto()  # those two together, and the third
    IMPACT = auto()  # a track and its impact vector


class Plane(NamedTuple):
    """An ordered pair of four-vectors, each of shape (events, 4)."""

    name: str  # in the names of the features
    kind: PlaneKind
    first: Floats
    second: Floats

    @property
    def is_a1(self) -> bool:
        return self.kind is PlaneKind.A1

    @property
    def momentum(self) -> Floats:
        """Of the particles that span it."""
        return self.first if self.kind is PlaneKind.IMPACT else self.first + self.second


def squared_mass(momenta: Floats) -> Floats:
    return momenta[..., 0] ** 2 - momenta[..., 1] ** 2 - momenta[..., 2] ** 2 - momenta[..., 3] ** 2


def planes(tau: MeasuredTaus) -> list[Plane]:
    """A ρ's plane; or an a1's two ρ candidates, then each with its bachelor pion. A lone π has none."""
    pions = [np.ascontiguousarray(pion) for pion in tau.four_momenta().swapaxes(0, 1)]
    if len(pions) == 1:
        return []
    if len(pions) == 2:
        return [Plane("rho", PlaneKind.CHARGED_RHO, *pions)]
    like_a, like_b, unlike = pions
    rho_a = Plane("rho_a", PlaneKind.NEUTRAL_RHO, like_a, unlike)
    rho_b = Plane("rho_b", PlaneKind.NEUTRAL_RHO, like_b, unlike)
    a1_a = Plane("a1_a", PlaneKind.A1, rho_a.momentum, like_b)
    a1_b = Plane("a1_b", PlaneKind.A1, rho_b.momentum, like_a)
    return [rho_a, rho_b, a1_a, a1_b]


@compiled()
def acoplanarity(v1: Floats, v2: Floats, v3: Floats, v4: Floats, frames: Floats) -> tuple[Floats, Floats, Floats]:
    """φ* between the planes (v1, v2) and (v3, v4), and the energy fractions of v1 and v3, all in `frames`."""
    angle, fraction1, fraction3 = np.empty(len(v1)), np.empty(len(v1)), np.empty(len(v1))
    for event in range(len(v1)):
        frame = load(frames[event])
        p1, p2 = to_rest_frame(load(v1[event]), frame), to_rest_frame(load(v2[event]), frame)
        p3, p4 = to_rest_frame(load(v3[event]), frame), to_rest_frame(load(v4[event]), frame)
        normal1, normal2 = unit3(cross3(p1, p2)), unit3(cross3(p3, p4))
        between = math.acos(min(max(dot3(normal1, normal2), -1.0), 1.0))
        # This is the usual p1·n2 > 0, in a form that also holds where p1 is the axis.
        angle[event] = 2 * math.pi - between if dot3(p1, normal2) > dot3(p2, normal2) else between
        fraction1[event], fraction3[event] = p1[0] / (p1[0] + p2[0]), p3[0] / (p3[0] + p4[0])
    return angle, fraction1, fraction3


def rest_fraction(plane: Plane) -> Floats:
    """The ρ's fraction of the energy in the a1's rest frame, which is the middle of its range in a fast a1."""
    a1 = squared_mass(plane.momentum)
    return (a1 - CHARGED_PION_MASS**2 + squared_mass(plane.first)) / (2 * a1)


def plane_y(plane: Plane, fraction: Floats, a1_y: A1Y) -> Floats:
    """y from the energy fraction of the plane's first member."""
    if not plane.is_a1:
        return 2 * fraction - 1
    middle = rest_fraction(plane)
    return np.where(fraction <= middle, fraction, -fraction) if a1_y == "split" else 2 * fraction - 1 - middle


def angle_and_ys(one: Plane, other: Plane, a1_y: A1Y) -> tuple[Floats, Floats, Floats]:
    angle, fraction1, fraction2 = acoplanarity(
        one.first, one.second, other.first, other.second, one.momentum + other.momentum
    )
    return angle, plane_y(one, fraction1, a1_y), plane_y(other, fraction2, a1_y)


@compiled()
def _in_visible_frame(momenta: Floats, visible1: Floats, visible2: Floats) -> Floats:
    """Momenta (events, particles, 4) in the rest frame of all pions, with the first tau's along −z."""
    turned = np.empty_like(momenta)
    for event in range(len(momenta)):
        frame = add(load(visible1[event]), load(visible2[event]))
        polar, azimuthal, radial = polar_axes(to_rest_frame(load(visible1[event]), frame))
        for index in range(momenta.shape[1]):
            energy, x, y, z = along_axes(to_rest_frame(load(momenta[event, index]), frame), (polar, azimuthal, radial))
            store(turned[event, index], (energy, -x, y, -z))
    return turned


def _four_vectors(pairs: MeasuredPairs) -> Columns:
    particles: dict[str, Floats] = {}
    visible = []
    for name, tau in zip(TAUS, pairs.taus, strict=True):
        pions = tau.four_momenta()
        visible.append(pions.sum(axis=1))
        particles |= {f"{name}_pi{index + 1}": pions[:, index] for index in range(tau.mode.size)}
        particles |= {f"{name}_{plane.name}": plane.momentum for plane in planes(tau) if not plane.is_a1}
    turned = _in_visible_frame(np.stack(list(particles.values()), axis=1), *visible)
    return {
        f"{name}_rest_{component}": turned[:, index, axis]
        for index, name in enumerate(particles)
        for axis, component in enumerate(("e", "px", "py", "pz"))
    }


def masses(pairs: MeasuredPairs) -> Columns:
    """Of each ρ candidate and each a1."""
    return {
        f"m_{name}_{'a1' if plane.is_a1 else plane.name}": invariant_mass(plane.momentum)
        for name, tau in zip(TAUS, pairs.taus, strict=True)
        for plane in planes(tau)
    }


def paper_features(pairs: MeasuredPairs, feature_set: str, a1_y: A1Y = "split") -> Columns:
    """`feature_set` joins any of phi, y, 4vec and m with '+'. The first tau should be the τ−."""
    groups = feature_set.split("+")
    features: Columns = {}
    if "phi" in groups or "y" in groups:
        for one, other in itertools.product(*map(planes, pairs.taus)):
            angle, y1, y2 = angle_and_ys(one, other, a1_y)
            pairing = f"{one.name}_{other.name}"
            if "phi" in groups:
                features[f"phi_{pairing}"] = angle
            if "y" in groups:
                features[f"y1_{pairing}"] = y1
                # The authors keep a charged ρ's y only against a ρ0.
                if not (one.is_a1 and other.kind is PlaneKind.CHARGED_RHO):
                    features[f"y2_{pairing}"] = y2
    if "4vec" in groups:
        features |= _four_vectors(pairs)
    if "m" in groups:
        features |= masses(pairs)
    return features
