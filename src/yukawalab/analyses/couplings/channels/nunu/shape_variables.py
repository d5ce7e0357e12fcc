"""What the columns of `shapes.py` mean. Their order is that of the preselection's inputs."""

from yukawalab.analyses.couplings.baseline.variables import MOST_TRACKS, TRACK_COUNT
from yukawalab.events.variables import EnergyResponse, Range, Transform, Variable, cosine_of, in_gev, pure_number

CHARGE = Range(-MOST_TRACKS, MOST_TRACKS)
LOGARITHM = Range(-50, 50)

# The parts that are taken out of an event in turn, to see whether the rest is a W or a Z boson
PARTS = {
    "third1": "jet 1 of 3",
    "third2": "jet 2 of 3",
    "third3": "jet 3 of 3",
    "sparsest": "the sparsest of 3 jets",
    "sparsest_of_four": "the sparsest of 4 jets",
    "tau1": "the most isolated tau",
    "tau2": "the second isolated tau",
    "w_tau": "the tau beside a W",
    "photon": "the most isolated photon",
}


def _tracks(name: str, label: str) -> Variable:
    return pure_number(f"n_tracks_{name}", f"Tracks in {label}", TRACK_COUNT, transform="log")


def _jet(name: str, label: str) -> list[Variable]:
    return [
        in_gev(f"e_{name}", f"Energy of {label}"),
        in_gev(f"m_{name}", f"Mass of {label}", transform="log"),
        cosine_of(f"cos_{name}", f"{label} to the beam"),
        _tracks(name, label),
    ]


def _without(part: str) -> list[Variable]:
    return [
        in_gev(f"m_without_{part}", f"Mass without {PARTS[part]}"),
        in_gev(f"e_without_{part}", f"Energy without {PARTS[part]}"),
    ]


def _against_missing(name: str, label: str) -> list[Variable]:
    return [
        cosine_of(f"cos_{name}_missing", f"{label} to the missing momentum"),
        pure_number(f"forward_charge_{name}", f"Forward charge of {label}", CHARGE),
    ]


def _core(part: str) -> list[Variable]:
    label = PARTS[part]
    return [
        *_without(part),
        in_gev(f"e_{part}", f"Energy of {label}", transform="log"),
        in_gev(f"e_{part}_ring", f"Energy around {label}", transform="log"),
        cosine_of(f"cos_{part}_nearest", f"{label} to its nearest particle"),
        cosine_of(f"cos_{part}", f"{label} to the beam"),
    ]


def _tau(part: str, mass_transform: Transform) -> list[Variable]:
    label = PARTS[part]
    return [
        *_core(part),
        in_gev(f"m_{part}", f"Mass of {label}", transform=mass_transform),
        in_gev(f"e_{part}_seed", f"Energy of the seed of {label}", transform="log"),
        _tracks(part, label),
        *_against_missing(part, label),
        pure_number(f"rest_charge_{part}", f"Charge of {label} times the event's", CHARGE),
    ]


WHOLE_EVENT = (
    in_gev("e_photons", "Energy of the photons"),
    in_gev("e_neutral_hadrons", "Energy of the neutral hadrons"),
    in_gev("e_forward", "Energy near the beams", transform="log"),
    in_gev("e_transverse", "Transverse energy"),
    in_gev("e_soft", "Energy of the soft particles"),
    pure_number("total_charge", "Size of the total charge", CHARGE),
    cosine_of("cos_visible", "the visible momentum to the beam"),
    # The constraint takes out any common factor of the momenta.
    in_gev("constrained_mass", "Mass if the recoil is a Z boson", EnergyResponse.UNCHANGED),
    *(pure_number(f"log_y{jets}{jets + 1}", f"ln $Y_{{{jets}{jets + 1}}}$", LOGARITHM) for jets in (2, 3, 4, 5)),
)
TWO_JETS = (
    *_jet("jet1", "jet 1"),
    *_jet("jet2", "jet 2"),
    cosine_of("cos_opening", "the angle between the jets"),
    cosine_of("cos_acoplanarity", "the azimuth between the jets"),
    *_against_missing("jet1", "jet 1"),
    *_against_missing("jet2", "jet 2"),
)
THREE_JETS = (
    *_jet("third1", PARTS["third1"]),
    *_jet("third2", PARTS["third2"]),
    *_jet("third3", PARTS["third3"]),
    *_without("third1"),
    *_without("third2"),
    *_without("third3"),
    *_without("sparsest"),
)
FOUR_JETS = (
    in_gev("e_fourth_jet", "Energy of jet 4 of 4", transform="log"),
    in_gev("m_w_pair", "Mass of the pair of jets most like a W"),
    in_gev("m_other_pair", "Mass of the other pair of jets"),
    _tracks("sparsest_of_four", PARTS["sparsest_of_four"]),
    *_without("sparsest_of_four"),
)
ISOLATED = (*_tau("tau1", "log"), *_tau("tau2", "log"), *_tau("w_tau", "linear"), *_core("photon"))
