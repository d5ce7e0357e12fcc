"""Hard events as the text of a Les Houches file.

The incoming particles are the beams before ISR, and its photons are outgoing. So the shower must add no ISR of its own.
"""

import math
from collections.abc import Mapping
from xml.sax.saxutils import escape

import numpy as np

from yukawalab.arrays import Floats, Ints, Mask, compiled
from yukawalab.generation.hard.events import Events
from yukawalab.generation.hard.model import ALPHA, ELECTRON, PHOTON, Z, is_quark
from yukawalab.generation.hard.sampler import CrossSection
from yukawalab.kinematics.momenta import invariant_mass, transverse

FOOTER = b"</LesHouchesEvents>\n"
# Without this, Pythia ignores the helicities of a τ+ τ- pair. With it, its own H → ττ lose their spin correlation.
TAU_SETTING = "TauDecays:externalMode = 0"
# What Pythia needs to take incoming particles whose energies differ from those of the beams.
SPREAD_SETTINGS = ("LesHouches:matchInOut = off", "Check:event = off")
PB_PER_FB = 1e-3
STRONG_COUPLING = 0.118  # the format asks for it; no amplitude uses it
SOFTEST_PHOTON = 1e-7  # GeV; a softer one is below the last digit of the beam's energy
SOFTEST_SCALE = 1e-3  # GeV
INCOMING, OUTGOING, RESONANCE = -1, 1, 2
FIRST_COLOUR, NO_SPIN = 501, 9
PDG, STATUS, FIRST_MOTHER, LAST_MOTHER, COLOUR, ANTICOLOUR, SPIN = range(7)

OPENING, CLOSING = (np.frombuffer(tag, np.uint8) for tag in (b"<event>\n", b"</event>\n"))
SPACE, NEWLINE, MINUS, PLUS, POINT, LETTER_E, ZERO = b" \n-+.e0"
DIGITS = 10  # after the point
POWERS_OF_TEN = 10.0 ** np.arange(-99, 120)
LONGEST_LINE = 160  # bytes


def header(energy: float, cross_section: CrossSection, settings: Mapping[str, object], unit_weights: bool) -> bytes:
    """Everything before the first event. The `settings` are written for people to read."""
    value, error = PB_PER_FB * cross_section.value, PB_PER_FB * cross_section.error
    described = "".join(escape(f"{name} = {setting}\n") for name, setting in settings.items())
    return (
        f'<LesHouchesEvents version="3.0">\n<header>\n<yukawalab>\n{described}</yukawalab>\n</header>\n<init>\n'
        f"{ELECTRON} {-ELECTRON} {energy / 2:.10e} {energy / 2:.10e} 0 0 0 0 {3 if unit_weights else 4} 1\n"
        f"{value:.10e} {error:.10e} {value:.10e} 1\n</init>\n"
    ).encode()


def event_text(events: Events, unit: float) -> bytes:
    """The <event> blocks. A weight of 1 is written as `unit` fb, in pb."""
    codes, values, is_present = _rows(events)
    # Resonances shower from their own masses. A scattered electron radiates only up to the p_T that it took.
    is_scattered = (events.mothers == 0) & (np.abs(events.pdg) == ELECTRON)
    total_mass = invariant_mass(events.momenta.sum(axis=1))
    scale = np.where(is_scattered, transverse(events.momenta), total_mass[:, None]).min(axis=1)
    summary = np.empty((len(events), 4))
    summary[:, 0], summary[:, 1] = PB_PER_FB * unit * events.weight, np.maximum(scale, SOFTEST_SCALE)
    summary[:, 2:] = ALPHA, STRONG_COUPLING
    text = np.empty(LONGEST_LINE * (is_present.sum() + len(events)), np.uint8)
    return text[: _write_events(summary, codes, values, is_present, text)].tobytes()


