"""Figures. Each `*_figure` function returns a matplotlib figure, and opens no file."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from birdhmm.core.arrays import IntArray

_DPI = 120
_MAX_SIDE_IN = 40  # of a matrix, however many rows it has
_DARK_PERCENT = 60  # a darker cell gets white text
_UPRIGHT_CHARACTERS = 2  # a column's name is turned if it is longer


def new_figure(width_in: float, height_in: float) -> Figure:
    """An empty figure of this size in inches. It needs no display, and pyplot does not keep it."""
    return Figure(figsize=(width_in, height_in), dpi=_DPI, layout="constrained")


def counts_figure(table: IntArray, rows: Sequence[str], columns: Sequence[str]) -> tuple[Figure, Axes]:
    """A matrix whose cells are labelled by their counts, and shaded by their share of the row."""
    shares = 100 * table / table.sum(axis=1, keepdims=True)
    side = min(_MAX_SIDE_IN, 4 + 0.25 * len(columns))
    figure = new_figure(side + 1, side)
    axes = figure.subplots()
    figure.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=100), label="Share of the row (%)", shrink=0.6)
    for row, column in zip(*np.nonzero(table), strict=True):
        colour = "white" if shares[row, column] > _DARK_PERCENT else "black"
        axes.text(column, row, table[row, column], ha="center", va="center", fontsize=7, color=colour)
    axes.set_xticks(range(len(columns)), list(map(plain, columns)), fontsize=8)
    axes.set_yticks(range(len(rows)), list(map(plain, rows)), fontsize=8)
    for label in axes.get_xticklabels():
        label.set_rotation(90 * (len(label.get_text()) > _UPRIGHT_CHARACTERS))
    return figure, axes


def plain(text: str) -> str:
    """Escape a user's text, so that matplotlib does not read it as TeX."""
    return text.replace("$", r"\$")
