"""Candidate songs of each species, found by the matcher and the network together, with the cues to judge them by."""

from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray, single
from birdhmm.core.config import Settings
from birdhmm.frontend.notes import Notes
from birdhmm.frontend.snr import SLICE_FRAMES, SNR_BANDS, Snr
from birdhmm.jit.kernels import IMPOSSIBLE, kernel
from birdhmm.species.classifier.model import CUES, Judge
from birdhmm.species.matcher.model import Matcher
from birdhmm.species.matcher.search import CELL_SLICES, Matches, cells_in, search

CELL_FRAMES = CELL_SLICES * SLICE_FRAMES
NETWORK_CUES = (*CUES, "loudness", "context")
MATCHER_CUES = ("vote",)
SONG_CUES = (*NETWORK_CUES, *MATCHER_CUES)
RECORDING_CUES = (*CUES, *MATCHER_CUES, "best_song")
MAX_SONG_CELLS = 24
NO_SONG, SONG_LOGIT_SCALE = -2.0, 4
_NEAR_CELLS = 16  # a note's weight compares it with the loudest this near; a song's context reaches as far
_LEVEL_POWER = 0.5  # a bird 20 dB under its neighbour still has a third of the weight
_LEAST_ACTIVITY, _SONG_SHARE = 0.25, 0.4  # of a song's peak; and of the rest of the song, beside its peak
_CLEAR_Z = 4  # a vote of this size is as much activity as a loud note that the network is sure of
_LEAST_Z, _MOST_Z = -2, 10
_VOTE_CELLS = 13
# A model of fewer species searches for all of them everywhere. In a larger one, that would take too long.
_MOST_PROPOSED, _PROPOSAL_CELLS = 5, 12
_PROPOSED_SHARE, _LEAST_HEARD = 0.12, 0.03
_FEW_NOTES = 0.1  # under this weight of notes, the network's cues shrink to nothing


@dataclass(frozen=True)
class Songs:
    """A row for each candidate. Cells count from the first slice of the spectrogram that was searched."""

    species: IntArray  # the class after the last species is sound that is none of them
    cells: IntArray  # (songs, 3): the first, the peak and the end
    cues: FloatArray  # (songs, SONG_CUES)
    shares: FloatArray  # (notes, classes): each note's weight, shared out by the network's posterior
    note_rows: IntArray  # (songs, 2): the first and the end of the notes that sound during it
    z: FloatArray  # (HMMs, cells): each one's best match, in deviations over the noise; 0 where not searched for
    matches: Matches
    snr: Snr
    votes: FloatArray  # (species,): the matcher's highest over any few seconds


