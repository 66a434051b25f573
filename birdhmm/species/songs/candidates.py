"""Find candidate songs. The classifier and the matcher add up to an activity for each class, which is segmented."""

from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray, single
from birdhmm.core.config import Settings
from birdhmm.frontend.notes import Notes
from birdhmm.frontend.snr import SLICE_FRAMES, SNR_BANDS, Snr
from birdhmm.jit.kernels import inline, kernel
from birdhmm.species.matcher.model import Matcher
from birdhmm.species.matcher.passes import matched_in_full, matched_in_two_passes
from birdhmm.species.matcher.search import CELL_SLICES, Matches, cells_in

CELL_FRAMES = CELL_SLICES * SLICE_FRAMES  # a cell is the unit of time here: 0.256 s by default
CLEAR_Z = 4  # a vote of this size is as much activity as a loud note that the classifier is sure of
LEVEL_POWER = 0.5  # of a note's relative amplitude: a bird 20 dB under its neighbour still has a third of the weight
_NEAR_CELLS = 16  # a note's weight compares it with the loudest this near
_LEAST_ACTIVITY, _SONG_SHARE = 0.25, 0.4  # of a song's peak; and of the rest of the song, beside its peak
_VOTE_CELLS = 13  # a recording's vote takes each HMM's best match within so many cells
_STATES_IN_TWO_CELLS = 6  # rounded up
_PROPOSAL_CELLS = 12  # species are proposed for so many cells at a time, from the notes of twice as many
_PROPOSED_SHARE, _LEAST_EVIDENCE = 0.12, 0.03  # a proposal's sum of squared shares: beside the best one's, and at least


@dataclass(frozen=True)
class Songs:
    """Candidate songs, and the evidence that they were found in. Cells count from the first slice of `snr`."""

    species: IntArray  # (songs,), in rising order; the last class is the classifier's reject class
    cells: IntArray  # (songs, 3): the first, the peak and the end
    note_cells: IntArray  # (notes,)
    note_weights: FloatArray  # (notes,): from 0 to 1, by each note's level beside the loudest nearby
    shares: FloatArray  # (notes, classes): each note's weight times its posteriors
    z: FloatArray  # (HMMs, cells): each HMM's best z-score; 0 where it was not searched for
    matches: Matches
    snr: Snr
    votes: FloatArray  # (species,): the matcher's highest vote over any few seconds, over CLEAR_Z

    def notes_in(self, cells: IntArray) -> IntArray:
        """The first and end note of each pair of a first and end cell, in the same shape."""
        return np.searchsorted(self.note_cells, cells)


