"""Check that the frames of an MP3 or raw AAC file follow each other.

These frames carry no times, so nothing shows how much was lost where they do not.
"""

import mmap
import re
from dataclasses import dataclass
from functools import cache, lru_cache

from birdhmm.io.audio.source import FileVersion
from birdhmm.io.audio.tags import after_tags

_SYNC = re.compile(rb"\xff(?=[\xe2-\xff])")
_RUN_FRAMES = 5  # so many headers in a row are taken for audio, and not for chance bytes of a picture in a tag
_HEADER_BYTES = 7  # of an AAC (ADTS) frame; an MP3's header is shorter
_MAX_FRAME_BYTES = 1441  # of an MP3
# Bit rates by layer, for the bit rate codes from 1.
_MPEG_1_KBPS = {
    1: (32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448),
    2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}
_MPEG_2_KBPS = {
    1: (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    **dict.fromkeys((2, 3), (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)),
}
_MPEG_1_RATES_HZ = (44100, 48000, 32000)
_RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # by version code: MPEG 1, 2 and 2.5
_AAC_RATES_HZ = (96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350)
_NO_FRAME = (0, 0.0)


@dataclass(frozen=True)
class Frames:
    """How far a file's frames follow each other."""

    end: int  # the byte at which tags or damage begin
    timed_s: float = float("inf")  # the time there, if more audio follows


@lru_cache(maxsize=256)
def check_frames(version: FileVersion) -> Frames:
    """Walk the frame headers to the end of the audio, or to the first damage."""
    with open(version.path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        offset, time_s = _next_run(data, first := after_tags(file, 0)), 0.0
        if offset and offset > first + _MAX_FRAME_BYTES and _frame(data[first : first + _HEADER_BYTES])[0]:
            return Frames(first, time_s)  # damage before the frames had made a run
        while offset is not None:
            size, duration_s = _frame(data[offset : offset + _HEADER_BYTES])
            while size:
                offset, time_s = offset + size, time_s + duration_s
                size, duration_s = _frame(data[offset : offset + _HEADER_BYTES])
            resumed = _next_run(data, untagged := after_tags(file, offset))
            if resumed is None:
                return Frames(offset)
            if untagged == offset or any(data[untagged:resumed]):
                return Frames(offset, time_s)
            offset = resumed  # files were joined, tags and all
    return Frames(version.size)


def _next_run(data: mmap.mmap, start: int) -> int | None:
    """The offset of the next _RUN_FRAMES consecutive frames of equal duration, or None."""
    while match := _SYNC.search(data, start):
        offset, start = match.span()
        durations_s = set()
        for _ in range(_RUN_FRAMES):
            size, duration_s = _frame(data[offset : offset + _HEADER_BYTES])
            durations_s.add(duration_s)
            offset += size
        if size and len(durations_s) == 1:
            return match.start()
    return None


def _frame(header: bytes) -> tuple[int, float]:
    """The size in bytes and the duration in seconds of the frame with this header; zeros if it is no header."""
    if len(header) < _HEADER_BYTES or header[0] != 0xFF:
        return _NO_FRAME
    if header[1] & 0xF6 != 0xF0:
        return _mpeg_frame(header[1], header[2])
    size, rate_code = int.from_bytes(header[3:6]) >> 5 & 0x1FFF, header[2] >> 2 & 15
    if size < _HEADER_BYTES or rate_code >= len(_AAC_RATES_HZ):
        return _NO_FRAME
    return size, 1024 * (header[6] % 4 + 1) / _AAC_RATES_HZ[rate_code]


@cache
def _mpeg_frame(second: int, third: int) -> tuple[int, float]:
    """As `_frame`, from the second and third bytes of an MPEG audio header."""
    version, layer = second >> 3 & 3, 4 - (second >> 1 & 3)
    bit_rate_code, rate_code, padding = third >> 4, third >> 2 & 3, third >> 1 & 1
    if second < 0xE0 or version == 1 or layer == 4 or bit_rate_code in (0, 15) or rate_code == 3:
        return _NO_FRAME
    rate_hz = _MPEG_1_RATES_HZ[rate_code] // _RATE_DIVISORS[version]
    kbps = (_MPEG_1_KBPS if version == 3 else _MPEG_2_KBPS)[layer][bit_rate_code - 1]
    samples = 384 if layer == 1 else 1152 if layer == 2 or version == 3 else 576
    slot_bytes = 4 if layer == 1 else 1
    return (samples * kbps * 125 // (rate_hz * slot_bytes) + padding) * slot_bytes, samples / rate_hz
