"""What every decoder gives the reader."""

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
    """A file as it is now. It is the key under which what was learnt about the file is cached."""

    path: str
    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, path: str, file: BinaryIO) -> Self:
        status = os.fstat(file.fileno())
        return cls(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Source(ABC):
    """An open audio file."""

    rate_hz: int
    channels: int
    length = 0  # in samples, if it is known without decoding and any stretch reads exactly; else 0
    timed_s = float("inf")  # damage here leaves the time of all later samples unknown

    @abstractmethod
    def read(self, first: int, block_samples: int) -> Blocks:
        """Blocks in order, from sample `first` or earlier. Positions jump over time for which there is no audio."""

    @abstractmethod
    def close(self) -> None: ...

    def damaged(self, position: int, cause: str) -> AudioError:
        return AudioError(f"damaged or cut off after {position / self.rate_hz:.1f} s ({cause.rstrip('.')})")


def read_at(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)
