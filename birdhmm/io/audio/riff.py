"""Find the samples and the metadata of a WAV or RF64 file, whatever sizes its header states."""

import re
import struct
from dataclasses import dataclass
from typing import BinaryIO

from birdhmm.io.audio.source import read_at
from birdhmm.io.audio.tags import tag_bytes

_FORMS = (b"RIFF", b"RF64", b"BW64")
_WRAP = 2**32  # a chunk's size has 32 bits
_EXTENSIBLE = 0xFFFE  # this format tag says that the real one comes later in the chunk
# libsndfile's names, by format tag and bytes a sample
_SUBTYPES = {
    **{(1, 1): "PCM_U8", (1, 2): "PCM_16", (1, 3): "PCM_24", (1, 4): "PCM_32"},
    **{(3, 4): "FLOAT", (3, 8): "DOUBLE", (6, 1): "ALAW", (7, 1): "ULAW"},
}
_KEPT = (b"fmt ", b"ds64", b"LIST", b"guan")  # the chunks that are read
_MAX_KEPT_BYTES = 2**16
_MAX_CHUNKS = 200  # followed in one walk, so that a damaged file cannot make it long
_CHUNK_NAME = re.compile(rb"(?!RIFF)[ -~]{4}")
_METADATA_NAME = re.compile(rb"LIST|guan|wamd|id3 |ID3 |bext|iXML|axml|_PMX|cue |smpl|PEAK|JUNK|junk|PAD ")
_TRAILER_START = re.compile(_METADATA_NAME.pattern + rb"|ID3[\2-\4]|APETAGEX|TAG")
# How far from the end metadata is looked for: further where the header is known to be wrong.
_NEAR_BYTES, _FAR_BYTES = 2**12, 2**22
_MAX_PADDING_BYTES = 2**12  # zeros that fill the last sector of a memory card


@dataclass(frozen=True)
class Wave:
    """The layout of a WAV file."""

    rate_hz: int
    channels: int
    subtype: str  # empty for compressed samples
    start: int  # the samples lie from this byte to `end`
    end: int
    header_is_right: bool  # so libsndfile can be left to read the file
    info: bytes  # the LIST chunks, which hold a recorder's comment
    guano: bytes  # the chunk of GUANO metadata


def read_wave(file: BinaryIO, size: int) -> Wave | None:
    """The layout of a WAV file of `size` bytes. None for another format, or if the fmt or data chunk is missing."""
    head = read_at(file, 0, 12)
    if head[:4] not in _FORMS or head[8:] != b"WAVE":
        return None
    chunks = dict.fromkeys(_KEPT, b"")
    data = _collect(file, 12, chunks)
    form = chunks[b"fmt "]
    if not data or len(form) < 16:
        return None
    start, stated = data
    if head[:4] != b"RIFF" and len(chunks[b"ds64"]) >= 16:
        stated = int.from_bytes(chunks[b"ds64"][8:16], "little")
    end = _end_of_samples(file, start, start + stated, size)
    _collect(file, end + (read_at(file, end, 1) == b"\0"), chunks)
    tag, channels, rate_hz, _, frame_bytes = struct.unpack_from("<HHIIH", form)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(form[24:26], "little")
    subtype = _SUBTYPES.get((tag, frame_bytes // max(channels, 1)), "")
    is_right = end == start + stated and head[:4] != b"BW64"  # libsndfile does not know that name for RF64
    return Wave(rate_hz, channels, subtype, start, end, is_right, chunks[b"LIST"], chunks[b"guan"])


def _header(file: BinaryIO, offset: int) -> tuple[bytes, int] | None:
    head = read_at(file, offset, 8)
    return (head[:4], int.from_bytes(head[4:], "little")) if len(head) == 8 and _CHUNK_NAME.match(head) else None


def _next_chunk(file: BinaryIO, offset: int, size: int) -> int:
    """A chunk of odd size should be followed by a byte of padding, which some recorders leave out."""
    end = offset + 8 + size
    return end + 1 if size % 2 and read_at(file, end, 1) == b"\0" else end


def _collect(file: BinaryIO, offset: int, chunks: dict[bytes, bytes]) -> tuple[int, int] | None:
    """Add the wanted chunks from `offset` on. Stop at the samples, and return their start and stated size."""
    for _ in range(_MAX_CHUNKS):
        if not (header := _header(file, offset)):
            break
        name, size = header
        if name == b"data":
            return offset + 8, size
        if name in chunks:
            chunks[name] += file.read(min(size, _MAX_KEPT_BYTES))
        offset = _next_chunk(file, offset, size)
    return None


def _end_of_samples(file: BinaryIO, start: int, stated_end: int, size: int) -> int:
    """The byte after the last sample: where the header says if metadata follows, else before any trailing metadata."""
    for end in range(stated_end, size, _WRAP):
        for after in {end, end + (end - start) % 2}:
            if _METADATA_NAME.match(read_at(file, after, 4)) or _is_trailer(file, after, size):
                return end
    searched = max(start, size - (_NEAR_BYTES if stated_end == size else _FAR_BYTES))
    tail = read_at(file, searched, size - searched)
    for match in _TRAILER_START.finditer(tail):
        if _is_trailer(file, searched + match.start(), size):
            return searched + match.start()
    if start < stated_end < size <= stated_end + _MAX_PADDING_BYTES and not any(tail[stated_end - size :]):
        return stated_end
    return size


def _is_trailer(file: BinaryIO, offset: int, size: int) -> bool:
    """Whether whole chunks and tags run from `offset` exactly to the end of the file, as samples would not."""
    for _ in range(_MAX_CHUNKS):
        if offset >= size:
            break
        if tag := tag_bytes(file, offset):
            offset += tag
        elif header := _header(file, offset):
            offset = _next_chunk(file, offset, header[1])
        else:
            break
    return offset == size
