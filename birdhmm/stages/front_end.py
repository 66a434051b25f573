"""Run the front end over recordings: from audio to peaks, and from peaks to frequency tracks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.resources import as_file, files
from pathlib import Path
from typing import TypeVar

from birdhmm.core.config import Settings
from birdhmm.core.errors import UsageError
from birdhmm.core.parallel import run_batch
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import AnalysedRecording, FrontEnd
from birdhmm.frontend.bands import NO_BANDS
from birdhmm.frontend.peaks import Detected, detector_for
from birdhmm.frontend.selections import snr_in_selection, tracks_in_selection
from birdhmm.frontend.tracks import Tracks
from birdhmm.frontend.windows import Window, link_windows
from birdhmm.io.archives.common import read_front_end
from birdhmm.io.archives.tracks import Piece, Stored, read_peaks, write_recordings
from birdhmm.io.audio import AudioReader
from birdhmm.io.output.files import scratch_beside
from birdhmm.io.output.spool import spool, unspool

Item = TypeVar("Item")


def load_front_end(settings: Settings, detector: Path | None = None) -> FrontEnd:
    """A front end with these settings, and the sinusoid detector from an archive or else the built-in one.

    Raises UsageError if the detector is needed and was trained for other frame settings.
    """
    with as_file(files("birdhmm.conf").joinpath("detector.h5")) as shipped:
        trained = read_front_end([detector or shipped], "detector")
    for key in detector_for(settings.detect).trained_keys:
        wanted, made = getattr(settings.detect, key), getattr(trained.settings.detect, key)
        if wanted != made:
            raise UsageError(
                f"{detector or 'the built-in detector'} was trained with detect.{key}={made}, not {wanted}; "
                "run birdhmm train-detector with your settings, and pass the result with --detector"
            )
    return FrontEnd(settings, trained.detector).with_sections(detector_training=trained.settings.detector_training)


def detect_all(recordings: Sequence[Recording], front_end: FrontEnd, output: Path, *, jobs: int | None = 1) -> None:
    """Write a peaks archive of the recordings. One that cannot be read is logged and left out."""
    _write(output, "peaks", front_end, _detect, recordings, jobs, "detect")


def link_all(stored: Sequence[Stored], front_end: FrontEnd, output: Path, *, jobs: int | None = 1) -> None:
    """Write a tracks archive, by linking the peaks of stored recordings."""
    _write(output, "tracks", front_end, _link, stored, jobs, "track")


def track_all(recordings: Sequence[Recording], front_end: FrontEnd, output: Path, *, jobs: int | None = 1) -> None:
    """Write a tracks archive straight from audio, as `detect_all` and then `link_all` would."""
    _write(output, "tracks", front_end, _detect_and_link, recordings, jobs, "detect and track")


def track_audio(front_end: FrontEnd, recording: Recording) -> AnalysedRecording:
    """One recording's tracks in memory, without its bands or SNR spectrogram."""
    with AudioReader(recording, front_end.settings.audio) as audio:
        min_frames = front_end.settings.track.min_frames
        tracks = Tracks.join([window.own_tracks(min_frames) for window in analyse(audio, front_end)])
        return AnalysedRecording(audio.as_read(), tracks)


def analyse(audio: AudioReader, front_end: FrontEnd, *, first: int = 0) -> Iterator[Window]:
    """The front end's output for open audio, window by window. `first` is as for `link_windows`."""
    return _windows(_detected(audio, front_end), audio.recording, front_end.settings, first)


def _write(
    output: Path,
    kind: str,
    front_end: FrontEnd,
    work: Callable[[FrontEnd, Path, Item], tuple[Recording, Path]],
    items: Sequence[Item],
    jobs: int | None,
    title: str,
) -> None:
    """Run `work` on each item in parallel, and write an archive of the pieces that it spools to disk."""
    with scratch_beside(output) as scratch:
        done = run_batch(partial(work, front_end, scratch), items, jobs=jobs, title=title)
        write_recordings(output, kind, front_end, ((recording, unspool(path)) for recording, path in done))


def _detect(front_end: FrontEnd, scratch: Path, recording: Recording) -> tuple[Recording, Path]:
    with AudioReader(recording, front_end.settings.audio) as audio:
        stream = _detected(audio, front_end)
        path = spool((piece for found in stream for piece in (found.peaks, found.bands, found.snr)), scratch)
        return audio.as_read(), path


def _link(front_end: FrontEnd, scratch: Path, stored: Stored) -> tuple[Recording, Path]:
    def pieces() -> Iterator[Piece]:
        stream = (Detected(peaks, NO_BANDS, int(peaks["frame"][-1])) for peaks in read_peaks(stored))
        yield from _pieces(_windows(stream, stored.recording, front_end.settings), front_end.settings)
        yield from stored.spectrograms()

    return stored.recording, spool(pieces(), scratch)


def _detect_and_link(front_end: FrontEnd, scratch: Path, recording: Recording) -> tuple[Recording, Path]:
    with AudioReader(recording, front_end.settings.audio) as audio:
        path = spool(_pieces(analyse(audio, front_end), front_end.settings), scratch)
        return audio.as_read(), path


def _detected(audio: AudioReader, front_end: FrontEnd) -> Iterator[Detected]:
    settings, slices = front_end.settings.detect, 0
    for found in front_end.detect(audio.blocks, audio.sample_rate_hz):
        yield found._replace(snr=snr_in_selection(found.snr, audio.recording, settings, first_slice=slices))
        slices += len(found.snr)


def _windows(stream: Iterable[Detected], recording: Recording, settings: Settings, first: int = 0) -> Iterator[Window]:
    for window in link_windows(stream, settings, first=first):
        yield replace(window, tracks=tracks_in_selection(window.tracks, recording, settings.detect))


def _pieces(windows: Iterable[Window], settings: Settings) -> Iterator[Piece]:
    for window in windows:
        yield window.own_tracks(settings.track.min_frames)
        yield window.own_bands()
        yield window.own_snr()