def find_songs(
    notes: Notes, impressions: FloatArray, snr: Snr, judge: Judge, matcher: Matcher, settings: Settings
) -> Songs:
    """The notes' frames count from the first slice of `snr`."""
    species, cells = len(matcher.species), max(1, cells_in(len(snr)))
    snr = snr if len(snr) else np.zeros((1, SNR_BANDS), np.uint8)
    cell = np.clip(notes.frame // CELL_FRAMES, 0, cells - 1)
    weights = _weights(notes.level_db, cell, cells)
    shares = weights[:, None] * judge.beliefs(impressions)
    activity = np.zeros((cells, species + 1), np.float32)
    np.maximum.at(activity, cell, shares)

    everywhere = species < _MOST_PROPOSED or settings.matcher.alone
    matches = search(snr, matcher.bank, None if everywhere else _proposed(shares, cell, cells, matcher))
    searched = matches.score > IMPOSSIBLE
    z = np.zeros_like(matches.score)
    rows = np.flatnonzero(searched.any(axis=1))
    z[rows] = np.clip((matches.score[rows] - matcher.noise[rows, :1]) / matcher.noise[rows, 1:], _LEAST_Z, _MOST_Z)
    z *= searched
    owner = np.repeat(np.arange(species), np.diff(matcher.offsets))
    activity, votes = single(activity.T), np.zeros((species, cells), np.float32)
    _add_votes(z, rows, owner, matcher.weights, matcher.bank.shapes[:, 0], activity, votes)

    pause = round(settings.decode.max_pause_s / settings.detect.hop_s / CELL_FRAMES)
    found = np.empty((activity.size, 4), np.int64)
    found = found[: _segment(activity, np.argsort(-activity, axis=1, kind="stable"), pause, found)]
    label = found[:, 0]
    note_rows = np.searchsorted(cell, found[:, 1::2])
    around = np.searchsorted(cell, found[:, 1::2] + [-_NEAR_CELLS, _NEAR_CELLS])

    known, cues = label < species, np.zeros((len(found), len(SONG_CUES)), np.float32)
    own = label[known]
    network = _network_cues(own, note_rows[known], around[known], impressions, weights, shares, judge)
    vote = _song_votes(found[known], z, matcher.offsets, matcher.weights) / _CLEAR_Z
    cues[known] = np.column_stack([network, vote])
    return Songs(label, found[:, 1:], cues, shares, note_rows, z, matches, snr, votes.max(axis=1) / _CLEAR_Z)


def recording_cues(judge: Judge, total: FloatArray, weight: float, votes: FloatArray) -> FloatArray:
    """For each species, all but the last of RECORDING_CUES. `total` is the weighted sum of the notes' impressions."""
    network = judge.cues(total / max(weight, 1e-9), np.array(weight), np.arange(len(votes))) * min(1, weight)
    return np.column_stack([network, votes])


def best_songs(species: IntArray, logits: FloatArray, count: int) -> FloatArray:
    """The logit of each species' best song, as the last of RECORDING_CUES. It is kept near the scale of the others."""
    best = np.full(count + 1, NO_SONG)
    np.maximum.at(best, species, np.minimum(logits / SONG_LOGIT_SCALE, -NO_SONG))
    return best[:-1]


def _weights(level_db: FloatArray, cell: IntArray, cells: int) -> FloatArray:
    loudest_db = np.full(cells + 2 * _NEAR_CELLS, -np.inf, np.float32)
    np.maximum.at(loudest_db, cell + _NEAR_CELLS, level_db)
    near_db = loudest_db[cell[:, None] + np.arange(2 * _NEAR_CELLS + 1)].max(axis=1)
    return single(10 ** ((level_db - near_db) * _LEVEL_POWER / 20))


def _proposed(shares: FloatArray, cell: IntArray, cells: int, matcher: Matcher) -> BoolArray:
    """Where to search for each HMM: where its species is among those that the network heard most of."""
    firsts = np.arange(0, cells, _PROPOSAL_CELLS)
    running = np.pad(
        np.cumsum(shares[:, :-1] ** 2, axis=0, dtype=np.float64), ((1, 0), (0, 0))
    )  # sure notes count most
    before, after = np.searchsorted(cell, [firsts - _PROPOSAL_CELLS // 2, firsts + 3 * _PROPOSAL_CELLS // 2])
    heard = running[after] - running[before]
    ranked = np.sort(heard, axis=1)
    least = np.maximum(np.maximum(ranked[:, -_MOST_PROPOSED], _PROPOSED_SHARE * ranked[:, -1]), _LEAST_HEARD)
    proposed = (heard >= least[:, None]).T
    return proposed.repeat(np.diff(matcher.offsets), axis=0).repeat(_PROPOSAL_CELLS, axis=1)[:, :cells]


def _network_cues(
    species: IntArray,
    rows: IntArray,
    around: IntArray,
    impressions: FloatArray,
    weights: FloatArray,
    shares: FloatArray,
    judge: Judge,
) -> FloatArray:
    """Most come from a song's own notes: those during it, weighted by the network's belief in its species."""
    sums, each = np.zeros((len(species), impressions.shape[1]), np.float32), np.arange(len(species))
    extras = np.zeros((len(species), 2), np.float32)
    _own_sums(species, rows, impressions, shares, sums, extras)
    amount, loudness = extras.T
    own = judge.cues(sums / np.maximum(amount, 1e-9)[:, None], amount, species)
    weighted = np.column_stack([impressions[:, : judge.classes], np.ones(len(weights))]) * weights[:, None]
    running = np.pad(np.cumsum(weighted, axis=0), ((1, 0), (0, 0)))
    near = running[around[:, 1]] - running[around[:, 0]]
    near = near[:, :-1] / (near[:, -1:] + _FEW_NOTES)
    context = near[each, species]
    near[each, species] = 0
    return np.column_stack([own * (amount / (amount + _FEW_NOTES))[:, None], loudness, context - near.max(axis=1)])


@kernel
def _own_sums(
    species: IntArray,
    rows: IntArray,
    impressions: FloatArray,
    shares: FloatArray,
    sums: FloatArray,
    extras: FloatArray,
) -> None:
    for song in range(len(species)):
        total = sums[song]
        for note in range(rows[song, 0], rows[song, 1]):
            share, impression = shares[note, species[song]], impressions[note]
            for k in range(len(total)):
                total[k] += share * impression[k]
            extras[song, 0] += share
            extras[song, 1] = max(extras[song, 1], share)


@kernel
def _add_votes(
    z: FloatArray,
    rows: IntArray,
    owner: IntArray,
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
            if step == 1 + states[h] // 6:
                covering[:] = near
            earlier, later = near[: max(0, cells - step)], near[step:]
            for c in range(cells - step):
                earlier[c] = max(earlier[c], own[np.uint64(c + step)])
            for c in range(cells - step):
                later[c] = max(later[c], own[c])
        for c in range(cells):
            activity[owner[h], c] += weights[h] * max(covering[c], 0) / _CLEAR_Z
            votes[owner[h], c] += weights[h] * near[c]


@kernel
def _segment(activity: FloatArray, order: IntArray, pause: int, found: IntArray) -> int:
    """Fill rows of class, first cell, peak and end cell. Each class's highest free cell grows into a song."""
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
                if step > pause + 1 or last - first + step >= MAX_SONG_CELLS:
                    break
                first, last = (first - step, last) if before < after else (first, last + step)
            for c in range(max(0, first - pause), min(cells, last + pause + 1)):  # its echo and its fringes
                free[c] &= (c < first or c > last) and own[c] >= least
            found[count, 0], found[count, 1], found[count, 2], found[count, 3] = label, first, peak, last + 1
            count += 1
    return count


@kernel
def _next(activity: FloatArray, free: BoolArray, cell: int, way: int, pause: int, least: float) -> int:
    """How many cells away the next active one lies, or more than a pause if there is none."""
    for step in range(1, pause + 2):
        other = cell + way * step
        if other < 0 or other >= len(activity) or not free[other]:
            break
        if activity[other] >= least:
            return step
    return pause + 2


@kernel
def _song_votes(found: IntArray, z: FloatArray, offsets: IntArray, weights: FloatArray) -> FloatArray:
    """The weighted mean, over a species' HMMs, of each one's best match in the song."""
    votes = np.zeros(len(found), np.float32)
    for song in range(len(found)):
        label, first, _, end = found[song]
        for h in range(offsets[label], offsets[label + 1]):
            votes[song] += weights[h] * z[h, max(0, first - 1) : end + 1].max()
    return votes
