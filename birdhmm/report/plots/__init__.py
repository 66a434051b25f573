"""Figures. Each `*_figure` function returns a matplotlib figure, and opens no file."""

from matplotlib.figure import Figure

_DPI = 120


def new_figure(width_in: float, height_in: float) -> Figure:
    """An empty figure of this size in inches. It needs no display, and pyplot does not keep it."""
    return Figure(figsize=(width_in, height_in), dpi=_DPI, layout="constrained")


def plain(text: str) -> str:
    """Escape a user's text, so that matplotlib does not read it as TeX."""
    return text.replace("$", r"\$")
