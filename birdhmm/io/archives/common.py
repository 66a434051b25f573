"""What all HDF5 archives share: the header, the detector, the table of recordings, and stacked arrays."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import yaml
from numpy.typing import NDArray

from birdhmm import __version__
from birdhmm.core.config import Settings, load_settings
from birdhmm.core.errors import InputError
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.io.archives.migrations import FORMAT_VERSION, Archive, migrated
from birdhmm.io.output.files import replacing
from birdhmm.io.output.ownership import current_claim
from birdhmm.io.paths import ARCHIVE_SUFFIXES


@dataclass(frozen=True)
class Kind:
    """A kind of archive."""

    maker: str  # the command that writes it
    fixed: tuple[str, ...]  # the sections of the settings that shaped its content


KINDS = {
    "detector": Kind("train-detector", ("detect", "detector_training")),
    "peaks": Kind("detect", ("detect",)),
    "tracks": Kind("track", ("detect", "track")),
    "clusters": Kind("cluster", ("detect", "track", "cluster")),
    "model": Kind("train or train-hmm", ("detect", "track", "syllables", "hmm")),
    "sources": Kind("train-sources", ("sources",)),
    "annotator": Kind("train-annotator", ("annotator",)),
}
_WRITE_BYTES = 4_000_000  # rows are buffered until there are this many bytes
_CHUNK_ROWS, _COMPRESSED_CHUNK_ROWS = 8192, 2048  # HDF5 reads and checksums a whole chunk at a time
_MIXTURE_ARRAYS = ("weights", "means", "variances")


def is_archive(path: Path) -> bool:
    """Whether a path is an HDF5 file, or is named as one."""
    return path.suffix.lower() in ARCHIVE_SUFFIXES or (path.is_file() and h5py.is_hdf5(path))


class _Stream(io.FileIO):
    """The file under a new archive.

    It keeps a failure to write for later, because HDF5 crashes when it meets one. It also takes no file locks.
    """

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        left = memoryview(data)
        try:
            while left and not self.failure:
                left = left[super().write(left) :]
        except OSError as error:
            self.failure = error.with_traceback(None)
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error.with_traceback(None)
            return 0


@contextmanager
def writing_settings(path: Path, kind: str, settings: Settings, *, also: Sequence[str] = ()) -> Iterator[Any]:
    """Yield a new h5py file with its header and settings. It replaces `path` only if the block succeeds.

    The sections of the settings that shaped it, which are its kind's and those in `also`, are stored whole. Of the
    others, only the user's changes to the defaults are stored, for later stages. A release can therefore add a setting
    there without changing the format.
    """
    shaping = [name for name, _ in settings if name in (*KINDS[kind].fixed, *also)]
    defaults, later = load_settings().model_dump(), dict[str, dict[str, Any]]()
    for name, section in settings:
        if name not in shaping and (chosen := {key: value for key, value in section if value != defaults[name][key]}):
            later[name] = chosen
    header = {"kind": kind, "format_version": FORMAT_VERSION, "tool_version": __version__}
    if shard := current_claim().shard:
        header["shard"] = shard
    with replacing(path) as temporary, _Stream(temporary, "w+") as stream:
        try:
            with h5py.File(stream, "w") as file:
                file.attrs.update(header, settings=settings.to_yaml(shaping), later_settings=yaml.safe_dump(later))
                yield file
        finally:
            if stream.failure:
                raise stream.failure


@contextmanager
def writing(path: Path, kind: str, front_end: FrontEnd, *, also: Sequence[str] = ()) -> Iterator[Any]:
    """As `writing_settings`, for an archive that also stores the front end's sinusoid detector."""
    with writing_settings(path, kind, front_end.settings, also=also) as file:
        put_mixtures(file, "detector", front_end.detector)
        yield file


@contextmanager
def reading(path: Path, *kinds: str) -> Iterator[Archive]:
    """Open an archive of one of these kinds, or of any if none is given, migrated to the current format.

    Raises InputError for a wrong file, and for damage met inside the block.
    """
    wanted = " or ".join(f"{_an_archive(kind)} (from birdhmm {KINDS[kind].maker})" for kind in kinds)
    if not path.is_file():
        raise InputError(
            f"{path}: {'not a file' if path.exists() else 'no such file'}; wanted {wanted or 'an archive'}"
        )
    try:
        if not h5py.is_hdf5(path):
            raise InputError(f"{path}: not an archive" + (f"; wanted {wanted}" if kinds else ""))
        with h5py.File(path, "r", locking=False) as file:
            kind, version = file.attrs.get("kind"), file.attrs.get("format_version")
            if version is not None and version > FORMAT_VERSION:
                raise InputError(
                    f"{path}: format version {version}, but this birdhmm reads up to {FORMAT_VERSION}; upgrade it"
                )
            if kind not in KINDS:
                raise InputError(f"{path}: an HDF5 file, but not a birdhmm archive")
            if kinds and kind not in kinds:
                raise InputError(f"{path}: {_an_archive(kind)}; wanted {wanted}")
            yield migrated(file)
    except PermissionError:
        raise InputError(f"{path}: permission denied") from None
    except (OSError, KeyError, ValueError, TypeError, IndexError, RuntimeError, yaml.YAMLError):
        raise InputError(f"{path}: the archive is damaged or incomplete; make it again") from None


def _an_archive(kind: str) -> str:
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind} archive"


def kind_of(path: Path, *kinds: str) -> str:
    """The archive's key in KINDS. Raises InputError unless it is one of `kinds`, if any are given."""
    with reading(path, *kinds) as file:
        return file.attrs["kind"]


