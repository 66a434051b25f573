"""Split recordings in time, and cut utterances, for the protocols of the recipes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.core.recording import UTTERANCE, Recording
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.selections import middles_s

_ECHO_S, _PAUSE_S = 0.25, 0.5


def time_parts(recording: Recording, chosen: Collection[int], parts: int) -> Iterator[Recording]:
    """Some of a recording's equal parts, numbered from 1. Neighbouring ones form one stretch."""
    for kept, group in groupby(range(1, parts + 1), key=lambda part: part in chosen):
        numbers = list(group)
        if kept:
            start_s, end_s = (
                recording.start_s + recording.duration_s * k / parts for k in (numbers[0] - 1, numbers[-1])
            )
            yield _stretch(recording, start_s, end_s)


def first_share(item: AnalysedRecording, share: float, settings: DetectSettings) -> Iterator[Recording]:
    """The beginning of a recording, up to the nearest track to this share of its detected signal."""
    lengths, cuts_s = _in_time_order(item, settings)
    count = np.searchsorted(np.cumsum(lengths) - lengths / 2, share * lengths.sum())
    if count:
        yield _stretch(item.recording, cuts_s[0], cuts_s[count])


def pauses(item: AnalysedRecording, range_db: float, settings: DetectSettings) -> list[Recording]:
    """One utterance of what is left without the song: the tracks within `range_db` of the loudest, and their echoes."""
    recording, level_db = item.recording, item.tracks.peak_db()
    song = item.tracks.boxes(settings, recording.start_s)[level_db >= level_db.max(initial=-np.inf) - range_db]
    starts_s = np.append(recording.start_s, np.maximum.accumulate(song[:, 1]) + _ECHO_S)
    ends_s = np.append(song[:, 0] - _ECHO_S, recording.start_s + recording.duration_s)
    quiet = [
        _stretch(recording, *times) for times in zip(starts_s, ends_s, strict=True) if times[1] - times[0] >= _PAUSE_S
    ]
    return [replace(piece, columns={**piece.columns, UTTERANCE: f"pauses of {recording}"}) for piece in quiet]


def utterances(
    items: Sequence[AnalysedRecording], length_s: float, settings: DetectSettings, *, prefix: str
) -> list[Recording]:
    """Cut one species into runs of consecutive tracks that add up to `length_s`, to the nearest track.

    An utterance may run on into the next recording, and then has a stretch in each. The remainder is dropped.
    """
    target = length_s / settings.hop_s
    done: list[list[Recording]] = []
    pieces: list[Recording] = []
    total = 0
    for item in items:
        lengths, cuts_s = _in_time_order(item, settings)
        first = 0
        for index, length in enumerate(lengths):
            if total and total + length / 2 > target:
                if index > first:
                    pieces.append(_stretch(item.recording, cuts_s[first], cuts_s[index]))
                done.append(pieces)
                pieces, total, first = [], 0, index
            total += length
        if len(lengths):
            pieces.append(_stretch(item.recording, cuts_s[first], cuts_s[-1]))
    if total >= target:
        done.append(pieces)
    return [
        replace(piece, id=f"{prefix}{number}", columns={**piece.columns, UTTERANCE: f"{prefix}{number}"})
        for number, group in enumerate(done, 1)
        for piece in group
    ]


def _in_time_order(item: AnalysedRecording, settings: DetectSettings) -> tuple[FloatArray, list[float]]:
    """Track lengths in frames, and the times that part them. Tracks with one middle cannot part, and count as one."""
    middle_s, group = np.unique(middles_s(item, settings), return_inverse=True)
    lengths = np.bincount(group, item.tracks.lengths).astype(np.float64)
    reach_s = pairwise(zip(middle_s, lengths * settings.hop_s / 2, strict=True))
    margin_s = settings.hop_s / 8
    # Half way through the pause, where there is one, so that the stretch also serves for cutting audio.
    inner = [np.clip((a + half_a + b - half_b) / 2, a + margin_s, b - margin_s) for (a, half_a), (b, half_b) in reach_s]
    return lengths, [item.recording.start_s, *inner, item.recording.start_s + item.recording.duration_s]


def _stretch(recording: Recording, start_s: float, end_s: float) -> Recording:
    columns = {name: value for name, value in recording.columns.items() if name != UTTERANCE}
    return replace(recording, id="", start_s=round(float(start_s), 6), end_s=round(float(end_s), 6), columns=columns)
