"""Train, decode and transcribe on arrays. Samples have shape (samples,) or (samples, channels), at any level."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from birdhmm.annotation.decoding import Transcriber
from birdhmm.annotation.features import analyse, sample_rate_for, within_rate
from birdhmm.annotation.model import Annotator, Excerpt
from birdhmm.annotation.syllables import Syllable
from birdhmm.annotation.training import fit_annotator
from birdhmm.core.arrays import FloatArray, single
from birdhmm.core.config import Settings, load_settings
from birdhmm.core.errors import InputError
from birdhmm.core.labels import UNKNOWN
from birdhmm.core.recording import Recording, require_label
from birdhmm.dsp.resampling import resampled_blocks
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.frontend.bands import Bands
from birdhmm.frontend.snr import Snr
from birdhmm.frontend.tracks import Tracks
from birdhmm.frontend.windows import Window, cut_windows
from birdhmm.io.archives.annotators import read_annotator, write_annotator
from birdhmm.io.archives.common import get_recordings, read_front_end, read_settings, reading
from birdhmm.io.archives.models import read_whole_model, write_model
from birdhmm.io.archives.tracks import Piece, write_recordings
from birdhmm.io.audio.wav import write_wav
from birdhmm.io.inputs.arguments import (
    as_examples,
    as_jobs,
    as_overrides,
    as_path,
    as_sample_rate,
    as_samples,
    wrong_type,
)
from birdhmm.io.inputs.marked_songs import as_marked_songs
from birdhmm.io.output.files import check_output
from birdhmm.io.output.ownership import Claim, claiming
from birdhmm.species.decoding.decoder import Decoder
from birdhmm.species.model import Model
from birdhmm.stages.front_end import load_front_end
from birdhmm.stages.training import train_from_tracks


class Answer(NamedTuple):
    """The species of a whole recording."""

    species: str  # or "unknown"
    confidence: float
    best_guess: str  # empty if there is no evidence at all
    scores: dict[str, float]  # the confidence of each species


class Song(NamedTuple):
    """One event, with times from the first sample."""

    start_s: float
    end_s: float
    species: str  # or "unknown"
    confidence: float
    low_hz: float
    high_hz: float


@dataclass(frozen=True)
class Recogniser:
    """A trained model with its front end, from `train` or `load`."""

    model: Model
    front_end: FrontEnd

    def decode(self, samples: ArrayLike, sample_rate_hz: int) -> Answer:
        """Name the species of the samples as a whole. Raises InputError if they or the rate are not valid."""
        decoder = self._decoder
        found = decoder.decide([[decoder.statistics(window) for window in self._windows(samples, sample_rate_hz)]])
        scores = dict(zip(decoder.species, found.confidences.tolist(), strict=True))
        return Answer(found.species or UNKNOWN, float(found.confidence), found.best_guess, scores)

    def events(self, samples: ArrayLike, sample_rate_hz: int) -> list[Song]:
        """Find each song, in order of time. Raises InputError if the samples or the rate are not valid."""
        decoder = self._decoder
        pieces = (event for window in self._windows(samples, sample_rate_hz) for event in decoder.events(window, 0.0))
        return [
            Song(
                e.start_s,
                e.end_s,
                decoder.species[e.best_guess] if e.named else UNKNOWN,
                e.confidence,
                e.low_hz,
                e.high_hz,
            )
            for e in decoder.joined(pieces)
        ]

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write a model archive. It replaces an earlier model or a result table. Any other file needs `force`."""
        with _saving(path, "model", force) as target:
            write_model(target, self.front_end, self.model)

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.model, self.front_end.settings)

    def _windows(self, samples: ArrayLike, sample_rate_hz: int) -> Iterator[Window]:
        audio, rate_hz = as_samples(samples), as_sample_rate(sample_rate_hz)
        return cut_windows(*_analyse(self.front_end, audio, rate_hz), self.front_end.settings)


