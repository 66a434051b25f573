"""The z-scores of a matcher's HMMs: by a cheap first pass that leaves few places to search in full."""

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.frontend.snr import Snr
from birdhmm.species.matcher.model import Z_RANGE, Matcher
from birdhmm.species.matcher.search import Matches, search

_FIRST_HMMS = 4  # of each species, in the first pass
_FAIR_Z, _FAIR_CELLS = 2.0, 3  # a match that calls for the second pass, and how far either side of it


def matched(snr: Snr, matcher: Matcher, wanted: BoolArray) -> tuple[Matches, FloatArray]:
    """The matches where they are wanted, and their z-scores, which are 0 elsewhere. All have shape (HMMs, cells)."""
    matches, z = search(snr, matcher.bank, wanted), np.zeros(wanted.shape, np.float32)
    rows = np.flatnonzero(wanted.any(axis=1))
    z[rows] = np.clip(matcher.z_scores(matches.score[rows], rows), *Z_RANGE) * wanted[rows]
    return matches, z


def matched_in_two_passes(snr: Snr, matcher: Matcher, proposed: BoolArray) -> tuple[Matches, FloatArray]:
    """Search for a proposed species' weightiest HMMs, and for its others only near a fair match of one of those.

    Elsewhere the others take a z-score halfway between the mean and the best of the first. `proposed` has shape
    (species, cells).
    """
    counts = np.diff(matcher.offsets)
    species = np.repeat(np.arange(len(counts)), counts)
    leading = (np.arange(len(species)) - matcher.offsets[species] < _FIRST_HMMS)[:, None]
    matches, z = matched(snr, matcher, proposed[species] & leading)
    wanted = np.zeros_like(proposed)
    for own in np.flatnonzero(proposed.any(axis=1) & (counts > _FIRST_HMMS)):
        first, end = matcher.offsets[own : own + 2]
        found = z[first : first + _FIRST_HMMS]
        best = found.max(axis=0)
        fair = np.convolve(best >= _FAIR_Z, np.ones(2 * _FAIR_CELLS + 1, bool))[_FAIR_CELLS:-_FAIR_CELLS]
        wanted[own], z[first + _FIRST_HMMS : end] = proposed[own] & fair, (found.mean(axis=0) + best) / 2
    others, other_z = matched(snr, matcher, second := wanted[species] & ~leading)
    for whole, part in ((matches.score, others.score), (matches.place, others.place), (z, other_z)):
        np.copyto(whole, part, where=second)
    return matches, z