def _rows(events: Events) -> tuple[Ints, Floats, Mask]:
    """By event and row: the codes, (E, px, py, pz, m), and whether it is written. Beams, bosons, particles, photons."""
    fermions = [index for index, particle in enumerate(events.pdg) if 0 < particle < Z]
    first_final = 2 + len(fermions)
    final = slice(first_final, first_final + len(events.pdg))
    codes = np.zeros((len(events), final.stop + 2, 7), np.int32)
    values = np.zeros((*codes.shape[:2], 5))
    is_present = np.ones(codes.shape[:2], bool)

    codes[..., SPIN] = NO_SPIN
    codes[:, :2, PDG], codes[:, :2, STATUS] = (ELECTRON, -ELECTRON), INCOMING
    values[:, :2, 0], values[:, :2, 3] = events.beam_energies, events.beam_energies * (1, -1)
    codes[:, 2:, STATUS], codes[:, 2:, FIRST_MOTHER], codes[:, 2:, LAST_MOTHER] = OUTGOING, 1, 2
    codes[:, final, PDG], codes[:, final, SPIN] = events.pdg, np.where(events.spins, events.spins, NO_SPIN)
    values[:, final, :4], values[:, final, 4] = events.momenta, events.masses
    codes[:, -2:, PDG], values[:, -2:, :4] = PHOTON, events.photons
    is_present[:, -2:] = events.photons[..., 0] > SOFTEST_PHOTON

    every = np.arange(len(events))
    for row, fermion in enumerate(fermions, 2):
        partner, boson = events.partners[:, fermion], events.mothers[:, fermion]
        pair = events.momenta[:, fermion] + events.momenta[every, partner]
        codes[:, row, PDG], codes[:, row, STATUS] = boson, RESONANCE
        values[:, row, :4], values[:, row, 4] = pair, invariant_mass(pair)
        is_present[:, row] = boson != 0
        mothers = np.where(is_present[:, row, None], is_present[:, : row + 1].sum(axis=1, keepdims=True), (1, 2))
        for daughter, line in ((fermion, COLOUR), (partner, ANTICOLOUR)):
            codes[every, first_final + daughter, FIRST_MOTHER : LAST_MOTHER + 1] = mothers
            if is_quark(events.pdg[fermion]):
                codes[every, first_final + daughter, line] = FIRST_COLOUR + row - 2
    return codes, values, is_present


@compiled()
def _write_events(summary: Floats, codes: Ints, values: Floats, is_present: Mask, text: Ints) -> int:
    """Python's own formatting would take several times as long as making the events."""
    end = 0
    for event in range(len(summary)):
        for letter in OPENING:
            text[end] = letter
            end += 1
        rows = 0
        for row in range(codes.shape[1]):
            rows += is_present[event, row]
        end = _write_integer(1, text, _write_integer(rows, text, end))
        for column in range(summary.shape[1]):
            end = _write_real(summary[event, column], text, end)
        text[end - 1] = NEWLINE
        for row in range(codes.shape[1]):
            if is_present[event, row]:
                for column in range(SPIN):
                    end = _write_integer(codes[event, row, column], text, end)
                for column in (1, 2, 3, 0, 4):
                    end = _write_real(values[event, row, column], text, end)
                end = _write_integer(codes[event, row, SPIN], text, _write_integer(0, text, end))  # after the lifetime
                text[end - 1] = NEWLINE
        for letter in CLOSING:
            text[end] = letter
            end += 1
    return end


@compiled(inline="always")
def _write_digits(number: int, digits: int, text: Ints, end: int) -> int:
    for place in range(end + digits - 1, end - 1, -1):
        text[place] = ZERO + number % 10
        number //= 10
    return end + digits


@compiled()
def _write_integer(number: int, text: Ints, end: int) -> int:
    """Of up to three digits, with a space after it. Returns the new end of the text."""
    text[end] = MINUS
    size = abs(number)
    end = _write_digits(size, 1 + (size > 9) + (size > 99), text, end + (number < 0))
    text[end] = SPACE
    return end + 1


@compiled()
def _write_real(number: float, text: Ints, end: int) -> int:
    """As the format "%.10e " would, but a zero as "0"."""
    if abs(number) < 1e-90:
        return _write_integer(0, text, end)
    exponent = math.floor(math.log10(abs(number)))
    mantissa = round(abs(number) * POWERS_OF_TEN[99 + DIGITS - exponent])
    if mantissa >= 10 ** (DIGITS + 1):
        mantissa, exponent = mantissa // 10, exponent + 1
    text[end] = MINUS
    end = _write_digits(mantissa // 10**DIGITS, 1, text, end + (number < 0))
    text[end] = POINT
    end = _write_digits(mantissa, DIGITS, text, end + 1)
    text[end], text[end + 1] = LETTER_E, MINUS if exponent < 0 else PLUS
    end = _write_digits(abs(exponent), 2, text, end + 2)
    text[end] = SPACE
    return end + 1
