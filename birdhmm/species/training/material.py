"""What calibration learns from: notes to train the network on, excerpts for the matcher, and samples to try both on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.config import Settings
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.notes import Notes
from birdhmm.frontend.snr import SLICE_FRAMES, Snr
from birdhmm.species.classifier.augmentation import busiest, notes_of
from birdhmm.species.classifier.features import describe
from birdhmm.species.classifier.training import Packed, pack
from birdhmm.species.matcher.candidates import Excerpt

FOLDS = 4
PRESENT, ABSENT, UNSURE = 1, 0, -1
Truth = NDArray[np.int8]  # one of those for each species
_SAMPLE_FRAMES, _EXCERPT_FRAMES = 8192, 2560
_SPARE_S = 0.3  # round a selection, so that a match can slide


@dataclass(frozen=True)
class Origin:
    """Where some training material came from."""

    singer: int  # the class that really sounds; the last is none of the species
    fold: int
    truth: Truth


@dataclass(frozen=True)
class Source:
    """Notes of one recording, or of a copy of it, described for the network."""

    origin: Origin
    label: int  # the singer, or the last class for song that was turned into no species
    examples: Packed


@dataclass(frozen=True)
class Sample:
    """A stretch of a recording, or a distant copy, with all that decoding would know of it."""

    origin: Origin
    notes: Notes
    descriptions: Packed
    snr: Snr
    kind: str  # "close", "distant" or "synthetic"

    @property
    def has_company(self) -> bool:
        """Whether another species was mixed into it."""
        return self.kind == "distant" and bool(np.sum(self.origin.truth != ABSENT) > 1)


@dataclass
class Material:
    sources: list[Source] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    excerpts: list[tuple[Origin, Excerpt]] = field(default_factory=list)

    def extend(self, more: "Material") -> None:
        self.sources += more.sources
        self.samples += more.samples
        self.excerpts += more.excerpts


def deal_folds(recordings: Sequence[Recording], first: int) -> list[int]:
    """A recordist's recordings stay together, and so do the stretches of a file, unless that leaves one fold."""
    for groups in (
        [recording.columns.get("recordist") or recording.path for recording in recordings],
        [recording.path for recording in recordings],
        [str(recording.key) for recording in recordings],
    ):
        if len(numbers := {group: number for number, group in enumerate(dict.fromkeys(groups))}) > 1:
            break
    return [(first + numbers[group]) % FOLDS for group in groups]


def sample_of(item: AnalysedRecording, origin: Origin, kind: str, settings: Settings) -> Iterator[Sample]:
    """Of a long recording, the half minute that holds the most song."""
    if len(notes := notes_of(item, settings)):
        first = _around(busiest(notes, _SAMPLE_FRAMES), _SAMPLE_FRAMES, len(item.bands))
        notes = notes.between(first, first + _SAMPLE_FRAMES)
        descriptions = pack(describe(item.bands, notes.frame, notes.frequency_hz, settings))
        snr = item.snr[first // SLICE_FRAMES : (first + _SAMPLE_FRAMES) // SLICE_FRAMES]
        yield Sample(origin, notes.since(first), descriptions, snr, kind)


def excerpts_of(item: AnalysedRecording, number: int, count: int, settings: Settings) -> Iterator[Excerpt]:
    """Up to `count` stretches of 10 s that hold the most song, the best first. A shorter recording is one."""
    recording, hop_s, notes = item.recording, settings.detect.hop_s, notes_of(item, settings)
    marked = (np.array(recording.marked_s) - recording.start_s + [-_SPARE_S, _SPARE_S]) / hop_s
    least, most = np.clip(marked, 0, len(item.snr) * SLICE_FRAMES).astype(int).tolist()
    for _ in range(min(count, -(-(most - least) // _EXCERPT_FRAMES))):
        first = least + _around(busiest(notes, _EXCERPT_FRAMES) - least if notes else 0, _EXCERPT_FRAMES, most - least)
        end = min(most, first + _EXCERPT_FRAMES)
        snr = item.snr[first // SLICE_FRAMES : end // SLICE_FRAMES]
        if snr.any():
            yield Excerpt(snr, number, recording.start_s + first // SLICE_FRAMES * SLICE_FRAMES * hop_s)
        if not len(notes := notes.take((notes.frame < first - _EXCERPT_FRAMES // 2) | (notes.frame >= end))):
            return


def _around(first_note: int, size: int, frames: int) -> int:
    """The first of `size` frames that begin a little before a note, on the grid of slices."""
    return max(0, min(first_note - 128, frames - size)) // SLICE_FRAMES * SLICE_FRAMES
