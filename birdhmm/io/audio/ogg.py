"""Check the pages of an Ogg file (RFC 3533), since decoders skip lost pages silently and so shift later times."""

import mmap
import struct
import zlib
from dataclasses import dataclass
from functools import lru_cache

from birdhmm.io.audio.source import FileVersion

_HEADER = struct.Struct("<5xBqIIIB")  # flags, granule position, stream, page number, checksum, segments
_FIRST_PAGE = 2  # the flag of a stream's first page
_OPUS_GRANULE_HZ = 48_000  # whatever the audio's own rate
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


@dataclass(frozen=True)
class Pages:
    """What the pages of an Ogg file show."""

    streams: int  # several follow each other in a chained file
    is_opus: bool
    lost_after: int | None  # the last granule position before a lost page, if more audio follows

    def timed_s(self, rate_hz: int) -> float:
        """The time up to which samples have known times: that of the first lost page, or infinity."""
        if self.lost_after is None:
            return float("inf")
        return self.lost_after / (_OPUS_GRANULE_HZ if self.is_opus else rate_hz)


@lru_cache(maxsize=256)
def check_pages(version: FileVersion) -> Pages:
    """Verify each page's checksum and number, as far as the first lost page."""
    expected: dict[int, int] = {}  # each stream's next page number
    streams = reached = offset = 0
    with open(version.path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        is_opus = b"OpusHead" in data[:64]
        while 0 <= (offset := data.find(b"OggS", offset)) <= len(data) - _HEADER.size:
            flags, granule, stream, number, checksum, segments = _HEADER.unpack_from(data, offset)
            body = offset + _HEADER.size + segments
            end = body + sum(data[body - segments : body])
            if _checksum(data[offset:end]) != checksum:
                offset += 1
                continue
            if flags & _FIRST_PAGE:
                streams += 1
            elif number != expected.get(stream):
                return Pages(streams, is_opus, reached)
            expected[stream], reached, offset = number + 1, max(reached, granule), end
    return Pages(streams, is_opus, None)


def _checksum(page: bytes) -> int:
    """Ogg's CRC is zlib's with the bits of every byte reversed, and without its two inversions."""
    crc = zlib.crc32((page[:22] + bytes(4) + page[26:]).translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(crc.to_bytes(4, "little").translate(_MIRRORED))
