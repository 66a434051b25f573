"""Split recordings in time and cut test utterances, for the experiments that `birdhmm subset` prepares."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.core.errors import InputError
from birdhmm.core.recording import UTTERANCE, Recording, by_species
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.selections import cut, middles_s

_SONG_MARGIN_S = 0.25  # cut out on each side of a loud track, to remove its echo too
_MIN_PAUSE_S = 0.5  # a shorter gap between songs is not kept as a pause


def time_parts(recording: Recording, chosen: Collection[int], parts: int) -> Iterator[Recording]:
    """The `chosen` ones of a recording's equal parts, numbered from 1. Neighbouring ones form one stretch."""
    for kept, group in groupby(range(1, parts + 1), key=lambda part: part in chosen):
        numbers = list(group)
        if kept:
            start_s, end_s = (
                recording.start_s + recording.duration_s * k / parts for k in (numbers[0] - 1, numbers[-1])
            )
            yield _stretch(recording, start_s, end_s)


def first_share(item: AnalysedRecording, share: float, settings: DetectSettings) -> Iterator[Recording]:
    """The beginning of a recording that holds this share of its track frames, to the nearest track; or nothing."""
    lengths, cuts_s = _in_time_order(item, settings)
    count = np.searchsorted(np.cumsum(lengths) - lengths / 2, share * lengths.sum())
    if count:
        yield _stretch(item.recording, cuts_s[0], cuts_s[count])


def pauses(item: AnalysedRecording, range_db: float, settings: DetectSettings) -> list[Recording]:
    """The pauses of a recording, as the stretches of one utterance.

    They test whether the background alone identifies a species. The song that is cut out is every track within
    `range_db` of the loudest, with a margin.
    """
    recording, level_db = item.recording, item.tracks.peak_db()
    song = item.tracks.boxes(settings, recording.start_s)[level_db >= level_db.max(initial=-np.inf) - range_db]
    starts_s = np.append(recording.start_s, np.maximum.accumulate(song[:, 1]) + _SONG_MARGIN_S)
    ends_s = np.append(song[:, 0] - _SONG_MARGIN_S, recording.start_s + recording.duration_s)
    quiet = [
        _stretch(recording, *times)
        for times in zip(starts_s, ends_s, strict=True)
        if times[1] - times[0] >= _MIN_PAUSE_S
    ]
    return [replace(piece, columns={**piece.columns, UTTERANCE: f"pauses of {recording}"}) for piece in quiet]


def utterances(
    items: Sequence[AnalysedRecording], length_s: float, settings: DetectSettings, *, prefix: str
) -> list[Recording]:
    """Cut one species' recordings into runs of consecutive tracks that last `length_s` in all, to the nearest track.

    An utterance may run on into the next recording, and then has a stretch in each. Its id is `prefix` and a number.
    The remainder is dropped.
    """
    wanted_frames = length_s / settings.hop_s
    done: list[list[Recording]] = []
    pieces: list[Recording] = []
    total = 0
    for item in items:
        lengths, cuts_s = _in_time_order(item, settings)
        first = 0
        for index, length in enumerate(lengths):
            if total and total + length / 2 > wanted_frames:
                if index > first:
                    pieces.append(_stretch(item.recording, cuts_s[first], cuts_s[index]))
                done.append(pieces)
                pieces, total, first = [], 0, index
            total += length
        if len(lengths):
            pieces.append(_stretch(item.recording, cuts_s[first], cuts_s[-1]))
    if total >= wanted_frames:
        done.append(pieces)
    return [
        replace(piece, id=f"{prefix}{number}", columns={**piece.columns, UTTERANCE: f"{prefix}{number}"})
        for number, group in enumerate(done, 1)
        for piece in group
    ]


def _in_time_order(item: AnalysedRecording, settings: DetectSettings) -> tuple[FloatArray, list[float]]:
    """The tracks' lengths in frames, in order of their middles, and the times at which to cut around them.

    There is one more cut than there are lengths. Tracks with the same middle cannot be separated, and count as one.
    """
    middle_s, group = np.unique(middles_s(item, settings), return_inverse=True)
    lengths = np.bincount(group, item.tracks.lengths).astype(np.float64)
    reach_s = pairwise(zip(middle_s, lengths * settings.hop_s / 2, strict=True))
    margin_s = settings.hop_s / 8  # keeps a cut off the middles, which lie half a hop apart at the least
    # Half way through the pause, where there is one, so that the stretch also serves for cutting audio.
    inner = [np.clip((a + half_a + b - half_b) / 2, a + margin_s, b - margin_s) for (a, half_a), (b, half_b) in reach_s]
    return lengths, [item.recording.start_s, *inner, item.recording.start_s + item.recording.duration_s]


def _stretch(recording: Recording, start_s: float, end_s: float) -> Recording:
    columns = {name: value for name, value in recording.columns.items() if name != UTTERANCE}
    return replace(recording, id="", start_s=round(float(start_s), 6), end_s=round(float(end_s), 6), columns=columns)


@dataclass(frozen=True)
class SubsetPlan:
    """The steps that make a subset, taken in this order. None leaves a step out."""

    per_species: int | None = None  # keep so many recordings of each
    parts: tuple[tuple[int, ...], int] | None = None  # keep these, of so many equal parts of each recording
    share: float | None = None  # keep this share of each one's detected signal
    utterance_s: float | None = None  # cut utterances with this much detected signal
    pauses_db: float | None = None  # or keep the pauses between tracks this near the loudest


def make_subset(tracked: Iterable[AnalysedRecording], plan: SubsetPlan, settings: DetectSettings) -> list[Recording]:
    """The stretches that a plan chooses from each species' recordings. Raises InputError if there are none."""
    chosen = []
    for species, items in by_species(tracked).items():
        items = items[: plan.per_species]
        if plan.parts:
            items = [cut(item, part, settings) for item in items for part in time_parts(item.recording, *plan.parts)]
        if plan.share:
            items = [cut(item, part, settings) for item in items for part in first_share(item, plan.share, settings)]
        if plan.pauses_db:
            chosen += [piece for item in items for piece in pauses(item, plan.pauses_db, settings)]
        elif plan.utterance_s:
            parts = f"part{'+'.join(map(str, plan.parts[0]))}-" if plan.parts else ""
            chosen += utterances(items, plan.utterance_s, settings, prefix=f"{species}-{parts}{plan.utterance_s:g}s-")
        else:
            chosen += [item.recording for item in items]
    if not chosen:
        raise InputError("the subset is empty: no recording has such stretches")
    return chosen
