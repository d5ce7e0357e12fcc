"""What the schemas of all studies share."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Scale = Literal["quick", "standard", "paper"]
Stage = Literal["simulate", "train", "fit", "report"]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """A table of a study file. Each field's docstring becomes its comment in `init` and in the reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


class TableLayout(Settings):
    columns: dict[str, str] = Field(default={})
    """The file's name for each of our columns that it calls otherwise, as in { m_jj = "dijet_mass" }."""
    ignored_columns: list[str] = Field(default=[])
    """The file's columns that look like an event weight, or like another of ours, and are not."""
    tree: str | None = None
    """The TTree or RNTuple to read, if a ROOT file has several."""
    momentum_unit: Literal["GeV", "MeV"] = "GeV"
    """Of energies, momenta and masses: GeV or MeV."""
    length_unit: Literal["mm", "cm", "um", "m"] = "mm"
    """Of impact parameters and their errors: mm, cm, um or m."""


class Scales[Sizes: Settings](Settings):
    """The sizes of a study at each scale."""

    quick: Sizes
    """A first look: every stage, with large errors."""
    standard: Sizes
    """The sizes behind the results in the docs."""
    paper: Sizes
    """The paper's sample sizes and architectures, for a cluster or a GPU."""


class Study[Sizes: Settings](Settings):
    """A whole study file. A subclass fixes `kind`, and keeps its detector card under the key `detector`."""

    format: Literal[1] = 1
    """Version of this file's layout."""
    kind: str
    """The analysis to run."""
    name: str = Field(min_length=1)
    """The study's name. A run directory belongs to one name."""
    scale: Scale = "standard"
    """Which table of `scales` applies: quick, standard or paper."""
    seed: int = Field(default=1, ge=0)
    """Fixes every random step of the run."""
    tables: TableLayout = TableLayout()
    """How to read flat tables (ROOT, Parquet or CSV), in samples and in `features` and `apply`."""
    scales: Scales[Sizes]
    """Sizes only: events, folds, epochs and widths."""

    @property
    def sizes(self) -> Sizes:
        sizes: Sizes = getattr(self.scales, self.scale)
        return sizes