@dataclass(frozen=True)
class SongAnnotator:
    """One bird's syllable HMMs and their grammar, from `train_annotator` or `load_annotator`."""

    annotator: Annotator
    settings: Settings
    recordings: Sequence[Recording] = ()

    def annotate(self, samples: ArrayLike, sample_rate_hz: int) -> list[Syllable]:
        """Every syllable, in order of time. Raises InputError if the samples or the rate are not valid."""
        return list(self._transcriber(_spans(as_samples(samples), as_sample_rate(sample_rate_hz), self.settings)))

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write an annotator archive. It replaces an earlier one or a result table. Any other file needs `force`."""
        with _saving(path, "annotator", force) as target:
            write_annotator(target, self.settings, self.annotator, self.recordings)

    @cached_property
    def _transcriber(self) -> Transcriber:
        return Transcriber(self.annotator, self.settings.annotator.grammar_weight)


def train(
    recordings: Iterable[tuple[ArrayLike, int, str]],
    *,
    config: str | Path | None = None,
    overrides: Sequence[str] = (),
    jobs: int | None = 1,
) -> Recogniser:
    """Train a model.

    Args:
        recordings: triples of samples, sample rate in Hz, and species.
        config: a preset's name or a config file, as for --config.
        overrides: `key=value` strings, as for --set.
        jobs: the number of processes, or None for one a CPU.
    """
    if config is not None:
        as_path("config", config)
    jobs = as_jobs(jobs)
    front_end = load_front_end(load_settings(config, as_overrides(overrides)))

    def stored() -> Iterator[tuple[Recording, Sequence[Piece]]]:
        for number, (audio, rate_hz, species) in enumerate(as_examples(recordings), 1):
            duration_s = len(audio) / rate_hz
            recording = Recording(f"array {number:06d}", species, duration_s=duration_s, sample_rate_hz=rate_hz)
            require_label(recording)
            analysed = _analyse(front_end, audio, rate_hz)
            write_wav(Path(folder, recording.path), audio, rate_hz, "FLOAT")  # calibration makes distant copies of it
            yield recording, analysed

    with TemporaryDirectory() as folder:
        write_recordings(Path(folder, "tracks.h5"), "tracks", front_end, stored())
        model = train_from_tracks(Path(folder, "tracks.h5"), front_end, audio_folder=Path(folder), jobs=jobs)
        return Recogniser(model, front_end)


def load(path: str | Path) -> Recogniser:
    """Read a model archive, from `Recogniser.save` or from the commands."""
    archive = as_path("path", path)
    return Recogniser(read_whole_model(archive), read_front_end([archive], "model"))


def train_annotator(
    songs: Iterable[tuple[ArrayLike, int, Iterable[tuple[float, float, str]]]], *, overrides: Sequence[str] = ()
) -> SongAnnotator:
    """Train an annotator.

    Args:
        songs: triples of samples, sample rate in Hz, and every syllable as (start_s, end_s, label).
        overrides: `key=value` strings, as for --set.
    """
    settings, marked = load_settings(None, as_overrides(overrides)), as_marked_songs(songs)
    band = within_rate(settings.annotator, min(rate_hz for _, rate_hz, _ in marked))
    settings = settings.model_copy(update={"annotator": band})
    excerpts = [Excerpt(np.concatenate([*_spans(audio, rate_hz, settings)]), own) for audio, rate_hz, own in marked]
    return SongAnnotator(fit_annotator(excerpts, band)[0], settings)


def load_annotator(path: str | Path) -> SongAnnotator:
    """Read an annotator archive, from `SongAnnotator.save` or from train-annotator."""
    with reading(archive := as_path("path", path), "annotator") as file:
        return SongAnnotator(read_annotator(archive), read_settings(archive), get_recordings(file))


@contextmanager
def _saving(path: str | Path, kind: str, force: bool) -> Iterator[Path]:
    if not isinstance(force, bool | np.bool_):
        raise wrong_type("force", "True or False", force)
    target = as_path("path", path)
    with claiming(Claim(kind, force, force_option="force=True")):
        check_output(target, [])
        yield target


def _spans(audio: FloatArray, sample_rate_hz: int, settings: Settings) -> Iterator[FloatArray]:
    blocks = resampled_blocks(_chosen(audio, settings), sample_rate_hz, sample_rate_for(settings.annotator))
    return analyse(blocks, settings.annotator)


def _analyse(front_end: FrontEnd, audio: FloatArray, sample_rate_hz: int) -> tuple[Tracks, Bands, Snr]:
    return front_end.analyse(_chosen(audio, front_end.settings), sample_rate_hz)


def _chosen(audio: FloatArray, settings: Settings) -> FloatArray:
    """The channels that the settings choose."""
    if (channel := settings.audio.channel) > audio.shape[1]:
        raise InputError(f"no channel {channel}: the samples have {audio.shape[1]}")
    return single(audio[:, channel - 1 : channel]) if channel else audio
