"""Species models, and the clusters that they are trained from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.arrays import IntArray
from birdhmm.core.config import DetectSettings
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.tracks import Tracks
from birdhmm.hmm.model import Hmm
from birdhmm.species.classifier.model import NoteClassifier
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.matcher.model import Matcher

REST = UNCLUSTERED = -1  # the cluster of the HMM for all remaining tracks, and of a track that has none
CONTOUR_POINTS = 32  # at which an example's frequency is kept
BOX = ("start_s", "end_s", "low_hz", "high_hz")
# Where a track lies: `recording` counts from 0 among its species' recordings, and times from the file's start.
PLACE = np.dtype([("recording", np.int64), *((name, np.float64) for name in (*BOX, "level_db"))])
EXAMPLE = np.dtype([("place", PLACE), ("contour_hz", np.float32, CONTOUR_POINTS)])
Records = NDArray[np.void]


@dataclass(frozen=True)
class SpeciesClusters:
    """The syllable type of each track of one species."""

    species: str
    recordings: list[Recording]
    cluster: IntArray  # one for each track of those recordings, in order; cluster 0 is the chief one
    places: Records  # PLACE
    digest: str  # of the tracks, so that clusters are never applied to others

    @property
    def sizes(self) -> IntArray:
        """The number of tracks in each cluster."""
        return cluster_sizes(self.cluster)


@dataclass(frozen=True)
class Unit:
    """One track HMM of a species, with a few training tracks (EXAMPLE records) to show for it."""

    hmm: Hmm
    cluster: int  # the syllable type that it models, or REST for all remaining tracks
    tracks: int  # how many it was trained on
    examples: Records = field(default_factory=lambda: np.empty(0, EXAMPLE))


@dataclass(frozen=True)
class SpeciesModel:
    """A species' training recordings and its track HMMs."""

    species: str
    recordings: list[Recording]
    units: list[Unit]

    @property
    def syllables(self) -> list[Unit]:
        """The HMMs of single syllable types."""
        return [unit for unit in self.units if unit.cluster != REST]

    @property
    def rest_components(self) -> int:
        """Gaussians a state in the HMM of the remaining tracks, or 0 if there is none."""
        return sum(unit.hmm.components for unit in self.units if unit.cluster == REST)


@dataclass(frozen=True)
class Calibration:
    """The default system: what the `calibrate` command learns from all species together."""

    classifier: NoteClassifier
    recordings: Confidence  # of a decision for a whole recording
    events: Confidence  # of a song
    matcher: Matcher | None  # a model of format 1 has none, and its confidences rest on other features


@dataclass(frozen=True)
class Model:
    """All that a model archive holds, apart from its front end."""

    species: list[SpeciesModel]
    calibration: Calibration | None = None  # without one, the track HMMs decide alone
    background: list[Recording] | None = None  # that calibration was trained on; None if that is not known

    @property
    def trained_on(self) -> list[Recording]:
        """The recordings of every species, and then the background."""
        return [*(recording for entry in self.species for recording in entry.recordings), *(self.background or [])]

    @property
    def matcher(self) -> Matcher | None:
        """The calibration's, if there is one."""
        return self.calibration.matcher if self.calibration else None


def cluster_sizes(cluster: IntArray) -> IntArray:
    """The number of tracks in each cluster, from each track's cluster."""
    return np.bincount(cluster[cluster != UNCLUSTERED])


def places_of(items: Sequence[AnalysedRecording], settings: DetectSettings) -> Records:
    """A PLACE record for each track of these recordings, in order."""
    places = np.empty(sum(len(item.tracks) for item in items), PLACE)
    places["recording"] = np.repeat(np.arange(len(items)), [len(item.tracks) for item in items])
    places["level_db"] = np.concatenate([item.tracks.peak_db() for item in items])
    boxes = np.concatenate([item.tracks.boxes(settings, item.recording.start_s) for item in items])
    for name, column in zip(BOX, boxes.T, strict=True):
        places[name] = column
    return places


def digest_of(tracks: Tracks) -> str:
    """A hash of the tracks' lengths and features."""
    return hashlib.sha256(tracks.offsets.tobytes() + tracks.features.tobytes()).hexdigest()
