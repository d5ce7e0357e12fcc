"""Which Pythia settings a study may hold, and which of Pythia's processes are also among our own."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator

# Pythia settings that a study may not hold, by how their names start, and what to do instead
RESERVED = {
    "init:": "a study may not load plugins",
    "include": "a study may not read other setting files",
    "main:": "the scale sets the number of events",
    "random:": "set seed",
    "beams:ecm": "set energy_gev",
    "beams:id": "the beams are e+ e-",
    "beams:frametype": "set energy_gev",
    "beams:lhef": "list the file under files",
    "pdf:lepton=": "set isr",
    "pdf:pset": "a study may not load PDF libraries",
    "pdf:phardset": "a study may not load PDF libraries",
    "print:": "Pythia runs silently",
}


def _allowed(setting: str) -> str:
    parts = re.fullmatch(r" *(\w+(?::[\w():+\-]+)+) *[= ] *([\w.,+\-{} ]+)", setting, re.ASCII)
    if parts is None or "::" in setting:
        raise ValueError(f"write one Pythia setting as 'Name:name = value', not {setting!r}")
    for start, instead in RESERVED.items():
        if f"{parts[1].lower()}=".startswith(start):
            raise ValueError(f"remove {setting!r}: {instead}")
    return setting


PythiaSettings = list[Annotated[str, AfterValidator(_allowed)]]


# These shape only Pythia's own hard processes, and would leave ours as they are.
OF_HARD_PROCESSES = re.compile(
    r"(phasespace|standardmodel|sigmaprocess|weak(z0|single|double|boson)\w*|higgssm|top|photoncollision):"
    r"|2[34]:(m0|mwidth|mmin|mmax|on|off|\d)|25:(m0|mwidth)|beams:(allowmomentumspread|sigmap)"
)

# The settings of Pythia's process, by the final states and the mechanism of ours
_FOUR_FERMIONS = "f f~ f f~"
_TWO_FERMIONS = ("WeakSingleBoson:ffbar2gmZ = on", "23:onMode = off")
COUNTERPARTS = {
    ("f f~ h", "all"): ("HiggsSM:ffbar2HZ = on",),
    ("f f~ h", "annihilation"): ("HiggsSM:ffbar2HZ = on",),
    ("f f~ h", "w_fusion"): ("HiggsSM:ff2Hff(t:WW) = on",),
    ("q q~", "all"): (*_TWO_FERMIONS, "23:onIfAny = 1 2 3 4 5"),
    ("ta- ta+", "all"): (*_TWO_FERMIONS, "23:onIfAny = 15"),
    (_FOUR_FERMIONS, "annihilation"): ("WeakDoubleBoson:ffbar2gmZgmZ = on",),
    (_FOUR_FERMIONS, "w_pair"): ("WeakDoubleBoson:ffbar2WW = on",),
    (_FOUR_FERMIONS, "single_w"): ("WeakBosonAndParton:fgm2Wf = on",),
    (_FOUR_FERMIONS, "scattering"): ("WeakBosonAndParton:fgm2gmZf = on",),
}


def plain_settings(settings: Sequence[str]) -> set[str]:
    """Without the differences of case and spacing."""
    return {" ".join(setting.lower().replace("=", " ").split()) for setting in settings}


def is_counterpart(settings: Sequence[str], final_states: Sequence[str], mechanism: str) -> bool:
    """Whether Pythia's process is ours, whatever it does about the photon and the mass of the Z."""
    switches = {line for line in plain_settings(settings) if not line.startswith(("weakz0:", "23:mmin"))}
    return any(switches == plain_settings(COUNTERPARTS.get((pattern, mechanism), ())) for pattern in final_states)


def needs_beam_photons(settings: Sequence[str]) -> bool:
    """Pythia takes the photon of an eγ process from the beams' radiation."""
    return any("fgm2" in line for line in plain_settings(settings))
