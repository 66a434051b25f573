"""A recording with its label and manifest row, a row of results, and the rules for labelling recordings."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Protocol, TypeVar

from birdhmm.core.errors import InputError
from birdhmm.core.intervals import Box
from birdhmm.core.labels import BACKGROUND, UNKNOWN, is_missing, label_key, usual_spellings

UTTERANCE = "utterance"  # manifest rows that share a value in this column get one decision together
# A selection (a box that someone marked) is read with the audio around it. These columns keep the box itself.
SELECTION_COLUMNS = ("selection_start_s", "selection_end_s", "selection_low_hz", "selection_high_hz")
# The channel to analyse, from 1. A user's own `channel` column may mean anything, and is only carried along.
CHANNEL = "audio_channel"
ABSENT = "absent"  # of a background recording: the species that it is known not to hold, joined by commas
ALL_SPECIES = "all_species"  # of a file that holds several species: their names, the same in the row of each
GUESS = "best_guess"  # filled in where the label is birdhmm's own answer, so that it is not trained on unchecked
VERDICTS = "verdicts_file"  # of an example that comes from a verdict: its table
GUESSED_BAND = "guessed_band"  # filled in where a selection's band is a model's, and no person has drawn it
ANY_HZ = 1e6  # the upper edge of a selection that has no band: above any Nyquist frequency
_SELECTION_CONTEXT_S = 2.0  # audio read on each side of a selection, for the front end to analyse with it

AudioKey = tuple[str, float, float, tuple[float, ...], int]  # path, start, end, selection and channel


@dataclass(frozen=True)
class Recording:
    """An audio file or a stretch of one, with its label. It holds no samples."""

    path: str  # absolute
    label: str = ""
    id: str = ""  # from a manifest's utterance or id column, or from Kaldi
    start_s: float = 0.0  # from the start of the file
    end_s: float | None = None  # None for the end of the file
    columns: Mapping[str, str] = field(default_factory=dict)  # its manifest row
    duration_s: float = 0.0  # this and the rate are known once the audio has been read
    sample_rate_hz: int = 0
    gaps_s: tuple[tuple[float, float], ...] = ()  # spans of the file that hold no audio, in order of their starts

    @property
    def recorded_s(self) -> float:
        """The part of `duration_s` that lies in no gap. Gaps may overlap, and may lie outside the stretch."""
        missing_s, reached_s, last_s = 0.0, self.start_s, self.start_s + self.duration_s
        for start_s, end_s in self.gaps_s:
            missing_s += max(0.0, min(end_s, last_s) - max(start_s, reached_s))
            reached_s = max(reached_s, end_s)
        return max(0.0, self.duration_s - missing_s)

    @property
    def last_s(self) -> float:
        """`end_s`, or infinity if the recording runs to the end of its file."""
        return float("inf") if self.end_s is None else self.end_s

    @property
    def selection_box(self) -> tuple[float, ...]:
        """The selection's box as (start_s, end_s, low_hz, high_hz), or () if this is not a selection."""
        return (
            tuple(float(self.columns[name] or "inf") for name in SELECTION_COLUMNS)
            if self.columns.get(SELECTION_COLUMNS[0])
            else ()
        )

    @property
    def marked_s(self) -> tuple[float, float]:
        """The start and end of what the label is about: the selection, or else all of the recording."""
        return (box[0], box[1]) if (box := self.selection_box) else (self.start_s, self.last_s)

    @property
    def channel(self) -> int:
        """The channel to analyse, from 1, or 0 if none is stated."""
        return int(self.columns.get(CHANNEL) or 0)

    @property
    def site(self) -> str:
        """Its manifest's `site`, or empty."""
        return self.columns.get("site", "")

    @property
    def absent(self) -> tuple[str, ...]:
        """Of a background recording, the species that it is known not to hold. Empty means all of them."""
        names = self.columns.get(ABSENT, "").split(",") if self.is_background else []
        return tuple(filter(None, map(str.strip, names)))

    @property
    def key(self) -> AudioKey:
        """Identifies the audio: equal for the same path, times, selection and channel, whatever the label."""
        return self.path, self.start_s, self.last_s, self.selection_box, self.channel

    @property
    def resolved_key(self) -> AudioKey:
        """`key` with symbolic links resolved."""
        return os.path.realpath(self.path), *self.key[1:]

    @property
    def is_stretch(self) -> bool:
        """Whether it is only a part of its file."""
        return self.start_s > 0 or self.end_s is not None

    @property
    def is_background(self) -> bool:
        """Whether it is labelled as holding none of the species, or none of those in `absent`."""
        return label_key(self.label) == BACKGROUND

    def with_selection_box(self, *box: float) -> "Recording":
        """A copy with this selection box: start_s, end_s, low_hz and high_hz."""
        cells = {
            name: str(value) if math.isfinite(value) else "" for name, value in zip(SELECTION_COLUMNS, box, strict=True)
        }
        return replace(self, columns={**self.columns, **cells})

    def around(self, start_s: float, end_s: float, low_hz: float, high_hz: float) -> "Recording":
        """The stretch of this file that holds a selection and some context, with that as its `selection_box`."""
        last_s = end_s + _SELECTION_CONTEXT_S if math.isfinite(end_s) else None
        stretch = replace(self, start_s=max(0.0, start_s - _SELECTION_CONTEXT_S), end_s=last_s)
        return stretch.with_selection_box(start_s, end_s, low_hz, high_hz)

    def with_checked_label(self) -> "Recording":
        """A copy whose label counts as checked, and no longer as birdhmm's own answer."""
        return replace(self, columns={name: cell for name, cell in self.columns.items() if name != GUESS})

    def __str__(self) -> str:
        return f"{self.path} (from {self.start_s:g} s)" if self.is_stretch else self.path


