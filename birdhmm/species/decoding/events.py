"""Events: each song's box, its confidence, and the HMM that matched it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.core.intervals import Box
from birdhmm.frontend.snr import SNR_BANDS, STEP_DB, slice_seconds, snr_frequency_of
from birdhmm.species.matcher.model import Matcher
from birdhmm.species.matcher.search import CELL_SLICES, starts_and_shifts
from birdhmm.species.songs.candidates import Songs

NO_SPECIES = -1
LEAST_Z = 2.0  # a weaker match is not given as an event's reason
_OWN_SHARE = 0.4  # of the strongest note's share, for another note to be part of the box
_NEARLY_BEST = 0.75  # likewise of the best z-score, for another match
_SURE_Z, _NEAR_PITCH = (
    5.0,
    1.4,
)  # beside so good a match, notes further from its band than this ratio are another bird's
_SOUNDING_DB, _SOUNDING_SHARE = 14, 0.6  # a match is trimmed to where its SNR reaches this, or this share of its peak
_LEAST_REMAINDER_S = 0.5  # of a song, after the part that the window before has listed
_SPARE_CELLS = 2  # a box may reach this far beyond its song


@dataclass(frozen=True)
class Match:
    """The reason for an event: the matcher's HMM that fitted best, and its z-score."""

    hmm: int  # among those of its species
    z: float


@dataclass(frozen=True)
class Event(Box):
    """One song, or for a model with no matcher one bout."""

    best_guess: int  # a species, or NO_SPECIES
    named: bool = False  # whether the confidence reaches the threshold
    confidence: float = 0.0
    notes: int = 0  # how many the box holds
    match: Match | None = None
    window_s: float = 0.0  # the start of the window that it was found in


def worth_listing(songs: Songs, confidence: FloatArray, named: BoolArray) -> Iterator[int]:
    """Every named song; and of the others, those that are less than half covered by likelier ones."""
    taken = np.zeros(songs.z.shape[1], bool)
    for song in np.lexsort((-confidence, ~named)).tolist():
        cells = taken[songs.cells[song, 0] : songs.cells[song, 2]]
        if named[song] or 2 * np.count_nonzero(cells) < len(cells):
            cells[:] = True
            yield song


def across_seams(events: Iterable[Event]) -> list[Event]:
    """Songs in order of time, where two windows may have found the same sound near their common edge.

    Of two that nearly coincide the more confident is kept. Otherwise the later begins where the earlier ends.
    """
    kept: list[Event] = []
    latest: dict[int, int] = {}
    for event in in_order(events):
        earlier = kept[latest[event.best_guess]] if event.best_guess in latest else event
        if earlier.window_s != event.window_s and event.start_s < earlier.end_s:
            if event.end_s - earlier.end_s < _LEAST_REMAINDER_S:
                if earlier.end_s - earlier.start_s < event.end_s - event.start_s + _LEAST_REMAINDER_S:
                    kept[latest[event.best_guess]] = max(earlier, event, key=lambda one: one.confidence)
                continue
            event = replace(event, start_s=earlier.end_s)
        latest[event.best_guess] = len(kept)
        kept.append(event)
    return in_order(kept)


def in_order(events: Iterable[Event]) -> list[Event]:
    """By start, and then by species."""
    return sorted(events, key=lambda event: (event.start_s, event.best_guess))


def event_of(
    songs: Songs, song: int, note_boxes: FloatArray, matcher: Matcher, start_s: float, settings: DetectSettings
) -> Event:
    """One of `songs`, as yet with no confidence. Its box holds its strong notes and its best matches.

    `note_boxes` has the box of each note's track, shape (notes, 4). `start_s` is the time of the first slice.
    """
    label, (first, _, end) = int(songs.species[song]), songs.cells[song].tolist()
    rows = slice(*songs.notes_in(songs.cells[song, ::2]))
    shares, slice_s = songs.shares[rows, label], slice_seconds(settings)
    boxes = note_boxes[rows][shares >= _OWN_SHARE * shares.max(initial=0)]
    notes, match, known = len(boxes), None, label < len(matcher.species)
    if known and matcher.species[label]:
        best, (*slices, low, high) = _best_matches(songs, song, matcher)
        if best.z >= LEAST_Z or not notes:
            band_hz = snr_frequency_of(np.array([low, high]) - 0.5, settings)
            if best.z >= _SURE_Z:  # then it knows the song's pitch better than the network does
                boxes = boxes[(boxes[:, 3] >= band_hz[0] / _NEAR_PITCH) & (boxes[:, 2] <= band_hz[1] * _NEAR_PITCH)]
            notes, match = len(boxes), best
            boxes = np.vstack([boxes, [*(start_s + edge * slice_s for edge in slices), *band_hz]])
    (box_start_s, _, low_hz, _), (_, box_end_s, _, high_hz) = boxes.min(axis=0).tolist(), boxes.max(axis=0).tolist()
    earliest_s, latest_s = (start_s + c * CELL_SLICES * slice_s for c in (first - _SPARE_CELLS, end + _SPARE_CELLS))
    box_start_s = min(max(box_start_s, earliest_s), latest_s - slice_s)
    times = box_start_s, max(min(box_end_s, latest_s), box_start_s + slice_s)
    return Event(*times, low_hz, high_hz, label if known else NO_SPECIES, notes=notes, match=match)


def _best_matches(songs: Songs, song: int, matcher: Matcher) -> tuple[Match, tuple[int, int, int, int]]:
    """The best, and the slices and bands that it and its near equals cover, less any quiet at either end."""
    label, first = songs.species[song], max(0, songs.cells[song, 0] - 1)
    hmms = np.arange(*matcher.offsets[label : label + 2])
    cells = first + songs.z[hmms, first : songs.cells[song, 2] + 1].argmax(axis=1)
    z = songs.z[hmms, cells]
    starts, shifts = starts_and_shifts(songs.matches.place[hmms, cells], cells, matcher.bank.shapes[hmms, 0])
    extents = np.array([hmm.extent for hmm in matcher.species[label]]) + np.column_stack(
        [starts, starts, shifts, shifts]
    )
    extents = extents[z >= min(z.max(), _NEARLY_BEST * z.max())]
    start, _, low, _ = np.clip(extents.min(axis=0), 0, [len(songs.snr) - 1, 0, SNR_BANDS - 1, 0]).tolist()
    _, end, _, high = np.clip(
        extents.max(axis=0), [0, start + 1, 0, low + 1], [0, len(songs.snr), 0, SNR_BANDS]
    ).tolist()
    level = songs.snr[start:end, low:high].max(axis=1)
    sounding = start + np.flatnonzero(level >= min(_SOUNDING_SHARE * level.max(), _SOUNDING_DB / STEP_DB))
    return Match(int(z.argmax()), float(z.max())), (int(sounding[0]), int(sounding[-1]) + 1, low, high)
