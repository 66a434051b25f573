"""The ID3 and APE tags that tag editors put before, between and after audio of any format."""

from typing import BinaryIO

from birdhmm.io.audio.source import read_at

ID3V1_BYTES = 128
_APE_HEADER_BYTES = 32


def tag_bytes(file: BinaryIO, offset: int) -> int:
    """The length of the tag that begins here, or 0."""
    head = read_at(file, offset, _APE_HEADER_BYTES)
    if len(head) >= 10 and head[:3] == b"ID3" and head[3] in (2, 3, 4) and max(head[6:10]) < 0x80:
        footer = 10 if head[5] & 0x10 else 0
        return 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10]))) + footer
    if len(head) == _APE_HEADER_BYTES and head.startswith(b"APETAGEX"):
        is_header = head[23] & 0x20
        return _APE_HEADER_BYTES + (int.from_bytes(head[12:16], "little") if is_header else 0)
    return ID3V1_BYTES if head.startswith(b"TAG") else 0


def after_tags(file: BinaryIO, offset: int) -> int:
    """The offset of the first byte from here on that is not in a tag."""
    while size := tag_bytes(file, offset):
        offset += size
    return offset
