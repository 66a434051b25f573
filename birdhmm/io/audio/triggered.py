"""AudioMoth's triggered recordings, in which a marker block stands for each quiet stretch that was not stored."""

import re
from functools import lru_cache
from pathlib import PurePath

import numpy as np

from birdhmm.io.audio.riff import Wave
from birdhmm.io.audio.source import Blocks, FileVersion, Source, read_at

# A marker is one block of 16-bit samples. Its first _COUNT_BITS are 1 or -1, and give the number of blocks that it
# stands for, lowest bit first. The rest are 0.
_BLOCK_SAMPLES = 256
_BLOCK_BYTES = 2 * _BLOCK_SAMPLES
_COUNT_BITS = 32
_SCAN_BYTES = 2**22  # searched at a time
_TRIGGERED_NAME = re.compile(r"\d{6}T(?!\d)")
_TRIGGERED_COMMENT = re.compile(rb"threshold|trigger", re.IGNORECASE)

Markers = tuple[tuple[int, int], ...]  # the stored sample at which each lies, and the samples that it stands for


@lru_cache(maxsize=32)
def find_markers(version: FileVersion, wave: Wave) -> Markers:
    """The markers of an AudioMoth file, and none for any other.

    Unless its name or comment says that it is triggered, the search ends if the first _SCAN_BYTES hold no marker.
    """
    named = _TRIGGERED_NAME.search(PurePath(version.path).stem.upper())
    from_audiomoth = b"AudioMoth" in wave.info + wave.guano
    if (wave.subtype, wave.channels, wave.start % 2) != ("PCM_16", 1, 0) or not (named or from_audiomoth):
        return ()
    declared = named or _TRIGGERED_COMMENT.search(wave.info)
    markers: list[tuple[int, int]] = []
    with open(version.path, "rb") as file:
        for offset in range(wave.start + -wave.start % _BLOCK_BYTES, wave.end, _SCAN_BYTES):
            raw = read_at(file, offset, min(_SCAN_BYTES, wave.end - offset) // _BLOCK_BYTES * _BLOCK_BYTES)
            blocks = np.frombuffer(raw, "<i2").reshape(-1, _BLOCK_SAMPLES)
            rows = np.flatnonzero((np.abs(blocks[:, 0]) == 1) & (blocks[:, -1] == 0))
            bits, rest = np.hsplit(blocks[rows], [_COUNT_BITS])
            counts = (bits == 1) @ (1 << np.arange(_COUNT_BITS, dtype=np.int64))
            found = (np.abs(bits) == 1).all(axis=1) & ~rest.any(axis=1) & (counts > 0)
            positions = (offset - wave.start) // 2 + rows[found] * _BLOCK_SAMPLES
            markers += zip(positions.tolist(), (counts[found] * _BLOCK_SAMPLES).tolist(), strict=True)
            if not (markers or declared):
                break
    return tuple(markers)


class Triggered(Source):
    """The stored samples of a triggered recording, each at its true time."""

    def __init__(self, stored: Source, markers: Markers) -> None:
        self._stored, self._markers = stored, markers
        self.rate_hz, self.channels = stored.rate_hz, stored.channels
        self.length = stored.length + sum(skipped - _BLOCK_SAMPLES for _, skipped in markers)

    def read(self, first: int, block_samples: int) -> Blocks:
        start = shift = 0  # of the run of stored samples before each marker
        for end, skipped in (*self._markers, (self._stored.length, 0)):
            if (wanted := max(start, first - shift)) < end:
                for position, block in self._stored.read(wanted, min(block_samples, end - wanted)):
                    yield position + shift, block[: end - position]
                    if position + len(block) >= end:
                        break
            start, shift = end + _BLOCK_SAMPLES, shift + skipped - _BLOCK_SAMPLES
        yield self.length, np.empty((0, self.channels), np.float32)  # the file may end with a marker

    def close(self) -> None:
        self._stored.close()
