"""The tau's constants and decay modes. Masses and couplings are TAUOLA's, in GeV."""

from dataclasses import dataclass

from yukawalab.errors import InputError

TAU_MASS = 1.777
CHARGED_PION_MASS = 0.139570
NEUTRAL_PION_MASS = 0.134976
TAU_DECAY_LENGTH = 0.08703  # cτ in mm
FERMI_CONSTANT = 1.16637e-5
V_UD = 0.975

# Compiled loops take a mode and a current as integers.
PI, RHO, A1, A1_ONE_PRONG, LEPTON = range(5)
STD, ALT, BBR, RCHL = range(4)
CURRENTS = {"std": STD, "alt": ALT, "bbr": BBR, "rchl": RCHL}


@dataclass(frozen=True)
class Mode:
    """A decay mode. Its products are listed without the tau neutrino, identical pions first."""

    name: str
    number: int  # in tables: 5 (tracks − 1) + π0s, as CMS counts, or minus a lepton's PDG code
    code: int
    masses: tuple[float, ...]
    charged: tuple[bool, ...]
    branching_ratio: float

    @property
    def size(self) -> int:
        """The number of products."""
        return len(self.masses)

    @property
    def is_leptonic(self) -> bool:
        return self.code == LEPTON

    @property
    def is_a1(self) -> bool:
        """Only these decays depend on the three-pion current."""
        return self.code in (A1, A1_ONE_PRONG)


_CHARGED, _NEUTRAL = CHARGED_PION_MASS, NEUTRAL_PION_MASS
MODES = {
    mode.name: mode
    for mode in (
        Mode("e", -11, LEPTON, (0.000511, 0.0), (True, False), 0.1782),
        Mode("mu", -13, LEPTON, (0.105658, 0.0), (True, False), 0.1739),
        Mode("pi", 0, PI, (_CHARGED,), (True,), 0.1082),
        Mode("rho", 1, RHO, (_CHARGED, _NEUTRAL), (True, False), 0.2549),
        Mode("a1", 10, A1, (_CHARGED, _CHARGED, _CHARGED), (True, True, True), 0.0899),
        Mode("a1_1p", 2, A1_ONE_PRONG, (_NEUTRAL, _NEUTRAL, _CHARGED), (False, False, True), 0.0926),
    )
}
MODES_BY_PIONS = {1: MODES["pi"], 2: MODES["rho"], 3: MODES["a1"]}  # where no mode is named


def mode_named(name: str) -> Mode:
    if name not in MODES:
        raise InputError(f"unknown tau decay mode {name!r}; choose from {', '.join(MODES)}")
    return MODES[name]


def channel_modes(channel: str) -> tuple[Mode, Mode]:
    """The two modes of a channel such as `a1-rho`."""
    first, _, second = channel.partition("-")
    if first not in MODES or second not in MODES:
        raise InputError(f"unknown channel {channel!r}; join two of {', '.join(MODES)} with '-', as in a1-rho")
    return MODES[first], MODES[second]


def current_covers(current: str, *modes: Mode) -> bool:
    """Resonance chiral theory was fitted to the three-prong a1 alone."""
    return CURRENTS[current] != RCHL or all(mode.code != A1_ONE_PRONG for mode in modes)


def current_code(current: str, *modes: Mode) -> int:
    """The code of a three-pion current, checked against the modes that it is to serve."""
    if current not in CURRENTS:
        raise InputError(f"unknown current {current!r}; choose from {', '.join(CURRENTS)}")
    if not current_covers(current, *modes):
        raise InputError("the rchl current covers only the three-prong a1; use std, alt or bbr for a1_1p")
    return CURRENTS[current]
