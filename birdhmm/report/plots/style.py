"""What all figures share."""

from matplotlib.figure import Figure


def new_figure(width_in: float, height_in: float) -> Figure:
    return Figure(figsize=(width_in, height_in), dpi=120, layout="constrained")


def plain(text: str) -> str:
    """Keep a user's text from being read as TeX."""
    return text.replace("$", r"\$")
