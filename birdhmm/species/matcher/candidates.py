"""Candidate HMMs: boxes of a few sizes, cut round the energy peaks of an example."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from birdhmm.core.arrays import FloatArray
from birdhmm.frontend.snr import Snr
from birdhmm.species.matcher.model import STATE_SLICES, TAP_SLICES, PhraseHmm, as_states, standardised
from birdhmm.species.matcher.search import contrast_of

SIZES = ((28, 3), (36, 7), (44, 15))  # bands and states: a syllable, a few of them, and a phrase
FIRST_SLIP_COST = 0.004  # in units of correlation, before any re-estimation
_SPARE_BANDS = 4  # a box may be so much taller than a selection
_SHARPENING, _BLUR = 1.05, (4, 3)  # how much of a blurred patch is subtracted; its deviation in bands and taps
_FAINT_VARIANCE = 0.4  # a patch with this variance is sharpened half as much; noise alone has about 0.12
_PEAK_SMOOTHING, _PEAK_SPACING = (2, 3), (15, 19)  # in bands and slices


@dataclass(frozen=True)
class Excerpt:
    """A few seconds of a training recording."""

    snr: Snr
    recording: int  # among those of its class
    start_s: float  # in its file


def candidates_in(excerpt: Excerpt, peaks: int, slice_s: float) -> Iterator[tuple[PhraseHmm, float]]:
    """HMMs of each size round the excerpt's highest `peaks`, each with its energy beside the best of its size."""
    contrast = contrast_of(excerpt.snr)
    slices, bands = (np.flatnonzero(excerpt.snr.any(axis=axis)) for axis in (1, 0))  # a selection fills only its box
    if not len(slices):
        return
    energy = ndimage.gaussian_filter(np.maximum(contrast, 0) ** 2, _PEAK_SMOOTHING, mode="constant")
    found = np.argwhere((energy == ndimage.maximum_filter(energy, _PEAK_SPACING)) & (energy > 0))
    found = found[np.argsort(-energy[tuple(found.T)], kind="stable")[:peaks]].tolist()
    seen = set()
    for most_bands, most_states in SIZES:
        height = min(most_bands, bands[-1] - bands[0] + 1 + _SPARE_BANDS, len(contrast))
        length = STATE_SLICES * min(most_states, (slices[-1] - slices[0]) // STATE_SLICES + 2)
        length = min(length, contrast.shape[1] // STATE_SLICES * STATE_SLICES)
        patches: list[tuple[int, int, FloatArray]] = []
        for band, time in found if length else ():
            low = placed(band, height, bands[0], bands[-1] + 1, len(contrast))
            start = placed(time, length, slices[0], slices[-1] + 1, contrast.shape[1])
            if (box := (low, height, start, length)) not in seen:
                seen.add(box)
                patches.append((low, start, contrast[low : low + height, start : start + length : TAP_SLICES]))
        most = max((patch.std() for _, _, patch in patches), default=0)
        for low, start, patch in patches if most else ():
            hmm = replace(hmm_of(patch, low), recording=excerpt.recording, start_s=excerpt.start_s + start * slice_s)
            yield hmm, patch.std() / most


def hmm_of(patch: FloatArray, low_band: int, slip_cost: float = FIRST_SLIP_COST) -> PhraseHmm:
    """An HMM of one patch of contrast, shape (bands, taps), that begins at `low_band`."""
    means = standardised(as_states(sharpened(patch)))
    return PhraseHmm(means, np.full((len(means) - 1, 2), slip_cost, np.float32), low_band, 0, 0.0)


def sharpened(patch: FloatArray) -> FloatArray:
    """A patch of contrast, shape (bands, taps), less a blurred copy of itself (an unsharp mask).

    The outline of a loud song changes with its echo, and is shared by songs of any detail. A faint one is left
    nearly as it is, since its detail is mostly noise.
    """
    share = _SHARPENING * patch.var() / (patch.var() + _FAINT_VARIANCE)
    return patch - share * ndimage.gaussian_filter(patch, _BLUR, mode="nearest")


def placed(middle: int, size: int, first: int, end: int, limit: int) -> int:
    """Where a box begins: round `middle`, but moved to lie between `first` and `end`, and wholly under `limit`."""
    start = np.clip(middle - size // 2, first, end - size) if size < end - first else (first + end - size) // 2
    return int(np.clip(start, 0, limit - size))
