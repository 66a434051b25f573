"""The interface between the decoders and the reader."""

import os
from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from typing import BinaryIO, Self

from birdhmm.core.arrays import FloatArray

# Each block has shape (samples, channels), and comes with the number of its first sample in the recording.
Blocks = Generator[tuple[int, FloatArray], None, None]


class AudioError(Exception):
    """Why a file cannot be read. The reader adds the file's name."""


@dataclass(frozen=True)
class FileVersion:
    """A file's path, size and times of change: the key for caching what was found out about its content."""

    path: str
    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, path: str, file: BinaryIO) -> Self:
        """The version of `file`, which is `path` opened."""
        status = os.fstat(file.fileno())
        return cls(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Source(ABC):
    """An audio file opened by one of the decoders."""

    rate_hz: int
    channels: int
    length = 0  # in samples, if it is known without decoding and any stretch reads exactly; else 0
    bounded = False  # whether no sample can lie beyond full scale, as in a file of integers
    timed_s = float("inf")  # the time of any damage after which the times of samples are unknown

    @abstractmethod
    def read(self, first: int, block_samples: int) -> Blocks:
        """Blocks in order, from sample `first` or earlier. Positions jump over time for which there is no audio."""

    @abstractmethod
    def close(self) -> None:
        """Release the file."""

    def damaged(self, position: int, cause: str) -> AudioError:
        """The error to raise for damage at this sample."""
        return AudioError(f"damaged or cut off after {position / self.rate_hz:.1f} s ({cause.rstrip('.')})")


def read_at(file: BinaryIO, offset: int, size: int) -> bytes:
    """Up to `size` bytes from this offset."""
    file.seek(offset)
    return file.read(size)