@dataclass(frozen=True)
class Detection(Box):
    """A row of results: an event, or the decision for a whole recording."""

    path: str
    species: str
    confidence: float
    time: datetime | None  # of its start, on the recorder's clock
    channel: int = 0  # that was analysed, from 1; 0 if the front end chose
    hmm: int = 0  # the matcher's HMM that matched best, from 1; 0 if none is stated
    to_the_end: bool = False  # it runs to the end of the file, which lies after `end_s` if the file has gaps


class _OfRecording(Protocol):
    @property
    def recording(self) -> Recording: ...


Item = TypeVar("Item", bound=_OfRecording)


def distinct_audio(items: Iterable[Item]) -> list[Item]:
    """The first item for each piece of audio. Audio that holds several species is listed once for each."""
    firsts: dict[AudioKey, Item] = {}
    for item in items:
        firsts.setdefault(item.recording.resolved_key, item)
    return list(firsts.values())


def may_share_audio(first: Recording, second: Recording) -> bool:
    """Whether the same audio may carry both labels.

    A stretch or a selection may hold two species. A whole file may only if its rows say so in ALL_SPECIES, since two
    labels are otherwise likely a mistake. A species can never be both present and absent.
    """
    for one, other in ((first, second), (second, first)):
        if not one.label or label_key(other.label) in map(label_key, one.absent):
            return False
    stated = first.columns.get(ALL_SPECIES)
    return first.is_stretch or bool(first.selection_box) or bool(stated and stated == second.columns.get(ALL_SPECIES))


def require_label(recording: Recording) -> None:
    """Raise InputError unless the recording has a label that can be trained on."""
    if not recording.label:
        raise InputError(
            f"{recording}: no species label; use a manifest with a species column, "
            "or the folder above one folder for each species"
        )
    if is_missing(recording.label):
        raise InputError(
            f"{recording}: the label {recording.label} stands for a missing value; give a species or {BACKGROUND}"
        )
    if recording.columns.get(GUESS):
        raise InputError(
            f"{recording}: the label {recording.label} is birdhmm's own answer, from results or an unedited export; "
            "if you have checked the labels, say so with --label-column species"
        )
    if label_key(recording.label) == UNKNOWN:
        raise InputError(
            f"{recording}: the label '{UNKNOWN}' is kept for results; "
            f"rename it to a species or to {BACKGROUND}, or leave it out with --where 'species!={UNKNOWN}'"
        )


def by_species(items: Iterable[Item]) -> dict[str, list[Item]]:
    """Group items by their label, in an order that does not depend on how they were listed or sharded.

    The keys are each label's commonest spelling. Raises InputError for a label that cannot be trained on.
    """
    ordered = sorted(items, key=lambda item: (label_key(item.recording.label), item.recording.key))
    names = usual_spellings(item.recording.label for item in ordered)
    groups = defaultdict(list)
    for item in ordered:
        require_label(item.recording)
        groups[names[label_key(item.recording.label)]].append(item)
    return dict(groups)
