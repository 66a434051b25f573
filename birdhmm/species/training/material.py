"""What the default system is trained on: notes for the classifier, excerpts for the matcher, and audio for trials."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from birdhmm.core.config import Settings
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.notes import Notes
from birdhmm.frontend.selections import marked_frames
from birdhmm.frontend.snr import SLICE_FRAMES, Snr
from birdhmm.species.classifier.features import note_features, notes_of
from birdhmm.species.classifier.training import Quantised, quantised
from birdhmm.species.confidence.trials import ABSENT, Condition, Truth
from birdhmm.species.matcher.candidates import Excerpt

FOLDS = 4  # of cross-validation inside training
EXCERPT_FRAMES = 2560  # about 10 s
_SAMPLE_FRAMES = 8192  # about half a minute
_LEAD_FRAMES = 128  # a stretch begins this long before its first note
_MARGIN_S = 0.3  # round a selection, so that a match can slide


@dataclass(frozen=True)
class Origin:
    """The labels and fold of the recording that some material comes from."""

    label: int  # its class; the last is the reject class, of background and synthetic sound
    fold: int
    truth: Truth


@dataclass(frozen=True)
class NoteGroup:
    """Augmented notes of one recording, or of one distant copy."""

    origin: Origin
    label: int  # the origin's, or the reject class for song that was made into a negative example
    features: Quantised  # (notes, features)


@dataclass(frozen=True)
class Sample:
    """Audio for one trial, with all that decoding would know of it. Frames count from the first slice of `snr`."""

    origin: Origin
    notes: Notes
    features: Quantised  # (notes, features)
    snr: Snr
    condition: Condition

    @property
    def is_mixture(self) -> bool:
        """Whether it is a distant copy that may hold a second species."""
        return self.condition is Condition.DISTANT and bool(np.sum(self.origin.truth != ABSENT) > 1)


@dataclass
class Material:
    """The material of one class, or of all."""

    groups: list[NoteGroup] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    excerpts: list[tuple[Origin, Excerpt]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # why audio could not be read, for each copy that was not made

    def extend(self, more: "Material") -> None:
        """Add another class's."""
        for name, own in vars(self).items():
            own.extend(getattr(more, name))


def sample_of(item: AnalysedRecording, origin: Origin, condition: Condition, settings: Settings) -> Iterator[Sample]:
    """The half minute of a recording that holds the most song, or nothing if it has no notes."""
    if len(notes := notes_of(item, settings)):
        first = _first_frame(_busiest(notes, _SAMPLE_FRAMES), _SAMPLE_FRAMES, len(item.bands))
        notes = notes.between(first, first + _SAMPLE_FRAMES)
        features = quantised(note_features(item.bands, notes.frame, notes.frequency_hz, settings))
        snr = item.snr[first // SLICE_FRAMES : (first + _SAMPLE_FRAMES) // SLICE_FRAMES]
        yield Sample(origin, notes.since(first), features, snr, condition)


def excerpts_of(item: AnalysedRecording, number: int, count: int, settings: Settings) -> Iterator[Excerpt]:
    """Up to `count` excerpts that hold the most song, the best first. `number` is the recording's, in its species."""
    recording, hop_s, notes = item.recording, settings.detect.hop_s, notes_of(item, settings)
    least, most = marked_frames(recording, _MARGIN_S, len(item.snr) * SLICE_FRAMES, settings.detect)
    for _ in range(min(count, -(-(most - least) // EXCERPT_FRAMES))):
        note = _busiest(notes, EXCERPT_FRAMES) - least if notes else 0
        first = least + _first_frame(note, EXCERPT_FRAMES, most - least)
        end = min(most, first + EXCERPT_FRAMES)
        snr = item.snr[first // SLICE_FRAMES : end // SLICE_FRAMES]
        if snr.any():
            yield Excerpt(snr, number, recording.start_s + first // SLICE_FRAMES * SLICE_FRAMES * hop_s)
        if not len(notes := notes.take((notes.frame < first - EXCERPT_FRAMES // 2) | (notes.frame >= end))):
            return


def _busiest(notes: Notes, frames: int) -> int:
    """The frame of the note after which so many frames hold the most prominence."""
    total = np.append(0, np.cumsum(notes.prominence()))
    return int(notes.frame[np.argmax(total[np.searchsorted(notes.frame, notes.frame + frames)] - total[:-1])])


def _first_frame(first_note: int, size: int, frames: int) -> int:
    """Where `size` of a recording's `frames` begin, a little before a note and on the grid of slices."""
    return max(0, min(first_note - _LEAD_FRAMES, frames - size)) // SLICE_FRAMES * SLICE_FRAMES
