"""The card of a detector at an e+e- collider."""

from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from yukawalab.config.base import Fraction, Settings


class TrackResolution(Settings):
    """σ(p_T)/p_T = constant ⊕ slope p_T, in a range of |η| at the calorimeter. Ranges that overlap add up."""

    eta_min: NonNegativeFloat = 0.0
    """Lower end of |η|."""
    eta_max: PositiveFloat
    """Upper end of |η|."""
    constant: NonNegativeFloat
    """The constant term."""
    slope: NonNegativeFloat
    """The term that grows with p_T, in 1/GeV."""


class Tracker(Settings):
    radius_mm: PositiveFloat
    """Radius at which the calorimeters begin."""
    half_length_mm: PositiveFloat
    """Distance along the beam at which the calorimeters begin."""
    field_tesla: PositiveFloat
    """The solenoid's field."""
    pt_min_gev: NonNegativeFloat
    """Least p_T of a track."""
    eta_max: PositiveFloat
    """Largest |η| of the point where a track reaches the calorimeter."""
    efficiency: Fraction = 1.0
    """The fraction of the tracks in that range that are found."""
    true_masses: bool
    """Give each track its true mass, as Delphes does. Otherwise it has that of a pion, or of its lepton tag."""
    hadron_resolution: list[TrackResolution]
    """σ(p_T)/p_T = constant ⊕ slope p_T for hadrons, by |η| at the calorimeter. Ranges that overlap add up."""
    lepton_resolution: list[TrackResolution]
    """The same for electrons and muons."""


class Calorimeter(Settings):
    stochastic: NonNegativeFloat
    """σ(E)/E = stochastic/√E ⊕ constant ⊕ noise/E, with E in GeV."""
    constant: NonNegativeFloat
    """The constant term of σ(E)/E."""
    noise_gev: NonNegativeFloat = 0.0
    """The noise term of σ(E)."""
    eta_max: float = Field(gt=0, le=10)
    """Largest |η| of the towers."""
    eta_towers: int = Field(gt=0, le=2000)
    """Towers between -eta_max and eta_max."""
    phi_towers: int = Field(gt=0, le=2000)
    """Towers around the beam."""
    energy_min_gev: NonNegativeFloat
    """Least energy of a tower, and of a neutral particle made from it."""
    significance_min: NonNegativeFloat
    """Least E/σ of the same."""


class Vertexing(Settings):
    constant_um: PositiveFloat
    """Impact parameters have σ = constant ⊕ scattering/(p sin^1.5 θ), in both directions across the track."""
    scattering_um: NonNegativeFloat
    """The multiple-scattering term, for p in GeV."""


class Identification(Settings):
    time_resolution_ps: PositiveFloat
    """Resolution of a track's time of arrival at the calorimeter."""
    ionisation_resolution: PositiveFloat
    """Relative resolution of dE/dx or dN/dx, for a track that crosses the whole radius."""
    beta_gamma: list[PositiveFloat] = Field(min_length=2)
    """Rising values of p/m at which `ionisation` is given."""
    ionisation: list[PositiveFloat]
    """Mean ionisation at each `beta_gamma`, in any unit."""
    lepton_energy_min_gev: NonNegativeFloat
    """Least energy for a track to be tagged as an electron or a muon."""
    lepton_efficiency: Fraction
    """The fraction of electrons and muons that are tagged."""
    lepton_fake_rate: Fraction
    """The fraction of charged hadrons that are tagged as an electron or a muon."""

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        if len(self.beta_gamma) != len(self.ionisation) or self.beta_gamma != sorted(set(self.beta_gamma)):
            raise ValueError("give one ionisation for each beta_gamma, in rising order of beta_gamma")
        return self


class BTag(Settings):
    radius: PositiveFloat
    """Radius of the anti-kT jets, and of the cone in which a quark gives a jet its flavour."""
    pt_min_gev: NonNegativeFloat
    """Least p_T of those jets."""
    b_efficiency: Fraction
    """The fraction of b jets that are tagged."""
    c_mistag: Fraction
    """The fraction of c jets that are tagged."""
    light_mistag: Fraction
    """The fraction of other jets that are tagged."""


class Detector(Settings):
    name: str
    """The card's name in reports."""
    tracker: Tracker
    """The tracking volume, a cylinder in a uniform field."""
    ecal: Calorimeter
    """The electromagnetic calorimeter."""
    hcal: Calorimeter
    """The hadron calorimeter."""
    vertexing: Vertexing
    """Track impact parameters."""
    identification: Identification
    """Particle identification by ionisation, time of flight and lepton tags."""
    b_tag: BTag
    """The parametrised b tag. Only the CNN's fourth colour uses it."""
