"""Figures of scores: a confusion matrix, precision-recall curves, and curves of a recipe's results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from birdhmm.core.arrays import FloatArray
from birdhmm.eval.accuracy import Trial, accuracy
from birdhmm.report.plots import counts_figure, new_figure, plain


def confusion_figure(trials: Sequence[Trial]) -> Figure:
    """A confusion matrix with a row for each true species, labelled by counts and shaded by their share of the row."""
    counts = Counter((trial.truth, trial.guess) for trial in trials)
    truths = sorted({trial.truth for trial in trials})
    guesses = truths + sorted({trial.guess for trial in trials} - set(truths))
    table = np.array([[counts[truth, guess] for guess in guesses] for truth in truths])
    figure, axes = counts_figure(table, truths, [name or "(no decision)" for name in guesses])
    axes.set(xlabel="Answer", ylabel="Truth", title=f"Accuracy {accuracy(trials).value:.1f}%, n = {len(trials)}")
    return figure


def precision_recall_figure(ranking: Mapping[str, Any]) -> Figure:
    """A curve for each species, from the result of `eval.ranking.ranking_scores`."""
    figure = new_figure(8, 5)
    axes = figure.subplots()
    for name, points in ranking["precision_recall"].items():
        recall, precision = ([point[key] for point in points] for key in ("recall", "precision"))
        label = f"{name} ({ranking['class_average_precision'][name]['value']:.0f})"
        axes.step([0, *recall], [precision[0], *precision], where="pre", label=plain(label))
    title = f"Mean average precision {ranking['average_precision']['value']:.1f}%"
    axes.set(xlabel="Recall (%)", ylabel="Precision (%)", xlim=(0, 101), ylim=(0, 102), title=title)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize=7)
    return figure


def curve_figure(curves: Mapping[str, FloatArray], *, x_label: str, y_label: str) -> Figure:
    """Curves with their intervals, on a logarithmic x axis. Each has shape (points, 4): x, value, low and high."""
    figure = new_figure(7, 4.5)
    axes = figure.subplots()
    for name, points in curves.items():
        x, value, low, high = points[np.argsort(points[:, 0])].T
        axes.plot(x, value, marker="o", label=plain(name))
        axes.fill_between(x, low, high, alpha=0.15)
    ticks = np.unique(np.concatenate([points[:, 0] for points in curves.values()]))
    axes.set(xscale="log", xlabel=plain(x_label), ylabel=plain(y_label))
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    return figure
