"""The decays of the Higgs boson that the analysis tells apart."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HiggsDecay:
    name: str  # in study files and in the tables of results
    pdg: int | None  # of either daughter; None stands for every decay that has no entry of its own
    jet_flavour: str | None  # what the tagger calls the daughters' jets
    kappa: str | None  # the modifier of its coupling, as the tables name it
    has_limit: bool = False  # so rare that the result is an upper limit, and not a precision

    @property
    def strength(self) -> str:
        """The name of its signal strength μ in the likelihood."""
        return f"mu_{self.name}"

    @property
    def template(self) -> str:
        """The name of its events in the likelihood."""
        return f"H_{self.name}"


BB = HiggsDecay("bb", 5, "b", "kappa_b")
CC = HiggsDecay("cc", 4, "c", "kappa_c")
SS = HiggsDecay("ss", 3, "s", "kappa_s", has_limit=True)
GG = HiggsDecay("gg", 21, "gluon", "kappa_g")
OTHER = HiggsDecay("other", None, None, None)

TO_JETS = (BB, CC, SS, GG)
HIGGS_DECAYS = (*TO_JETS, OTHER)  # an event's true class is an index into these
DECAY_NAMED = {decay.name: decay for decay in HIGGS_DECAYS}
