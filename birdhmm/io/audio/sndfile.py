"""Decode with libsndfile: uncompressed formats, FLAC, Vorbis and Opus."""

import io
import os
from collections.abc import Callable
from contextlib import closing
from typing import Any, BinaryIO

import numpy as np
import soundfile

from birdhmm.io.audio.riff import Wave
from birdhmm.io.audio.source import Blocks, Source, read_at

# libsndfile's seeks are inexact within the last page of an Ogg file, which holds up to 255 packets of 5760 samples.
_OGG_PAGE_SAMPLES = 255 * 5760
_UNKNOWN_LENGTH = 2**62  # libsndfile reports more frames than this if it cannot tell


class Sndfile(Source):
    """A file that libsndfile has opened. If it meets damage, the source that `fallback` opens reads on from there."""

    def __init__(self, sound: Any, fallback: Callable[[], Source] | None = None) -> None:
        self._sound, self._fallback = sound, fallback
        self.rate_hz, self.channels = sound.samplerate, sound.channels
        self.bounded = sound.subtype.startswith("PCM")
        if sound.seekable() and sound.format != "OGG":
            self.length = sound.frames

    def read(self, first: int, block_samples: int) -> Blocks:
        sound, position = self._sound, self._start_for(first)
        is_16_bit = sound.subtype == "PCM_16"  # numpy scales these several times faster than libsndfile
        try:
            if position or (self.length and sound.tell()):
                sound.seek(position)
            while len(block := sound.read(block_samples, dtype="int16" if is_16_bit else "float32", always_2d=True)):
                yield position, block * np.float32(2**-15) if is_16_bit else block
                position += len(block)
        except soundfile.LibsndfileError as error:
            if not self._fallback:
                raise self.damaged(position, error.error_string) from None
            with closing(self._fallback()) as other:
                yield from other.read(position, block_samples)

    def close(self) -> None:
        self._sound.close()

    def _start_for(self, first: int) -> int:
        if self._sound.format == "OGG" and self._sound.frames < _UNKNOWN_LENGTH:
            settled = (
                first - self.rate_hz
            )  # Opus needs earlier packets to decode a sample as reading from the start does
            return max(0, min(settled, self._sound.frames - _OGG_PAGE_SAMPLES))
        return min(first, self.length)


def open_sndfile(path: str, fallback: Callable[[], Source] | None = None) -> Source | None:
    """Open a file with libsndfile. None for what it cannot read, and for MP3s, whose length it gets wrong."""
    try:
        sound = soundfile.SoundFile(os.fsencode(path))
    except soundfile.LibsndfileError:
        return None
    if sound.frames and not sound.subtype.startswith("MPEG"):
        return Sndfile(sound, fallback)
    sound.close()
    return None


def open_samples(file: BinaryIO, wave: Wave) -> Source | None:
    """The uncompressed samples of a WAV file, read without its header."""
    try:
        window = _ByteRange(file, wave.start, wave.end)
        return Sndfile(soundfile.SoundFile(window, "r", wave.rate_hz, wave.channels, wave.subtype, "LITTLE", "RAW"))
    except (soundfile.LibsndfileError, OverflowError):
        return None


class _ByteRange(io.RawIOBase):
    """A range of a file's bytes, as a file."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file, self._start, self._size, self._position = file, start, end - start, 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = read_at(self._file, self._start + self._position, max(0, min(len(buffer), self._size - self._position)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
