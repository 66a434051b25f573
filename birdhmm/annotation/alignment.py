"""Which state each training frame belongs to: at first by equal parts of the marks, and then by forced alignment."""

from collections.abc import Sequence

import numpy as np

from birdhmm.annotation.features import FRAME_RATE_HZ, frames_of
from birdhmm.annotation.model import Acoustics, Excerpt
from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.hmm.embedded import Link, align

_FRAMES_A_STATE = 2.5  # in a syllable of median length
_SHORT_QUANTILE, _SHORT_SHARE = 0.1, 0.8  # states never skip, so there are fewer than a short rendition has frames
_STATES = (2, 30)  # the least and most of a syllable
_GAP_FRAMES, _MAX_GAP_FRAMES = 4, 12  # of the state before or after a syllable: at first, and at most
_SLACK_FRAMES = 1  # by which a boundary may move from its mark
_CHAIN_SYLLABLES = 8  # aligned at once, since the cost grows with the square of that
_SILENCE_STAY = 0.98


def marked_frames(excerpt: Excerpt, labels: Sequence[str]) -> IntArray:
    """The first frame, end frame and type of each syllable, shape (syllables, 3). Each has a frame at least."""
    index = {label: number for number, label in enumerate(labels)}
    last = len(excerpt.ratios)
    places = ((frames_of(syllable), index[syllable.label]) for syllable in excerpt.syllables)
    rows = [(min(own.start, last - 1), min(own.stop, last), kind) for own, kind in places]
    return np.array(rows, np.int64).reshape(-1, 3)


def state_counts(marks: IntArray) -> IntArray:
    """The number of states for each type, by its length, and with two more for the gaps on either side."""
    lengths = [np.diff(marks[marks[:, 2] == kind, :2]) for kind in range(marks[:, 2].max() + 1)]
    counts = [
        min(np.median(own) / _FRAMES_A_STATE, _SHORT_SHARE * np.quantile(own, _SHORT_QUANTILE)) for own in lengths
    ]
    return np.clip(np.rint(counts).astype(np.int64), *_STATES) + 2


def flat_alignment(marks: IntArray, frames: int, offsets: IntArray) -> IntArray:
    """The state of each frame, with each syllable cut into equal parts."""
    states = np.full(frames, offsets[-1])
    starts, ends = _surroundings(marks, frames, _GAP_FRAMES)
    for (first, end, kind), low, high in zip(marks.tolist(), starts, ends, strict=True):
        before, after = offsets[kind], offsets[kind + 1] - 1
        states[low:first], states[end:high] = before, after
        states[first:end] = before + 1 + np.arange(end - first) * (after - before - 1) // (end - first)
    return states


def realign(acoustics: Acoustics, frames: FloatArray, marks: IntArray, states: IntArray) -> IntArray:
    """Change `states` to the best path through the marked sequence of HMMs. Returns the syllables' new first and end.

    Syllables that are too short for their states keep what they had.
    """
    stay, silence = np.append(acoustics.stay, _SILENCE_STAY), range(acoustics.silence, acoustics.other)
    starts, ends = _surroundings(marks, len(frames), _MAX_GAP_FRAMES)
    pauses = np.flatnonzero(marks[1:, 0] - marks[:-1, 1] > FRAME_RATE_HZ) + 1
    moved = marks[:, :2].copy()
    for own in np.split(np.arange(len(marks)), np.union1d(pauses, np.arange(0, len(marks), _CHAIN_SYLLABLES)))[1:]:
        low, high = starts[own[0]], ends[own[-1]]
        chain = [pause := Link(silence, 0, high - low, optional=True)]
        for first, end, kind in (marks[own] - [low, low, 0]).tolist():
            own_states = range(*acoustics.offsets[kind : kind + 2])
            chain += [
                Link(own_states[:1], first - _MAX_GAP_FRAMES, first + _SLACK_FRAMES),
                Link(own_states[1:-1], first - _SLACK_FRAMES, end + _SLACK_FRAMES),
                Link(own_states[-1:], end - _SLACK_FRAMES, end + _MAX_GAP_FRAMES),
                pause,
            ]
        if high > low and (path := align(chain, acoustics.log_densities(frames[low:high]), stay)):
            links, states[low:high] = path
            moved[own] = low + np.searchsorted(links, 4 * np.arange(len(own))[:, None] + [2, 3])
    return moved


def _surroundings(marks: IntArray, frames: int, reach: int) -> tuple[IntArray, IntArray]:
    """The first and end frames of each mark with `reach` more on each side, but only halfway to its neighbours."""
    between = (marks[:-1, 1] + marks[1:, 0] + 1) // 2
    return np.maximum([0, *between], marks[:, 0] - reach), np.minimum([*between, frames], marks[:, 1] + reach)