def read_settings(path: Path, *kinds: str) -> Settings:
    """The settings stored in an archive, with the current defaults for those that it does not store."""
    with reading(path, *kinds) as file:
        return _settings_of(file)


def _settings_of(file: Archive) -> Settings:
    """A setting that is newer than the archive takes its default, so that default must keep the earlier behaviour."""
    stored = _parsed(file.attrs["later_settings"]) | _parsed(file.attrs["settings"])
    defaults = load_settings().model_dump()
    tree = {name: defaults.get(name, {}) | section for name, section in stored.items()}
    return Settings.model_validate(defaults | tree)


@lru_cache
def _parsed(text: str) -> dict[str, Any]:
    """Shards share their settings, and a command reads a model's several times."""
    return dict(yaml.safe_load(text))


def read_front_end(paths: Sequence[Path], kind: str) -> FrontEnd:
    """The settings and detector of the first archive. Raises InputError if another was made differently."""
    found = []
    for path in paths:
        with reading(path, kind) as file:
            found.append(FrontEnd(_settings_of(file), get_mixtures(file, "detector")))
        require_same_front_end(found[0], found[-1], KINDS[kind].fixed, ours=paths[0], theirs=path)
    return found[0]


def require_same_front_end(
    first: FrontEnd, second: FrontEnd, sections: Sequence[str], *, ours: Path, theirs: Path
) -> None:
    """Raise InputError, naming the two files, if these sections of the settings or the detectors differ."""
    first.settings.require_same(second.settings, sections, ours=str(ours), theirs=str(theirs))
    if not np.array_equal(first.detector.means, second.detector.means):
        raise InputError(f"{ours} and {theirs} were made with different detectors")


def put(group: Any, name: str, values: NDArray[Any]) -> None:
    """Store an array with a checksum, so that damage is noticed on reading."""
    group.create_dataset(name, data=values, fletcher32=values.size > 0)


def put_mixtures(file: Any, group: str, mixtures: Mixtures) -> None:
    """Store Gaussian mixtures as the datasets weights, means and variances of a group."""
    for name in _MIXTURE_ARRAYS:
        put(file, f"{group}/{name}", getattr(mixtures, name))


def get_mixtures(file: Any, group: str) -> Mixtures:
    """Read what `put_mixtures` stored."""
    return Mixtures(*(file[group][name][:] for name in _MIXTURE_ARRAYS))


def put_text(group: Any, name: str, texts: Sequence[str]) -> None:
    """Store strings as fixed-width UTF-8, since HDF5 cannot checksum those of variable length."""
    encoded = np.array([text.encode() for text in texts], np.bytes_)
    values = encoded.astype(h5py.string_dtype("utf-8", encoded.itemsize))
    group.create_dataset(name, data=values, **({"fletcher32": True, "compression": "gzip"} if texts else {}))


def get_text(group: Any, name: str) -> list[str]:
    """Read what `put_text` stored."""
    return [text.decode() for text in group[name][:]]


class AppendableDataset:
    """A dataset that gains rows as a batch runs. `first` gives its first rows, and so its dtype and row shape."""

    def __init__(self, file: Any, name: str, first: NDArray[Any], *, compressed: bool = False) -> None:
        row = first.shape[1:]
        chunks = {
            "chunks": (_COMPRESSED_CHUNK_ROWS if compressed else _CHUNK_ROWS, *row),
            "compression": "lzf" if compressed else None,
        }
        self._dataset = file.create_dataset(
            name, (0, *row), first.dtype, maxshape=(None, *row), fletcher32=True, **chunks
        )
        self._buffer, self._buffered_bytes = [first], 0
        self.size = len(first)

    def add(self, rows: Any) -> None:
        """Append rows. They count in `size` at once, but may stay in memory until `flush`."""
        self._buffer.append(rows)
        self._buffered_bytes += rows.nbytes
        self.size += len(rows)
        if self._buffered_bytes > _WRITE_BYTES:
            self.flush()

    def flush(self) -> None:
        """Write the buffered rows."""
        start = len(self._dataset)
        if self.size > start:
            self._dataset.resize(self.size, axis=0)
            self._dataset[start:] = np.concatenate(self._buffer)
        self._buffer, self._buffered_bytes = [], 0


def put_recordings(file: Any, recordings: Sequence[Recording]) -> None:
    """Store the `recordings` group, with one dataset for each field."""
    group = file.create_group("recordings")
    for name in ("path", "label", "id"):
        put_text(group, name, [getattr(recording, name) for recording in recordings])
    put_text(group, "columns", [json.dumps(dict(recording.columns)) for recording in recordings])
    for name in ("start_s", "end_s", "duration_s"):  # an open end becomes NaN
        put(group, name, np.array([getattr(recording, name) for recording in recordings], np.float64))
    put(group, "sample_rate_hz", np.array([recording.sample_rate_hz for recording in recordings], np.int64))


def get_recordings(file: Any) -> list[Recording]:
    """Read what `put_recordings` stored."""
    group = file["recordings"]
    texts = (get_text(group, name) for name in ("path", "label", "id", "columns"))
    numbers = (group[name][:].tolist() for name in ("start_s", "end_s", "duration_s", "sample_rate_hz"))
    return [
        Recording(path, label, name, start_s, None if np.isnan(end_s) else end_s, json.loads(row), duration_s, rate)
        for path, label, name, row, start_s, end_s, duration_s, rate in zip(*texts, *numbers, strict=True)
    ]
