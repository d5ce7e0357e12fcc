"""The schema of the tau CP studies and of their detector cards."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from yukawalab.config.base import Settings, Study

Current = Literal["std", "alt", "bbr", "rchl"]
PionLevel = Literal["exact", "smeared"]
FeatureSet = Literal["phi+4vec+y+m", "phi+4vec+y", "phi+4vec+m", "4vec", "phi+4vec", "phi+y+m", "phi+y"]
A1Y = Literal["split", "printed"]
HadronicMode = Literal["pi", "rho", "a1", "a1_1p"]

_MODES = get_args(HadronicMode)
# Each channel's two modes, the heavier first.
CHANNELS = {
    f"{first}-{second}": (first, second) for index, first in enumerate(_MODES) for second in _MODES[: index + 1]
}
PAPER_CHANNELS = ("rho-rho", "a1-rho", "a1-a1")


class InputSet(StrEnum):
    """What is measured beside the pions. A member prints as it is spelt in a study file."""

    has_missing_pt: bool
    has_impacts: bool

    PIONS = "pions", False, False
    WITH_MISSING_PT = "pions+met", True, False
    WITH_IMPACTS = "pions+met+ip", True, True

    def __new__(cls, spelling: str, has_missing_pt: bool = False, has_impacts: bool = False) -> Self:
        member = str.__new__(cls, spelling)
        member._value_ = spelling
        member.has_missing_pt = has_missing_pt
        member.has_impacts = has_impacts
        return member

    def includes(self, other: InputSet) -> bool:
        lacks_missing_pt = other.has_missing_pt and not self.has_missing_pt
        lacks_impacts = other.has_impacts and not self.has_impacts
        return not (lacks_missing_pt or lacks_impacts)

    @classmethod
    def covering(cls, wanted: Iterable[InputSet]) -> InputSet:
        """The fewest inputs that include all of `wanted`."""
        wanted = list(wanted)
        return next(inputs for inputs in cls if all(inputs.includes(other) for other in wanted))


def _known_channel(channel: str) -> str:
    if channel not in CHANNELS:
        raise ValueError(f"unknown channel {channel!r}; choose from {', '.join(CHANNELS)}")
    return channel


def _distinct(values: list[object]) -> list[object]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"{value!r} is listed twice; remove one")
    return values


Channel = Annotated[str, AfterValidator(_known_channel)]
Distinct = AfterValidator(_distinct)


class PionDetector(Settings):
    """Gaussian resolutions."""

    track_theta: NonNegativeFloat
    """σ(θ) of a charged pion, in radians."""
    track_phi: NonNegativeFloat
    """σ(φ) of a charged pion, in radians."""
    track_inverse_momentum: NonNegativeFloat
    """σ(1/p) of a charged pion, in 1/GeV."""
    neutral_eta: NonNegativeFloat
    """σ(η) of a π0."""
    neutral_phi: NonNegativeFloat
    """σ(φ) of a π0, in radians."""
    neutral_relative_et: float = Field(ge=0, le=0.3)
    """σ(E_T)/E_T of a π0."""
    missing_pt: PositiveFloat | None = None
    """σ of the missing p_T on each axis, in GeV. Without it, the missing p_T is not measured."""
    impact: PositiveFloat | None = None
    """σ of a stiff track's impact parameter on each axis, in mm. Without it, none is measured."""
    impact_scattering: NonNegativeFloat = 0.0
    """Divided by the track's p_T and added to `impact` in quadrature, in mm GeV."""

    def scaled(self, factor: float) -> Self:
        """The card with every resolution multiplied by `factor`."""
        return self.model_copy(update={name: factor * value for name, value in self if value is not None})


class GluonFusion(Settings):
    energy: float = Field(default=13000.0, ge=1000, le=200_000)
    """Centre-of-mass energy of the protons, in GeV."""
    higgs_mass: float = Field(default=125.0, ge=50, le=500)
    """In GeV."""


class Selection(Settings):
    tau_pt: NonNegativeFloat = 20.0
    """Least p_T of each tau's pions together, in GeV."""
    pion_pt: NonNegativeFloat = 1.0
    """Least p_T of every pion, in GeV."""
    tau_eta: PositiveFloat | None = None
    """Largest |η| of each tau's pions together. The paper's code has no such cut."""


class PaperMethod(Settings):
    feature_sets: Annotated[list[FeatureSet], Distinct]
    """A network is trained on each: phi+4vec+y+m, phi+4vec+y, phi+4vec+m, 4vec, phi+4vec, phi+y+m, phi+y."""
    detectors: Annotated[list[PionLevel], Distinct, Field(min_length=1)]
    """The pions to train on: exact, smeared or both."""
    a1_y: A1Y = "split"
    """y of an a1 plane. `split` changes sign where the modulation does; `printed` is the paper's formula."""
    target: Literal["classes", "coefficients"] = "classes"
    """`classes` is scalar against pseudoscalar. `coefficients` is c0, c_cos and c_sin, which can fit φ."""
    schedule: Literal["one-cycle", "constant"] = "one-cycle"
    """Adam's learning rate, which the paper does not state. Its group's code keeps it `constant` at 0.001."""


