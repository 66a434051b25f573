"""Link spectral peaks into frequency tracks, and apply the five rules of Jančovič et al. (ICASSP 2015).

Each peak is linked to the nearest in frequency in the next frame. Then, in this order:

  1. short runs are dropped;
  2. runs are joined across small gaps, which are interpolated;
  3. short tracks are dropped;
  4. tracks far quieter than the loudest are dropped;
  5. tracks with a low median frequency are dropped.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, offsets_of
from birdhmm.core.config import Settings, TrackSettings
from birdhmm.frontend.peaks import NO_PEAKS, Peaks, joined_peaks
from birdhmm.frontend.tracks import NO_TRACKS, Tracks, track_features
from birdhmm.jit.kernels import kernel

_BATCH_PEAKS = 20_000  # about how many are linked at once; it bounds memory and changes no result
_SILENCE_DB = -1000.0  # under any track's level


def find_tracks(stream: Iterable[Peaks], settings: Settings) -> Tracks:
    """One recording's tracks, in order of their first frames. How `stream` is divided makes no difference."""
    rules = settings.track
    if rules.drop_window_s:
        tracks = Tracks.join([_link(peaks, settings) for peaks in _cut_at_pauses(stream, rules.max_gap_frames)])
        level_db = _mean_level_db(tracks)
        return _refined(tracks, level_db, _loudest_nearby(tracks, level_db, settings), rules)
    loudest_db = -np.inf
    parts = []
    for peaks in _cut_at_pauses(stream, rules.max_gap_frames):
        part = _link(peaks, settings)
        level_db = _mean_level_db(part)
        loudest_db = level_db.max(initial=loudest_db)
        # What is too quiet now will be at the end too, so a long recording need not keep it.
        parts.append(part.take(np.flatnonzero(level_db >= loudest_db - rules.max_drop_db)))
    tracks = Tracks.join(parts)
    return _refined(tracks, _mean_level_db(tracks), loudest_db, rules)


def _refined(tracks: Tracks, level_db: FloatArray, loudest_db: FloatArray | float, rules: TrackSettings) -> Tracks:
    """Apply rules 4 and 5."""
    kept = level_db >= loudest_db - rules.max_drop_db
    if rules.min_median_hz:
        kept &= _median_hz(tracks) >= rules.min_median_hz
    return tracks.take(np.flatnonzero(kept))


