"""The date and time at which a recording began, from its name or from what the recorder wrote inside it."""

import os
import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from pathlib import PurePath

from birdhmm.io.audio.riff import read_wave
from birdhmm.io.audio.source import read_at

_COLON = r"[-_:.\uf022\uf03a]?"  # the last two are what a colon becomes on a Windows disk
# A date and time in a file's name. BirdNET-Pi puts its own name between them.
_STAMP = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
    r"([-_T $]?|-birdnet-(?:RTSP_\d+-)?)"
    rf"(\d\d){_COLON}(\d\d){_COLON}(\d\d)(?!\d)(?:\.\d+)?"
)
_UTC = r"[_ ]?\(?(?:UTC|GMT)"
_APART = r"[_ ](?=[-+]\d\d[:_]?(?:00|30|45)(?![\d.]))"  # in full, since a latitude may stand there too
# The time zone that may follow them.
_OFFSET = re.compile(
    rf"(?:Z|{_UTC})(?![-+]\d|[A-Za-z])|({_UTC}|{_APART})?([-+])(0?\d|1[0-4])(?:{_COLON}(00|30|45))?(?!\d)"
)
_EARLY_AUDIOMOTH = re.compile(r"(?=.*[A-F])[5-7][0-9A-F]{7}")  # seconds since 1970, in hexadecimal
_GUANO = re.compile(r"^\s*Timestamp\s*:\s*(\d{4}-\d\d-\d\d[T ][-+:.\dZ]+)", re.MULTILINE)
_AUDIOMOTH = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d(?:\.\d+)?) (\d\d)/(\d\d)/(\d{4}) \(UTC(?:([-+])(\d\d?))?(?:: ?(\d\d?))?\)"
)
_TAG_BYTES = 2**14  # a converter copies the comment to a tag at the start of the file


def time_in(path: str, offset_s: float) -> datetime | None:
    """The clock time `offset_s` into a recording, from the file's name alone; None if the name gives no time."""
    start = _named_start(path)
    return start and clock_time(start, offset_s)


def clock_time(start: datetime, offset_s: float) -> datetime:
    """What the recorder's clock showed `offset_s` after `start`, to the second and without a zone."""
    return (start + timedelta(seconds=offset_s)).replace(microsecond=0, tzinfo=None)


def start_of(path: str) -> datetime | None:
    """The start of a recording, with its zone if that is stated.

    The name wins, because tools that cut a file or correct its time rename it and may copy its metadata unchanged.
    """
    named = _named_start(path)
    if named and named.tzinfo:
        return named
    stored = _stored_start(path)
    return stored if not named or (stored and clock_time(stored, 0) == named) else named


@lru_cache
def _named_start(path: str) -> datetime | None:
    stem = PurePath(path).stem
    if match := _STAMP.search(stem):
        year, month, day, separator, *time = match.groups()
        with suppress(ValueError):
            start = datetime.fromisoformat(f"{year}-{month}-{day}T{':'.join(time)}")
            return start.replace(tzinfo=_named_zone(stem[match.end() :], is_iso=separator == "T"))
    return datetime(1970, 1, 1) + timedelta(seconds=int(stem, 16)) if _EARLY_AUDIOMOTH.fullmatch(stem) else None


def _named_zone(rest: str, *, is_iso: bool) -> timezone | None:
    if not (match := _OFFSET.match(rest)):
        return None
    utc, sign, hours, minutes = match.groups()
    is_counter = sign == "-" and not (utc or (len(hours) == 2 and (minutes or is_iso)))  # as in 20240501_053000-01
    return None if is_counter else _zone(sign, hours, minutes)


def _zone(sign: str | None, hours: str | None, minutes: str | None) -> timezone:
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    return timezone(-offset if sign == "-" else offset)


def _stored_start(path: str) -> datetime | None:
    """The start in GUANO metadata, or else in an AudioMoth's comment. None if there is neither, or no file."""
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            wave = read_wave(file, os.path.getsize(path))
            guano, comment = (wave.guano, wave.info) if wave else (b"", read_at(file, 0, _TAG_BYTES))
    except OSError:
        return None
    if match := _GUANO.search(guano.decode(errors="replace")):
        with suppress(ValueError):
            return datetime.fromisoformat(match[1])
    if match := _AUDIOMOTH.search(comment.decode(errors="replace")):
        time, day, month, year, *zone = match.groups()
        with suppress(ValueError):
            return datetime.fromisoformat(f"{year}-{month}-{day}T{time}").replace(tzinfo=_zone(*zone))
    return None