class TauFiles(Settings):
    files: list[str] = Field(min_length=1)
    """Files or globs, relative to the study file. They replace the generated events of their channels."""
    channels: Annotated[list[Channel], Distinct] | None = None
    """The channels to take from the files, if not all of the study's."""
    spin: Literal["uncorrelated", "correlated"]
    """How the taus were decayed: `uncorrelated`, as in TUPLE files, or `correlated` at `phi_degrees`."""
    phi_degrees: float | None = Field(default=None, ge=-180, le=180)
    """The mixing angle at which correlated taus were generated: 0 for a Standard Model sample."""
    reconstructed: bool = False
    """True for tables of measured pions, which skip our detector. The study then has no exact pions."""
    tauspinner_degrees: float | None = Field(default=None, ge=-180, le=180)
    """Take the spin from the columns weight_even, weight_odd and weight_mixed, the last at TauSpinner's θ."""
    sum_weights: dict[Channel, PositiveFloat] = Field(default={})
    """For skimmed files, each channel's sum of event weights before the skim. It sets the acceptance."""

    @model_validator(mode="after")
    def _has_one_spin_state(self) -> Self:
        if (self.spin == "correlated") != (self.phi_degrees is not None):
            raise ValueError("set phi_degrees if spin is correlated, and only then")
        if self.tauspinner_degrees is not None and not self.reconstructed:
            raise ValueError("tauspinner_degrees is for reconstructed samples; true momenta give their own weights")
        if self.tauspinner_degrees is not None and abs((self.tauspinner_degrees + 45) % 90 - 45) < 1:
            raise ValueError("tauspinner_degrees: a mixed weight needs an angle between even and odd, such as 45")
        return self


class Measurement(Settings):
    detector: PionLevel
    """Whether the pions are exact or smeared. Missing p_T and impact parameters are always smeared."""
    inputs: InputSet = Field(strict=False)  # a study file gives its spelling
    """What is measured: pions, pions+met or pions+met+ip."""
    standalone: bool = False
    """Also train the network that needs no neutrino integral when it is applied."""


class Fit(Settings):
    measurement: str
    """The entry of `measurements` on which φ is fitted."""
    events: PositiveInt = 1000
    """Selected signal events in the experiment, shared among the channels."""
    true_degrees: float = Field(default=0.0, ge=-90, le=90)
    """The mixing angle that the scan assumes."""
    resolution_uncertainty: float = Field(default=0.1, gt=0, le=0.5)
    """Relative uncertainty common to all resolutions."""


class TauSizes(Settings):
    higgs_momenta: int = Field(ge=200)
    """Pythia events for each of the training, validation and test samples, which reuse them."""
    training_events: int = Field(ge=500)
    """For each channel, before the cuts."""
    validation_events: int = Field(ge=500)
    """For each channel, before the cuts."""
    test_events: int = Field(ge=500)
    """For each channel, before the cuts."""
    paper_layers: list[PositiveInt] = Field(min_length=1)
    """Hidden widths of the paper's network."""
    paper_epochs: PositiveInt
    """Epochs of the paper's network."""
    paper_epochs_a1_a1: PositiveInt
    """The same for a1-a1."""
    paper_batch_sizes: list[PositiveInt] = Field(min_length=1)
    """Each is tried with each dropout rate, and the least validation loss wins."""
    paper_dropouts: list[Annotated[float, Field(ge=0, le=0.9)]] = Field(min_length=1)
    """Dropout rates to try."""
    bootstrap_replicas: int = Field(default=1000, ge=10)
    """For the statistical error of an AUC."""
    smearing_seeds: int = Field(default=200, ge=3)
    """For the error of an AUC from the smearing."""
    smearing_events: int = Field(ge=500)
    """Test events, before the cuts, that are smeared again. The spread is scaled to the whole sample."""
    integral_samples: int = Field(default=64, ge=4)
    """Draws of the true pions for each tau in the neutrino integral. A tau with a π0 takes twice as many."""
    network_width: PositiveInt = 128
    """Hidden width of the stand-alone network."""
    network_epochs: PositiveInt = 20
    """Epochs of the stand-alone network."""
    toys: int = Field(default=2000, ge=20)
    """Toy experiments for each mixing angle and variation."""


class NamedSample(NamedTuple):
    name: str
    sample: TauFiles


