"""Check the length that a FLAC file's header states against the number in its last frame (RFC 9639)."""

import re
from typing import BinaryIO

from birdhmm.io.audio.source import read_at

_MAX_HEADER_BYTES = 16
_SYNC = re.compile(rb"\xff[\xf8\xf9]")
_TAIL_BYTES = (2**14, 2**21)  # enough for a usual frame; then for the largest
_RATE_BYTES = {12: 1, 13: 2, 14: 2}  # by sample rate code


def length_is_right(file: BinaryIO, size: int) -> bool:
    """Whether the last frame of a FLAC file of `size` bytes ends at the sample count that its header states."""
    info = read_at(file, 8, 18)  # the start of STREAMINFO
    block_samples, stated = int.from_bytes(info[2:4]), int.from_bytes(info[13:]) % 2**36
    for tail_bytes in _TAIL_BYTES:
        tail = read_at(file, max(0, size - tail_bytes), tail_bytes)
        for match in reversed(list(_SYNC.finditer(tail))):
            if end := _frame_end(tail[match.start() : match.start() + _MAX_HEADER_BYTES], block_samples):
                return end == stated
    return False


def _frame_end(header: bytes, fixed_samples: int) -> int:
    """The number of the sample after the frame that has this header, or 0 if it is no header."""
    header = header.ljust(_MAX_HEADER_BYTES, b"\0")
    size_code, rate_code = divmod(header[2], 16)
    ones = 8 - (header[4] ^ 0xFF).bit_length()  # the frame's number is coded in the manner of UTF-8
    at = 4 + max(ones, 1)
    if not size_code or rate_code == 15 or header[3] >= 0xB0 or header[3] & 1 or ones in (1, 8):
        return 0
    number = header[4] & 0x7F >> ones
    for byte in header[5:at]:
        if byte >> 6 != 2:
            return 0
        number = number << 6 | byte & 0x3F
    if size_code in (6, 7):
        samples = int.from_bytes(header[at : at + size_code - 5]) + 1
        at += size_code - 5
    else:
        samples = 192 if size_code == 1 else (144 if size_code < 6 else 1) << size_code
    if _crc8(header[: at + _RATE_BYTES.get(rate_code, 0) + 1]) or samples > fixed_samples:
        return 0
    return (number if header[1] & 1 else number * fixed_samples) + samples


def _crc8(data: bytes) -> int:
    """The checksum of a frame header, with the polynomial x^8 + x^2 + x + 1."""
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc << 1 ^ (0x107 if crc & 0x80 else 0)
    return crc
