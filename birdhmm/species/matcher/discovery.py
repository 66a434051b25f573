"""Find the HMMs of a species: those that match its other examples, and not the sound that lacks it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray, single
from birdhmm.core.config import MatcherSettings
from birdhmm.frontend.snr import SNR_BANDS, Snr
from birdhmm.species.matcher.candidates import FIRST_SLIP_COST, Excerpt, candidates_in, sharpened
from birdhmm.species.matcher.model import STATE_SLICES, TAP_SLICES, Bank, PhraseHmm, as_states, standardised
from birdhmm.species.matcher.search import (
    Strip,
    align,
    cells_in,
    cut_out,
    search,
    starts_and_shifts,
)

UNIT_CELLS = 12  # a z-score compares a match with the best in so many cells of negatives
_LEAST_UNITS = 28  # with fewer, the examples themselves are added, reversed and moved in pitch
_LEAST_HELD_OUT_UNITS = 3  # a fold that would be left with fewer keeps all the negatives
_LEAST_SD = 0.02  # of an HMM's scores on negatives
_LEAST_AGREEMENT = 0.05  # so that energy still ranks the candidates that match no other example
_ALTERED_BANDS = (6, 30)  # how far a reversed example is moved in pitch
_MOST_Z = 6  # so that one very close match does not outweigh several fair ones
_LONE_AGREEMENT = 3.0  # assumed of an HMM that has no other example to be tried on
_OVERLAP_COST = 0.4  # the share of its worth that a candidate loses when one with the same box is chosen
_ENERGY_POWER = 0.75  # the loud parts of an example are likelier to be the bird
_CONFUSIONS, _CONFUSION_SHARE = 15, 0.3  # the best matches in the negatives, and how much of their mean is taken away
_ALIGNED_Z, _MOST_ALIGNED = 2.5, 8  # the z-score that a match needs to be averaged in, and how many may be
_SLIP_PRIOR, _SLIP_SCALE = 2.0, 0.002  # alignments' worth of even odds; the cost of odds of 1 to e


class Discovery:
    """Chooses a species' HMMs among candidates cut from its examples, given `negatives` that lack the species.

    Every candidate is searched for once, so that HMMs can then be chosen from any part of the data, as each fold needs.
    """

    def __init__(
        self, examples: Sequence[Excerpt], negatives: Sequence[Snr], settings: MatcherSettings, slice_s: float
    ) -> None:
        self._settings, self._recording = settings, np.array([example.recording for example in examples])
        total = sum(len(example.snr) for example in examples)
        found = [
            (hmm, energy, number)
            for number, example in enumerate(examples)
            for hmm, energy in candidates_in(example, -(-settings.peaks * len(example.snr) // total), slice_s)
        ]
        self._candidates = [hmm for hmm, _, _ in found]
        self._energy, self._source = (np.array([row[k] for row in found]) for k in (1, 2))
        self._boxes = np.array(
            [(h.start_s, h.low_band, h.start_s + h.slices * slice_s, h.low_band + h.bands) for h in self._candidates]
        )
        lacking = _LEAST_UNITS * UNIT_CELLS - sum(cells_in(len(part)) for part in negatives)
        self._own = Strip([example.snr for example in examples])
        self._negatives = Strip([*negatives, *_altered(examples, lacking)])
        bank = Bank.of(self._candidates)
        self._matches, self._noise = search(self._own.snr, bank), search(self._negatives.snr, bank)
        own_cells = [np.flatnonzero(self._own.part == number) for number in range(len(examples))]
        self._best_cell = np.column_stack([cells[self._matches.score[:, cells].argmax(axis=1)] for cells in own_cells])

    def choose(self, examples: BoolArray, negatives: BoolArray) -> list[PhraseHmm]:
        """The best HMMs, weightiest first, from the examples and negatives that the masks select.

        A candidate's agreement is its mean z-score in the examples of other recordings. Its worth is that times a
        power of its energy.
        """
        usable = np.flatnonzero(examples[self._source]) if self._candidates else np.empty(0, np.int64)
        if not len(usable):
            return []
        filled = self._negatives.part >= 0
        kept = filled & ~np.isin(self._negatives.part, np.flatnonzero(~negatives))
        cells = np.flatnonzero(kept if kept.sum() >= _LEAST_HELD_OUT_UNITS * UNIT_CELLS else filled)
        mean, sd = _noise_of(self._noise.score[:, cells])
        z = (np.take_along_axis(self._matches.score, self._best_cell, axis=1) - mean[:, None]) / sd[:, None]
        others = examples & (self._recording != self._recording[self._source, None])
        if not others[usable].any():  # one recording, whose other excerpts must serve
            others = examples & (np.arange(len(examples)) != self._source[:, None])
        agreement = np.full(len(z), _LONE_AGREEMENT)
        if others[usable].any():
            agreement = (np.clip(z, -1, _MOST_Z) * others).sum(axis=1) / np.maximum(1, others.sum(axis=1))
        worth = np.maximum(agreement, _LEAST_AGREEMENT) * self._energy**_ENERGY_POWER
        chosen = self._best_spread(usable, worth[usable])

        hmms, mean, sd = [self._candidates[k] for k in chosen], mean[chosen], sd[chosen]
        if self._settings.reestimate:
            hmms = [self._reestimated(k, np.where(others[k], z[k], -np.inf), cells) for k in chosen]
            mean, sd = _noise_of(search(self._negatives.snr, Bank.of(hmms)).score[:, cells])
        fields = np.column_stack([mean, sd, worth[chosen] / worth[chosen].sum(), agreement[chosen]]).tolist()
        return [
            replace(hmm, noise_mean=row[0], noise_sd=row[1], weight=row[2], agreement=row[3])
            for hmm, row in zip(hmms, fields, strict=True)
        ]

    def _best_spread(self, usable: IntArray, worth: FloatArray) -> IntArray:
        """The best candidates by worth, taken in turn. Each lowers the worth of those that overlap it."""
        starts, ends = np.hsplit(self._boxes[usable], 2)
        areas, left, chosen = (ends - starts).prod(axis=1), worth.copy(), []
        for _ in range(min(self._settings.hmms, len(usable))):
            chosen.append(best := left.argmax())
            shared = np.maximum(0, np.minimum(ends, ends[best]) - np.maximum(starts, starts[best])).prod(axis=1)
            shared *= self._source[usable] == self._source[usable[best]]
            left *= 1 - _OVERLAP_COST * shared / (areas + areas[best] - shared)
            left[best] = -1
        return usable[sorted(chosen, key=lambda k: -worth[k])]

    def _reestimated(self, number: int, z: FloatArray, negative_cells: IntArray) -> PhraseHmm:
        """One pass of Viterbi training on the examples with a clear match, then a step away from the false ones."""
        hmm = self._candidates[number]
        total, slips = hmm.means.copy(), np.zeros((hmm.states - 1, 3))
        cells = self._best_cell[number]
        firsts, shifts = starts_and_shifts(self._matches.place[number, cells], cells, hmm.states)
        for example in np.argsort(-z, kind="stable")[: min(_MOST_ALIGNED, np.sum(z > _ALIGNED_Z))]:
            starts, patch = align(self._own.contrast, hmm, firsts[example], shifts[example])
            share = min(1, (z[example] - _ALIGNED_Z) / _ALIGNED_Z)
            total += share * standardised(as_states(sharpened(np.hstack(list(patch)))))
            slips[np.arange(hmm.states - 1), np.diff(starts) - STATE_SLICES + 1] += share
        counts = slips + slips.sum(axis=0) / max(1, len(slips)) + _SLIP_PRIOR / 3
        costs = np.maximum(0, FIRST_SLIP_COST + _SLIP_SCALE * np.log(counts[:, 1:2] / counts[:, ::2]))
        means = standardised(total) - _CONFUSION_SHARE * self._mean_confusion(number, negative_cells)
        return replace(hmm, means=standardised(means), slip_costs=single(costs))

    def _mean_confusion(self, number: int, cells: IntArray) -> FloatArray:
        """The mean of a candidate's best matches in these cells of the negatives, shaped as its means."""
        hmm, scores = self._candidates[number], self._noise.score[number]
        units = np.resize(cells, (max(1, len(cells) // UNIT_CELLS), UNIT_CELLS))
        best = units[np.arange(len(units)), scores[units].argmax(axis=1)]
        best = best[np.argsort(-scores[best], kind="stable")[:_CONFUSIONS]]
        places = zip(*starts_and_shifts(self._noise.place[number, best], best, hmm.states), strict=True)
        patches = (cut_out(self._negatives.contrast, hmm, shift, start, start + hmm.slices) for start, shift in places)
        return as_states(np.mean([standardised(patch[:, ::TAP_SLICES]) for patch in patches], axis=0))


def _noise_of(scores: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The mean and deviation of each HMM's best score in a unit, from scores of shape (HMMs, cells)."""
    units: IntArray = np.arange(0, max(1, scores.shape[1] - UNIT_CELLS + 1), UNIT_CELLS)
    best = np.maximum.reduceat(scores, units, axis=1)
    return best.mean(axis=1), np.maximum(best.std(axis=1), _LEAST_SD)


def _altered(examples: Sequence[Excerpt], cells: int) -> list[Snr]:
    """At least so many cells of sound that is like the examples, but is not the species."""
    rng, parts = np.random.default_rng(0), list[Snr]()
    while cells > 0:
        snr = examples[len(parts) % len(examples)].snr
        if flipped := rng.random() < 0.5:
            middle = np.argmax((snr.astype(np.int64) ** 2).sum(axis=0))
            snr = snr[:, (2 * middle - np.arange(SNR_BANDS)) % SNR_BANDS]
        snr = snr[::-1] if not flipped or rng.random() < 0.5 else snr
        parts.append(np.roll(snr, rng.choice([-1, 1]) * rng.integers(*_ALTERED_BANDS), axis=1))
        cells -= cells_in(len(snr))
    return parts