class TauStudy(Study[TauSizes]):
    kind: Literal["tau-cp"]
    """The analysis to run."""
    channels: Annotated[list[Channel], Distinct, Field(min_length=1)]
    """Pairs of pi, rho, a1 (three prongs) and a1_1p (one prong), the heavier first, as in a1-rho."""
    both_charge_orders: bool = True
    """If false, the channel's first mode always comes from the τ−, as in the paper's samples."""
    current: Current = "std"
    """The three-pion current of the samples and of the neutrino integral: std, alt, bbr or rchl."""
    other_currents: Annotated[list[Current], Distinct] = Field(default_factory=list)
    """The test events are also reweighted to each of these."""
    production: GluonFusion = Field(default_factory=GluonFusion)
    """gg → H in Pythia."""
    detector: PionDetector
    """The detector card."""
    selection: Selection = Field(default_factory=Selection)
    """Cuts on the measured pions."""
    samples: dict[str, TauFiles] = Field(default_factory=dict)
    """Your own events. They are parted for training, validation and test in the ratio of the scale's sizes."""
    paper: PaperMethod
    """The paper's network, for the channels rho-rho, a1-rho and a1-a1."""
    measurements: dict[str, Measurement] = Field(default_factory=dict)
    """A set of measured quantities, on which the neutrino integral and our networks run."""
    fit: Fit | None = None
    """The likelihood fit of the mixing angle."""

    @property
    def alternative_currents(self) -> list[Current]:
        return [current for current in self.other_currents if current != self.current]

    @property
    def detectors(self) -> list[PionLevel]:
        return sorted({*self.paper.detectors, *(each.detector for each in self.measurements.values())})

    @property
    def main_measurement(self) -> Measurement:
        """The one that `features` and `apply` take unless told otherwise."""
        if self.fit:
            return self.measurements[self.fit.measurement]
        richest = (each for each in self.measurements.values() if each.inputs is self.all_inputs)
        return next(richest, Measurement(detector=self.paper.detectors[0], inputs=InputSet.PIONS))

    @property
    def all_inputs(self) -> InputSet:
        """What any of the measurements needs."""
        return InputSet.covering(each.inputs for each in self.measurements.values())

    def channels_of(self, sample: TauFiles) -> list[str]:
        return list(sample.channels or self.channels)

    def sample_of(self, channel: str) -> NamedSample | None:
        """None for a generated channel."""
        for name, sample in self.samples.items():
            if channel in self.channels_of(sample):
                return NamedSample(name, sample)
        return None

    def is_reconstructed(self, channel: str) -> bool:
        named = self.sample_of(channel)
        return named is not None and named.sample.reconstructed

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        modes = {mode for channel in self.channels for mode in CHANNELS[channel]}
        if "rchl" in (self.current, *self.other_currents) and "a1_1p" in modes:
            raise ValueError(
                "channels: rchl covers only the three-prong a1; drop a1_1p, or drop rchl from the currents"
            )
        if not self.measurements and not (self.paper.feature_sets and set(self.channels) <= set(PAPER_CHANNELS)):
            raise ValueError(
                f"channels: without measurements, a study needs paper.feature_sets and channels among "
                f"{', '.join(PAPER_CHANNELS)}; use tau-cp for the others"
            )
        seen: dict[tuple[str, str], str] = {}
        for name, measurement in self.measurements.items():
            if measurement.inputs.has_missing_pt and self.detector.missing_pt is None:
                raise ValueError(f"measurements.{name}: met needs detector.missing_pt; set it in the card")
            if measurement.inputs.has_impacts and self.detector.impact is None:
                raise ValueError(f"measurements.{name}: ip needs detector.impact; set it in the card")
            twin = seen.setdefault((measurement.detector, measurement.inputs), name)
            if twin != name:
                raise ValueError(f"measurements.{name}: it repeats measurements.{twin}; change one")
        if self.fit and self.fit.measurement not in self.measurements:
            names = ", ".join(self.measurements) or "none yet; add one"
            raise ValueError(f"fit.measurement: {self.fit.measurement!r} is not among the measurements ({names})")
        return self

    @model_validator(mode="after")
    def _fits_its_samples(self) -> Self:
        """Reconstructed events have no exact pions, so the study loses what is made of those."""
        for name, sample in self.samples.items():
            channels = self.channels_of(sample)
            for channel in (*channels, *sample.sum_weights):
                if channel not in self.channels or channel not in channels:
                    raise ValueError(f"samples.{name}: add {channel} to the channels, or remove it here")
                if self.sample_of(channel) != NamedSample(name, sample):
                    raise ValueError(f"samples.{name}: another sample has {channel}; set the channels of each")
        if not any(sample.reconstructed for sample in self.samples.values()):
            return self
        smeared = {name: each for name, each in self.measurements.items() if each.detector == "smeared"}
        if (self.measurements and not smeared) or (self.fit and self.fit.measurement not in smeared):
            raise ValueError("measurements: reconstructed samples have no exact pions; set detector to smeared")
        paper = self.paper.model_copy(update={"detectors": ["smeared"]})
        return self.model_copy(update={"measurements": smeared, "paper": paper})