def find_songs(notes: Notes, posteriors: FloatArray, snr: Snr, matcher: Matcher, settings: Settings) -> Songs:
    """Search `snr` with the matcher, and segment each class's activity.

    The notes' frames count from the first slice of `snr`. `posteriors` has shape (notes, species + 1).
    """
    species, cells, decode = len(matcher.species), max(1, cells_in(len(snr))), settings.decode
    snr = snr if len(snr) else np.zeros((1, SNR_BANDS), np.uint8)
    cell = np.clip(notes.frame // CELL_FRAMES, 0, cells - 1)
    weights = _note_weights(notes.level_db, cell, cells)
    shares = weights[:, None] * posteriors
    activity = np.zeros((cells, species + 1), np.float32)
    np.maximum.at(activity, cell, shares)

    proposed = np.ones((species, cells), bool)
    if species <= decode.searched_species:
        matches, z = matched_in_full(snr, matcher)
    else:
        if not settings.matcher.alone:
            proposed = _proposed(shares, cell, cells, decode.searched_species)
        matches, z = matched_in_two_passes(snr, matcher, proposed)
    hmm_species = np.repeat(np.arange(species), np.diff(matcher.offsets))
    rows = np.flatnonzero(np.take(proposed.any(axis=1), hmm_species))
    activity, votes = single(activity.T), np.zeros((species, cells), np.float32)
    _add_votes(z, rows, hmm_species, matcher.weights, matcher.bank.shapes[:, 0], activity, votes)

    pause, longest = (round(s / settings.detect.hop_s / CELL_FRAMES) for s in (decode.max_pause_s, decode.max_song_s))
    activity = activity[active := np.flatnonzero(activity.max(axis=1) >= _LEAST_ACTIVITY)]
    found = np.empty((activity.size, 4), np.int64)
    found = found[: _segment(activity, np.argsort(-activity, axis=1, kind="stable"), pause, longest, found)]
    found[:, 0] = active[found[:, 0]]
    return Songs(found[:, 0], found[:, 1:], cell, weights, shares, z, matches, snr, votes.max(axis=1) / CLEAR_Z)


def _note_weights(level_db: FloatArray, cell: IntArray, cells: int) -> FloatArray:
    loudest_db = np.full(cells + 2 * _NEAR_CELLS, -np.inf, np.float32)
    np.maximum.at(loudest_db, cell + _NEAR_CELLS, level_db)
    near_db = loudest_db[cell[:, None] + np.arange(2 * _NEAR_CELLS + 1)].max(axis=1)
    return single(10 ** ((level_db - near_db) * LEVEL_POWER / 20))


def _proposed(shares: FloatArray, cell: IntArray, cells: int, most: int) -> BoolArray:
    """Where to search for each species, shape (species, cells): where it is among the classifier's `most` best."""
    firsts = np.arange(0, cells, _PROPOSAL_CELLS)
    squares = shares[:, :-1] ** 2  # so that sure notes count most
    running = np.pad(np.cumsum(squares, axis=0, dtype=np.float64), ((1, 0), (0, 0)))
    before, after = np.searchsorted(cell, [firsts - _PROPOSAL_CELLS // 2, firsts + 3 * _PROPOSAL_CELLS // 2])
    evidence = running[after] - running[before]
    ranked = np.sort(evidence, axis=1)
    least = np.maximum(np.maximum(ranked[:, -most], _PROPOSED_SHARE * ranked[:, -1]), _LEAST_EVIDENCE)
    return (evidence >= least[:, None]).T.repeat(_PROPOSAL_CELLS, axis=1)[:, :cells]


@kernel
def _add_votes(
    z: FloatArray,
    rows: IntArray,
    species: IntArray,
    weights: FloatArray,
    states: IntArray,
    activity: FloatArray,
    votes: FloatArray,
) -> None:
    """A match adds to the activity of the cells that it covers, and to the vote of all that lie near."""
    cells = z.shape[1]
    covering, near = np.empty(cells, np.float32), np.empty(cells, np.float32)
    for h in rows:
        own = z[h]
        near[:] = own
        for step in range(1, _VOTE_CELLS // 2 + 1):
            if step == 1 + states[h] // _STATES_IN_TWO_CELLS:
                covering[:] = near
            earlier, later = near[: max(0, cells - step)], near[step:]
            for c in range(cells - step):
                earlier[c] = max(earlier[c], own[np.uint64(c + step)])
            for c in range(cells - step):
                later[c] = max(later[c], own[c])
        for c in range(cells):
            activity[species[h], c] += weights[h] * max(covering[c], 0) / CLEAR_Z
            votes[species[h], c] += weights[h] * near[c]


@kernel
def _segment(activity: FloatArray, order: IntArray, pause: int, longest: int, found: IntArray) -> int:
    """Fill rows of class, first cell, peak and end cell. Each class's highest free cell grows into a song.

    `order` ranks each class's cells by activity. `pause` and `longest` are in cells. Returns the number of songs.
    """
    count, cells = 0, activity.shape[1]
    for label in range(len(activity)):
        own, free = activity[label], np.ones(cells, np.bool_)
        for peak in order[label]:
            if own[peak] < _LEAST_ACTIVITY:
                break
            if not free[peak]:
                continue
            first, last, least = peak, peak, _SONG_SHARE * own[peak]
            while True:  # the nearer side grows first, so that a song which reaches the limit ends in a pause
                before, after = _next(own, free, first, -1, pause, least), _next(own, free, last, 1, pause, least)
                step = min(before, after)
                if step > pause + 1 or last - first + step >= longest:
                    break
                first, last = (first - step, last) if before < after else (first, last + step)
            for c in range(max(0, first - pause), min(cells, last + pause + 1)):  # its echo and its fringes
                free[c] &= (c < first or c > last) and own[c] >= least
            found[count, 0], found[count, 1], found[count, 2], found[count, 3] = label, first, peak, last + 1
            count += 1
    return count


@inline
def _next(activity: FloatArray, free: BoolArray, cell: int, way: int, pause: int, least: float) -> int:
    """How many cells away the next active one lies, or more than a pause if there is none."""
    for step in range(1, pause + 2):
        other = cell + way * step
        if other < 0 or other >= len(activity) or not free[other]:
            break
        if activity[other] >= least:
            return step
    return pause + 2
