"""The study file of e+e- → ννH(→ jj)."""

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from yukawalab.config.base import Fraction, Settings, Study
from yukawalab.config.detector import Detector
from yukawalab.config.dijet_catalogue import CHANNELS, DEFAULT_CHANNEL, METHODS, PRESELECTION
from yukawalab.config.pythia_settings import PythiaSettings, needs_beam_photons


def _one_of(names: Collection[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"should be {' or '.join(map(repr, names))}, not {name!r}")
        return name

    return AfterValidator(check)


MethodName = Annotated[str, _one_of(METHODS)]
ChannelName = Annotated[str, _one_of(CHANNELS)]
Mechanism = Literal["all", "annihilation", "w_pair", "scattering", "two_photon", "single_w", "w_fusion"]
HardCut = Literal["pair_mass", "quark_pair_mass", "electron_degrees", "electron_energy"]


class Process(Settings):
    label: str | None = None
    """The name in tables and figures, if not the key."""
    role: Literal["signal", "background"] = "background"
    """A signal has a Higgs boson, whose decays are generated apart, and weighted by `branching_ratios`."""
    enabled: bool = True
    """False leaves the process out."""
    final_states: list[str] = Field(default=[])
    """Of our own hard process, such as "ve ve~ b b~". The labels q, l-, vl and f, with q~, l+, vl~ and f~, stand for
    any quark, charged lepton, neutrino and fermion."""
    mechanism: Mechanism = "all"
    """The part of those final states that it holds: all, annihilation, w_pair, scattering, two_photon, single_w or
    w_fusion."""
    cuts: dict[HardCut, NonNegativeFloat] = Field(default={})
    """Lower limits on those final states: pair_mass (10 GeV unless given), quark_pair_mass, electron_degrees and
    electron_energy."""
    pythia: PythiaSettings = Field(default=[])
    """The settings that switch one of Pythia's processes on. It replaces our own hard process."""
    files: list[str] = Field(default=[])
    """Files or globs, relative to the study file. They replace the generated sample of this name."""
    weights: Literal["relative", "fb", "pb"] = "relative"
    """The files' event weights are relative, or add up to the cross section in fb or pb."""
    sum_weights: PositiveFloat | None = None
    """For skimmed files, the sum of the weights of all the events before the skim."""
    higgs_decay: Literal["bb", "cc", "ss", "gg", "other"] | None = None
    """For signal files without a generator record, the one Higgs decay that they hold."""
    z_decays: Literal["all", "invisible", "visible"] = "all"
    """Which decays of a Z made in the collision belong to the process. A Z from H → ZZ* decays freely."""
    isr: bool | None = None
    """Initial-state radiation for this process, if not the study's."""
    cross_section_fb: PositiveFloat | None = None
    """Replaces the cross section of the generator or the files. For a generated signal it covers all Higgs decays."""
    threshold_gev: NonNegativeFloat = 0.0
    """The energy that the process needs."""
    opens_above_threshold: bool = False
    """Below its threshold, leave the process out instead of stopping the run."""
    share: PositiveFloat | None = None
    """Events to simulate, in units of the scale's `events`. Without it, a sampled background of our own gets the part
    of `background_share` that the pilot gives it, and any other process gets 1."""

    @property
    def has_own_hard_process(self) -> bool:
        return bool(self.final_states) and not (self.pythia or self.files)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.enabled and not (self.final_states or self.pythia or self.files):
            raise ValueError("give it final_states, pythia settings or files")
        if not self.files and (self.weights != "relative" or self.sum_weights or self.higgs_decay):
            raise ValueError("weights, sum_weights and higgs_decay describe files: add files, or remove them")
        if self.weights != "relative" and (self.cross_section_fb or self.sum_weights):
            raise ValueError(
                f"weights in {self.weights} hold the cross section: remove cross_section_fb and sum_weights"
            )
        return self


class BranchingRatios(Settings):
    bb: float = Field(default=0.5824, gt=0)
    """H → bb."""
    cc: float = Field(default=0.0289, gt=0)
    """H → cc."""
    ss: float = Field(default=0.00024, gt=0)
    """H → ss."""
    gg: float = Field(default=0.0819, gt=0)
    """H → gg. All other decays share the rest, in Pythia's proportions."""

    def by_decay(self) -> dict[str, float]:
        dijets = self.model_dump()
        return dijets | {"other": 1 - sum(dijets.values())}

    @model_validator(mode="after")
    def _leave_a_rest(self) -> Self:
        if self.by_decay()["other"] <= 0:
            raise ValueError("they should add up to less than 1")
        return self


class FlavourRates(Settings):
    b: Fraction
    """Fraction of b jets that pass."""
    c: Fraction
    """Fraction of c jets that pass."""
    light: Fraction
    """Fraction of other jets that pass."""


class StrangeRates(Settings):
    ss: Fraction
    """Fraction of H → ss events that pass."""
    other_dijets: Fraction
    """Fraction of H → bb, cc and gg events that pass."""
    rest: Fraction
    """Fraction of all other events that pass."""


class TagRates(Settings):
    bottom: FlavourRates = FlavourRates(b=0.8, c=0.08, light=0.01)
    """The b tag, for each jet."""
    charm: FlavourRates = FlavourRates(b=0.14, c=0.6, light=0.07)
    """The c tag, for each jet."""
    strange: StrangeRates = StrangeRates(ss=0.96, other_dijets=0.26, rest=0.7)
    """The s tag, for each event."""


Uncertainty = Annotated[float, Field(ge=0, le=0.5)]


class Systematics(Settings):
    luminosity: Uncertainty = 0.001
    """Relative uncertainty of the luminosity."""
    background: Uncertainty = 0.02
    """Of each background's normalisation, independently."""
    other_higgs_decays: Uncertainty = 0.05
    """Of the rate of Higgs decays other than bb, cc, ss and gg."""
    energy_scale: Uncertainty = 0.001
    """Of all measured momenta together."""
    tagging: Uncertainty = 0.005
    """Of the fraction of each flavour's jets that get the right tag, independently."""
    other_tune: PythiaSettings = Field(default=["Tune:ee = 3"], min_length=1)
    """Another hadronisation tune. Its change to the tag rates is one more nuisance."""
    simulation_factor: PositiveFloat = 10.0
    """Simulated events for each real one in the real experiment; sets the nuisances for MC statistics."""


class DijetSizes(Settings):
    events: PositiveInt
    """Events to shower for a process of share 1. Each sample is rounded up to whole shards."""
    shard_events: int = Field(default=5000, gt=0, le=20_000)
    """Events in a shard. For our own hard processes this is the mean."""
    pilot_events: PositiveInt = 24_000
    """Events that the pilot showers, to learn the importance sampling."""
    folds: int = Field(ge=2)
    """Each fold is scored by models trained on the others."""
    bdt_events: PositiveInt
    """Most training events for a BDT."""
    network_events: PositiveInt
    """Most training events for a fully connected network."""
    network_epochs: PositiveInt
    """Epochs for a fully connected network."""
    cnn_events: PositiveInt
    """Most training events for a CNN, half of them signal."""
    cnn_epochs: PositiveInt
    """Epochs for a CNN. One with a fraction of `cnn_events` to learn from gets up to 20 times as many."""
    cnn_filters: PositiveInt
    """Filters in each convolution; the paper has 200."""
    tagger_events: PositiveInt
    """Events of each flavour for training the jet tagger."""
    tagger_epochs: PositiveInt
    """Epochs for the jet tagger."""
    tagger_width: int = Field(gt=0, multiple_of=16)
    """Width of the jet tagger."""
    tagger_layers: PositiveInt
    """Attention layers of the jet tagger."""


class DijetStudy(Study[DijetSizes]):
    kind: Literal["dijet"]
    """The analysis to run."""
    energy_gev: float = Field(gt=0, le=3000)
    """Centre-of-mass energy."""
    luminosity_inv_fb: PositiveFloat
    """Integrated luminosity in fb⁻¹."""
    isr: bool
    """Initial-state radiation, for each process that does not set its own."""
    polarisation: list[Annotated[float, Field(ge=-1, le=1)]] = Field(default=[0.0, 0.0], min_length=2, max_length=2)
    """Of the electron and the positron, as fractions; +1 is right-handed. A change only reweights the events."""
    beam_spread: float = Field(default=0.0, ge=0, le=0.05)
    """The Gaussian width of each beam's energy, as a fraction of it."""
    decays_in_tracker_only: bool
    """Let a K_S or Λ that reaches the calorimeter stop there. Otherwise it decays beyond it, and is lost."""
    importance_sampling: bool = True
    """Shower mostly those background events that a pilot run finds likely to be selected, and weight the rest."""
    background_share: PositiveFloat = 2.4
    """Events for the pilot to divide among the Standard Model's backgrounds, in units of the scale's `events`."""
    pythia: PythiaSettings = Field(default=[])
    """More Pythia settings for the shower, the hadrons and their decays, in all processes."""
    channel: ChannelName = Field(
        default=DEFAULT_CHANNEL,
        description=f"The final state, which sets the variables and the cuts: {', '.join(CHANNELS)}.",
    )
    methods: list[MethodName] = Field(
        min_length=1,
        description=f"The selections: {', '.join(METHODS)}. Ours is {PRESELECTION}; the rest are the paper's, and "
        "variants of them.",
    )
    flavour_fit: bool = False
    """Train the jet tagger and the event classifier, and fit all four couplings. It needs the method best."""
    decorrelate_mass: bool = False
    """Also give a form of best that leaves the background's dijet mass unsculpted, for a sideband fit."""
    processes: dict[str, Process]
    """The processes, by any name."""
    branching_ratios: BranchingRatios = BranchingRatios()
    """The Higgs boson's branching ratios."""
    tag_rates: TagRates = TagRates()
    """The paper's fixed flavour-tag rates."""
    systematics: Systematics = Systematics()
    """The nuisances of the flavour fit."""
    detector: Detector
    """The detector card. In its place, `detector = "cepc"`, "idea" or a card's path can stand at the top."""

    @property
    def active_processes(self) -> dict[str, Process]:
        return {
            name: process
            for name, process in self.processes.items()
            if process.enabled and (self.energy_gev > process.threshold_gev or not process.opens_above_threshold)
        }

    def isr_of(self, process: Process) -> bool:
        if process.isr is not None:
            return process.isr
        return self.isr or needs_beam_photons(process.pythia)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        active = self.active_processes
        for name, process in active.items():
            if self.energy_gev <= process.threshold_gev:
                raise ValueError(
                    f"energy_gev: {self.energy_gev:g} GeV is below the {process.threshold_gev:g} GeV threshold "
                    f"of {name}; raise it, or set processes.{name}.enabled = false"
                )
        for role in ("signal", "background"):
            if all(process.role != role for process in active.values()):
                raise ValueError(f'processes: enable at least one with role = "{role}"')
        signals = (process.pythia for process in active.values() if process.role == "signal")
        if any(line.strip().lower().startswith(("25:on", "25:off")) for line in sum(signals, self.pythia)):
            raise ValueError("pythia: a signal's Higgs decays cannot be switched; set branching_ratios")
        if len(set(self.methods)) < len(self.methods):
            raise ValueError("methods: list each method once")
        for key in ("flavour_fit", "decorrelate_mass"):
            if getattr(self, key) and PRESELECTION not in self.methods:
                raise ValueError(f'{key}: add "{PRESELECTION}" to methods, or set {key} = false')
        return self
