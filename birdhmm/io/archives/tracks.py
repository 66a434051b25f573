"""Peaks and tracks archives. Each also holds every recording's band levels and SNR spectrogram."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key
from birdhmm.core.recording import AudioKey, Recording, may_share_audio
from birdhmm.frontend.analysis import AnalysedRecording, FrontEnd
from birdhmm.frontend.bands import NO_BANDS, Bands
from birdhmm.frontend.peaks import NO_PEAKS, Peaks
from birdhmm.frontend.snr import NO_SNR, Snr
from birdhmm.frontend.tracks import NO_TRACKS, Tracks
from birdhmm.io.archives.common import AppendableDataset, get_recordings, put, put_recordings, reading, writing
from birdhmm.io.tables.selection import Selection

Piece = Peaks | Tracks | Bands | Snr  # the next rows of one of a recording's arrays
_READ_ROWS = 50_000  # read at a time, so that memory does not grow with a recording's length
_TRACK_ARRAYS = ("first_frame", "features", "level_db")
_SPECTROGRAMS = {"bands": NO_BANDS, "snr": NO_SNR}  # each dataset, with no rows
_OFFSETS = ("offsets", "band_offsets", "snr_offsets")


@dataclass(frozen=True)
class StoredRows:
    """Rows of an archive's bands or SNR spectrogram, read when they are sliced."""

    archive: Path
    name: str
    rows: range

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, wanted: slice) -> Bands:
        if not (rows := self.rows[wanted]):
            return _SPECTROGRAMS[self.name]
        with reading(self.archive) as file:
            return file[self.name][rows.start : rows.stop]

    def pieces(self) -> Iterator[Bands]:
        """All the rows, a block at a time."""
        return (self[start : start + _READ_ROWS] for start in range(0, len(self), _READ_ROWS))


@dataclass(frozen=True)
class Stored:
    """A recording in a peaks or tracks archive, and where its data lie. Nothing has been read yet."""

    recording: Recording
    archive: Path
    start: int  # its first peak or track in the archive
    end: int  # and the one after its last
    bands: StoredRows
    snr: StoredRows

    def spectrograms(self) -> Iterator[Piece]:
        """Its bands and then its SNR spectrogram, a block at a time, as `write_recordings` takes them."""
        yield from self.bands.pieces()
        yield from self.snr.pieces()


def list_stored(paths: Sequence[Path], kind: str, selection: Selection) -> list[Stored]:
    """The recordings of peaks or tracks archives that `selection` keeps, each once for each of its labels."""
    chosen: dict[AudioKey, dict[str, Stored]] = {}
    total = 0
    for path in paths:
        with reading(path, kind) as file:
            recordings = get_recordings(file)
            offsets, frames, slices = (file[f"recordings/{name}"][:].tolist() for name in _OFFSETS)
        total += len(recordings)
        for k, recording in enumerate(recordings):
            if not selection.keeps(recording.columns, path):
                continue
            if selection.label_column:
                column = str(selection.label_source(recording.columns, path))
                recording = replace(recording, label=recording.columns[column]).with_checked_label()
            bands = StoredRows(path, "bands", range(frames[k], frames[k + 1]))
            snr = StoredRows(path, "snr", range(slices[k], slices[k + 1]))
            labels = chosen.setdefault(recording.key, {})
            if (label := label_key(recording.label)) in labels:
                continue
            for other in labels.values():
                if not may_share_audio(other.recording, recording):
                    raise InputError(f"{recording} has different labels in {other.archive} and {path}")
            labels[label] = Stored(recording, path, offsets[k], offsets[k + 1], bands, snr)
    selection.require_values()
    if total and not chosen:
        raise selection.nothing_chosen()
    return [stored for labels in chosen.values() for stored in labels.values()]


def write_recordings(
    path: Path, kind: str, front_end: FrontEnd, items: Iterable[tuple[Recording, Iterable[Piece]]]
) -> None:
    """Write an archive of kind "peaks" or "tracks", from each recording and its pieces in order of time.

    A two-dimensional piece is rows of the bands or of the SNR spectrogram, which are told apart by their widths.
    """
    with writing(path, kind, front_end) as file:
        by_width = {
            rows.shape[1]: AppendableDataset(file, name, rows, compressed=True) for name, rows in _SPECTROGRAMS.items()
        }
        found = AppendableDataset(file, "peaks", NO_PEAKS) if kind == "peaks" else _TrackWriter(file)
        recordings, offsets = [], [[0, 0, 0]]
        for recording, pieces in items:
            for piece in pieces:
                (by_width[piece.shape[1]] if isinstance(piece, np.ndarray) and piece.ndim == 2 else found).add(piece)
            recordings.append(recording)
            offsets.append([found.size, *(rows.size for rows in by_width.values())])
        found.flush()
        for rows in by_width.values():
            rows.flush()
        put_recordings(file, recordings)
        for name, column in zip(_OFFSETS, np.array(offsets, np.int64).T, strict=True):
            put(file["recordings"], name, column)


class _TrackWriter:
    """Appends `Tracks` to the datasets of the `tracks` group."""

    def __init__(self, file: Any) -> None:
        self._arrays = {
            name: AppendableDataset(file, f"tracks/{name}", getattr(NO_TRACKS, name))
            for name in (*_TRACK_ARRAYS, "offsets")
        }

    @property
    def size(self) -> int:
        return self._arrays["first_frame"].size

    def add(self, tracks: Any) -> None:
        self._arrays["offsets"].add(tracks.offsets[1:] + self._arrays["features"].size)
        for name in _TRACK_ARRAYS:
            self._arrays[name].add(getattr(tracks, name))

    def flush(self) -> None:
        for array in self._arrays.values():
            array.flush()


def read_peaks(stored: Stored) -> Iterator[Peaks]:
    """A stored recording's peaks, a block at a time."""
    with reading(stored.archive, "peaks") as file:
        for start in range(stored.start, stored.end, _READ_ROWS):
            yield file["peaks"][start : min(start + _READ_ROWS, stored.end)]


def read_tracks(stored: Stored) -> AnalysedRecording:
    """A stored recording's tracks. Its bands and SNR spectrogram stay on disk until they are sliced."""
    with reading(stored.archive, "tracks") as file:
        group = file["tracks"]
        offsets = group["offsets"][stored.start : stored.end + 1]
        rows = slice(offsets[0], offsets[-1])
        first_frame = group["first_frame"][stored.start : stored.end]
        tracks = Tracks(first_frame, offsets - offsets[0], group["features"][rows], group["level_db"][rows])
    return AnalysedRecording(stored.recording, tracks, stored.bands, stored.snr)
