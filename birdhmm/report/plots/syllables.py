"""Figures of syllable discovery: DTW paths, cluster sizes and the states of track HMMs."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.figure import Figure

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import Settings
from birdhmm.report.plots import new_figure, plain
from birdhmm.species.model import REST, SpeciesClusters, SpeciesModel
from birdhmm.species.syllables.paths import frame_distances, partial_paths

_SHOWN_CLUSTERS = 80
_SHOWN_MODELS, _MODELS_A_ROW = 12, 4
_MARKED_PERCENT = 0.5  # the occupancy at which a line is drawn
_WHITE_QUANTILE = 0.9  # of frame distances; larger ones are all drawn white


def dtw_figure(probe: FloatArray, other: FloatArray, settings: Settings, *, title: str) -> Figure:
    """The partial DTW paths between two tracks, over their frame distances.

    Each track has shape (frames, features), with frequency in Hz first. `probe` is the shorter.
    """
    figure = new_figure(9, 6.5)
    (left, main), (corner, below) = figure.subplots(
        2, 2, width_ratios=[1, 5], height_ratios=[4, 1], sharex="col", sharey="row"
    )
    corner.set_axis_off()
    distances = frame_distances(probe, other, settings.cluster)
    image = main.imshow(
        distances, origin="lower", aspect="auto", cmap="gray", vmin=0, vmax=np.quantile(distances, _WHITE_QUANTILE)
    )
    figure.colorbar(image, ax=main, label="Distance between frames")
    for rank, path in enumerate(partial_paths(probe, other, settings.cluster)):
        label = f"from frame {path.on_probe[0]}: cost {path.cost:.2f}{'' if rank else ', kept'}"
        main.plot(path.on_other, path.on_probe, linewidth=1.5 if rank else 5, label=label)
        main.plot(path.on_other[0], path.on_probe[0], "o", color=f"C{rank}")
    main.legend(loc="upper left")
    main.set_title(plain(title))
    left.plot(probe[:, 0] / 1000, np.arange(len(probe)), color="black")
    left.set(xlabel="kHz", ylabel="Frame of the shorter track")
    below.plot(other[:, 0] / 1000, color="black")
    below.set(ylabel="kHz", xlabel="Frame of the longer track")
    for axes, axis in ((left, "x"), (below, "y")):
        axes.tick_params(axis, labelbottom=True, labelleft=True)
    left.set_xlim(probe[:, 0].min() / 1000 - 0.2, probe[:, 0].max() / 1000 + 0.2)
    return figure


def occupancy_figure(clusters: Sequence[SpeciesClusters]) -> Figure:
    """The share of a species' tracks in each cluster, from the largest: its mean and deviation over species."""
    sizes = [np.pad(np.sort(entry.sizes)[::-1], (0, _SHOWN_CLUSTERS)) for entry in clusters]
    shares = np.array([100 * size[:_SHOWN_CLUSTERS] / size.sum() for size in sizes])
    mean, deviation, rank = shares.mean(axis=0), shares.std(axis=0), np.arange(1, _SHOWN_CLUSTERS + 1)
    figure = new_figure(7, 4.5)
    axes = figure.subplots()
    axes.plot(rank, mean, label=f"mean of {len(shares)} species")
    axes.fill_between(
        rank, np.maximum(0, mean - deviation), mean + deviation, alpha=0.25, label="one standard deviation"
    )
    label = f"{_MARKED_PERCENT}%, exceeded by the first {np.sum(mean > _MARKED_PERCENT)}"
    axes.axhline(_MARKED_PERCENT, color="gray", linestyle=":", label=label)
    axes.set(xlabel="Cluster, from the largest", ylabel="Share of the species' tracks (%)", xlim=(1, _SHOWN_CLUSTERS))
    axes.set_ylim(bottom=0)
    axes.legend()
    return figure


def states_figure(model: SpeciesModel) -> Figure:
    """For each of a species' first track HMMs, the mean frequency of each state and its standard deviation."""
    units = model.units[:_SHOWN_MODELS]
    columns = min(_MODELS_A_ROW, len(units))
    rows = ceil(len(units) / columns)
    figure = new_figure(1.5 + 2.3 * columns, 1 + 2 * rows)
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, unit in zip(grid, units, strict=False):
        mixtures, states = unit.hmm.emissions, np.arange(1, unit.hmm.states + 1)
        mean = (mixtures.weights * mixtures.means[..., 0]).sum(axis=1)
        spread = mixtures.variances[..., 0] + (mixtures.means[..., 0] - mean[:, None]) ** 2
        axes.errorbar(
            states, mean / 1000, np.sqrt((mixtures.weights * spread).sum(axis=1)) / 1000, marker=".", elinewidth=0.6
        )
        name = "all other" if unit.cluster == REST else f"syllable {unit.cluster + 1}:"
        axes.set_title(f"{name} {unit.tracks} tracks", fontsize=10)
        axes.set_xticks(states[:: max(1, len(states) // 4)])
    for axes in grid[len(units) :]:
        axes.set_axis_off()
    figure.suptitle(plain(model.species))
    figure.supxlabel("HMM state")
    figure.supylabel("Frequency (kHz)")
    return figure
