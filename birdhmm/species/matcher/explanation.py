"""Where an HMM matched, in seconds and Hz, so that it can be drawn over a spectrogram."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.core.config import DetectSettings
from birdhmm.frontend.snr import Snr, slice_seconds, snr_frequency_of
from birdhmm.species.matcher.model import STATE_SLICES, TAP_SLICES, Z_RANGE, Matcher, PhraseHmm
from birdhmm.species.matcher.search import CELL_SLICES, align, contrast_of, search, starts_and_shifts

_RIDGE_SHARE = 0.35  # of an HMM's highest mean


@dataclass(frozen=True)
class Trace:
    """An HMM laid along a path."""

    edges_s: FloatArray  # where each state begins, and where the last ends
    low_hz: float
    high_hz: float
    ridges: FloatArray  # rows of a time and a frequency at which its means peak


def trace_of(
    hmm: PhraseHmm, start_s: float, settings: DetectSettings, starts: IntArray | None = None, shift: int = 0
) -> Trace:
    """An HMM in seconds and Hz, moved by `shift` bands.

    `starts` are the states' first slices, counted from `start_s`. Without them, no state slips.
    """
    starts = STATE_SLICES * np.arange(hmm.states) if starts is None else starts
    slice_s, means, low = slice_seconds(settings), hmm.means, hmm.low_band + shift
    around = np.pad(means, ((0, 0), (1, 1), (0, 0)))
    state, band, tap = np.nonzero(
        (means > _RIDGE_SHARE * means.max()) & (means >= np.maximum(around[:, :-2], around[:, 2:]))
    )
    times_s = start_s + (starts[state] + TAP_SLICES * tap + 0.5) * slice_s
    low_hz, high_hz = snr_frequency_of(np.maximum([low, low + hmm.bands], 0) - 0.5, settings).tolist()
    ridges = np.column_stack([times_s, snr_frequency_of(low + band + 0.0, settings)])
    return Trace(start_s + np.append(starts, starts[-1] + STATE_SLICES) * slice_s, low_hz, high_hz, ridges)


def best_match(
    snr: Snr, hmms: Sequence[PhraseHmm], start_s: float, between_s: tuple[float, float], settings: DetectSettings
) -> tuple[int, float, Trace]:
    """Which of the HMMs matches best between two times, its z-score, and its path. `snr` begins at `start_s`."""
    matcher, cell_s = Matcher([list(hmms)]), CELL_SLICES * slice_seconds(settings)
    found = search(snr, matcher.bank)
    z = matcher.z_scores(found.score)
    first, last = np.clip((np.array(between_s) - start_s) // cell_s + [-1, 1], 0, z.shape[1] - 1).astype(int)
    number, cell = divmod(int(z[:, first : last + 1].argmax()), last + 1 - first)
    hmm, cell = hmms[number], first + cell
    start, shift = map(int, starts_and_shifts(found.place[number, cell], cell, hmm.states))
    path = align(contrast_of(snr), hmm, start, shift)[0]
    return number, float(np.clip(z[number, cell], *Z_RANGE)), trace_of(hmm, start_s, settings, path, shift)