def _loudest_nearby(tracks: Tracks, level_db: FloatArray, settings: Settings) -> FloatArray:
    """For each track, the level of the loudest track within `drop_window_s` of its middle."""
    reach = round(settings.track.drop_window_s / settings.detect.hop_s)
    first = tracks.first_frame - tracks.first_frame[:1]
    end = first + tracks.lengths + 2 * reach
    loudest_db = np.full(end.max(initial=0), _SILENCE_DB)
    _spread(first, end, level_db, loudest_db)
    return loudest_db[(first + end) // 2]


@kernel
def _spread(first: IntArray, end: IntArray, level_db: FloatArray, loudest_db: FloatArray) -> None:
    """Raise `loudest_db`, a value for each frame, to each track's level over its frames first:end."""
    for track in range(len(first)):
        span = loudest_db[first[track] : end[track]]
        for frame in range(len(span)):
            span[frame] = max(span[frame], level_db[track])


def _cut_at_pauses(stream: Iterable[Peaks], max_gap_frames: int) -> Iterator[Peaks]:
    """Regroup the stream into batches that no track can cross."""
    waiting = [NO_PEAKS]
    count = 0
    for peaks in stream:
        count += len(peaks)
        pauses = np.flatnonzero(np.diff(peaks["frame"]) > max_gap_frames + 1)
        if count >= _BATCH_PEAKS and len(pauses):
            yield joined_peaks([*waiting, peaks[: pauses[-1] + 1]])
            peaks = peaks[pauses[-1] + 1 :]
            waiting, count = [], len(peaks)
        waiting.append(peaks)
    yield joined_peaks(waiting)


def _link(peaks: Peaks, settings: Settings) -> Tracks:
    """Link peaks and apply rules 1 to 3, which need nothing from the rest of the recording."""
    rules, bin_hz = settings.track, settings.detect.bin_hz
    frame, frequency_hz = peaks["frame"].copy(), peaks["frequency_hz"].copy()
    after, before = np.full(len(peaks), -1), np.full(len(peaks), -1)
    _pair(frame, frequency_hz, 1, rules.max_step_bins * bin_hz, after, before)
    _drop_short_runs(rules.min_run_frames, after, before)
    # With no gap, there is nothing new to pair unless the reach is longer.
    for gap in range(rules.max_gap_bins <= rules.max_step_bins, rules.max_gap_frames + 1):
        _pair(frame, frequency_hz, gap + 1, rules.max_gap_bins * bin_hz, after, before)

    heads = np.flatnonzero(before < 0)
    lengths = frame[_tails(after)[heads]] - frame[heads] + 1
    if not len(heads := heads[lengths >= rules.min_frames]):
        return NO_TRACKS
    offsets = offsets_of(lengths[lengths >= rules.min_frames])
    contour, level_db = (
        _interpolated(values, frame, after, heads, offsets) for values in (frequency_hz, peaks["level_db"].copy())
    )
    return Tracks(frame[heads], offsets, track_features(contour, offsets, rules), level_db)


def _mean_level_db(tracks: Tracks) -> FloatArray:
    energy = np.exp(tracks.level_db * (np.log(10) / 10), dtype=np.float64)
    return 10 * np.log10(np.add.reduceat(energy, tracks.offsets[:-1]) / tracks.lengths)


def _median_hz(tracks: Tracks) -> FloatArray:
    track = np.repeat(np.arange(len(tracks)), tracks.lengths)
    ordered = tracks.frequency_hz[np.lexsort((tracks.frequency_hz, track))]
    start = tracks.offsets[:-1]
    return (ordered[start + (tracks.lengths - 1) // 2] + ordered[start + tracks.lengths // 2]) / 2


@kernel
def _pair(
    frame: IntArray, frequency_hz: FloatArray, step: int, reach_hz: float, after: IntArray, before: IntArray
) -> None:
    """Link peaks with no successor to peaks with no predecessor `step` frames later, closest in frequency first.

    `after` and `before` hold the index of each peak's successor and predecessor, or -1, and are updated in place.
    """
    count = len(frame)
    start = later = 0
    while start < count:
        end = start
        while end < count and frame[end] == frame[start]:
            end += 1
        while later < count and frame[later] < frame[start] + step:
            later += 1
        later_end = later
        while later_end < count and frame[later_end] == frame[start] + step:
            later_end += 1
        while True:
            closest, best_i, best_j = reach_hz, -1, -1
            for i in range(start, end):
                if after[i] < 0:
                    for j in range(later, later_end):
                        distance = abs(frequency_hz[i] - frequency_hz[j])
                        if before[j] < 0 and distance <= closest:
                            closest, best_i, best_j = distance, i, j
            if best_i < 0:
                break
            after[best_i], before[best_j] = best_j, best_i
        start = end


@kernel
def _drop_short_runs(least: int, after: IntArray, before: IntArray) -> None:
    """Link each peak of a shorter run to itself, so that it is no longer free to pair."""
    for head in range(len(after)):
        if before[head] < 0:
            peak, length = head, 0
            while peak >= 0 and length < least:
                peak, length = after[peak], length + 1
            peak = head if length < least else -1
            while peak >= 0:
                following = after[peak]
                after[peak] = before[peak] = peak
                peak = following


@kernel
def _tails(after: IntArray) -> IntArray:
    """The last peak of each peak's chain."""
    tail = np.empty(len(after), np.int64)
    for i in range(len(after) - 1, -1, -1):
        tail[i] = tail[after[i]] if after[i] > i else i
    return tail


@kernel
def _interpolated(
    values: FloatArray, frame: IntArray, after: IntArray, heads: IntArray, offsets: IntArray
) -> FloatArray:
    """The values along the chain from each head, stacked, with a straight line across each gap."""
    rows = np.empty(offsets[-1], np.float32)
    for track in range(len(heads)):
        peak, row = heads[track], offsets[track]
        rows[row] = values[peak]
        while after[peak] >= 0:
            following = after[peak]
            steps = frame[following] - frame[peak]
            for step in range(1, steps):
                rows[row + step] = values[peak] + (np.float64(values[following]) - values[peak]) * step / steps
            peak, row = following, row + steps
            rows[row] = values[peak]
    return rows
