"""The z-scores of a matcher's HMMs: by one full search, or by a cheap first pass that leaves few places to search."""

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.frontend.snr import Snr
from birdhmm.species.matcher.model import Z_RANGE, Matcher
from birdhmm.species.matcher.search import Matches, search

_FIRST_HMMS = 4  # of each species, in the first pass
_FAIR_Z, _FAIR_CELLS = 2.0, 3  # a match that calls for the second pass, and how far either side of it


def matched_in_full(snr: Snr, matcher: Matcher) -> tuple[Matches, FloatArray]:
    """Every match and its z-score, with shape (HMMs, cells).

    A small model needs this, since the weightiest HMMs of one noisy example may all be of another sound.
    """
    matches = search(snr, matcher.bank)
    return matches, np.clip(matcher.z_scores(matches.score), *Z_RANGE)


def matched_in_two_passes(snr: Snr, matcher: Matcher, proposed: BoolArray) -> tuple[Matches, FloatArray]:
    """Search for a proposed species' weightiest HMMs, and for its others only near a fair match of one of those.

    Elsewhere the others take a z-score halfway between the mean and the best of the first. `proposed` has shape
    (species, cells). The results have shape (HMMs, cells), and z-scores are 0 where a species is not proposed.
    """
    counts = np.diff(matcher.offsets)
    species = np.repeat(np.arange(len(counts)), counts)
    leading = (np.arange(len(species)) - matcher.offsets[species] < _FIRST_HMMS)[:, None]
    matches = search(snr, matcher.bank, chosen := proposed[species] & leading)
    z = np.zeros(chosen.shape, np.float32)
    _standardise(matches, matcher, chosen, z)
    wanted = np.zeros_like(proposed)
    for own in np.flatnonzero(proposed.any(axis=1) & (counts > _FIRST_HMMS)):
        first, end = matcher.offsets[own : own + 2]
        found = z[first : first + _FIRST_HMMS]
        best = found.max(axis=0)
        fair = np.convolve(best >= _FAIR_Z, np.ones(2 * _FAIR_CELLS + 1, bool))[_FAIR_CELLS:-_FAIR_CELLS]
        wanted[own], z[first + _FIRST_HMMS : end] = proposed[own] & fair, (found.mean(axis=0) + best) / 2
    search(snr, matcher.bank, chosen := wanted[species] & ~leading, into=matches)
    _standardise(matches, matcher, chosen, z)
    return matches, z


def _standardise(matches: Matches, matcher: Matcher, chosen: BoolArray, z: FloatArray) -> None:
    """Put the z-scores of the `chosen` matches in `z`."""
    places = np.flatnonzero(chosen)
    scores = matcher.z_scores(matches.score.take(places)[:, None], places // chosen.shape[1])
    z.put(places, np.clip(scores, *Z_RANGE))
