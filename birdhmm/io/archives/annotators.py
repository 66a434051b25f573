"""The archive of an annotator, which train-annotator writes and annotate reads."""

from collections.abc import Sequence
from pathlib import Path

from birdhmm.annotation.model import Acoustics, Annotator
from birdhmm.annotation.repertoire import Repertoire
from birdhmm.core.config import Settings
from birdhmm.core.recording import Recording
from birdhmm.io.archives import common

_MIXTURES = ("states", "silence", "other")


def write_annotator(path: Path, settings: Settings, annotator: Annotator, recordings: Sequence[Recording]) -> None:
    """Store the types, their HMMs and their transitions, and the recordings that they were learnt from."""
    repertoire, acoustics = annotator.repertoire, annotator.acoustics
    arrays = {
        "types/offsets": acoustics.offsets,
        "types/shifts_s": annotator.shifts_s,
        "types/usual_score": annotator.usual_scores,
        "types/durations_s": repertoire.durations_s,
        "transitions": repertoire.transitions,
        "projection": acoustics.projection,
        "states/stay": acoustics.stay,
    }
    with common.writing_settings(path, "annotator", settings) as file:
        common.put_recordings(file, recordings)
        common.put_text(file, "types/label", repertoire.labels)
        for name, mixtures in zip(_MIXTURES, (acoustics.states, *acoustics.background), strict=True):
            common.put_mixtures(file, name, mixtures)
        for name, values in arrays.items():
            common.put(file, name, values)


def read_annotator(path: Path) -> Annotator:
    """Read what `write_annotator` stored."""
    with common.reading(path, "annotator") as file:
        labels = common.get_text(file, "types/label")
        states, silence, other = (common.get_mixtures(file, name) for name in _MIXTURES)
        return Annotator(
            Repertoire(labels, file["transitions"][:], file["types/durations_s"][:]),
            Acoustics(
                file["projection"][:], file["types/offsets"][:], file["states/stay"][:], states, (silence, other)
            ),
            file["types/shifts_s"][:],
            file["types/usual_score"][:],
        )
