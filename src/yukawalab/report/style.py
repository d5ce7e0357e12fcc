"""One look for all figures."""

from typing import Any

from cycler import cycler
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(linestyle=["-", "--"]) * cycler(color=COLOURS),
    "font.size": 10,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "savefig.dpi": 130,
}


def panels(rows: int = 1, columns: int = 1, height: float = 3.6, **options: Any) -> tuple[Figure, Any]:
    """A figure and its two-dimensional array of axes; `height` is in inches for each row."""
    figure = Figure(figsize=(min(1.5 + 4.2 * columns, 12), height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def literal(text: str) -> str:
    """A user's text as a label that matplotlib neither reads as mathematics nor hides from a legend."""
    return text.replace("$", r"\$").replace("_", "\u200b_", text.startswith("_"))
