"""Write HTK label files and master label files (The HTK Book, on label file formats and on strings and names)."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath

from birdhmm.annotation.syllables import Syllable
from birdhmm.core.errors import UsageError
from birdhmm.io.output.files import write_text

_UNITS_A_SECOND = 10_000_000


def write_labels(path: Path | None, syllables: Iterable[Syllable]) -> None:
    """Write a line for each syllable: its start and end in units of 100 ns, its label, and any score."""
    write_text(path, _lines(syllables))


def write_master_labels(path: Path | None, recordings: Mapping[str, Iterable[Syllable]]) -> None:
    """Write the labels of several recordings, by their paths. HTK finds each by its name, in any folder."""
    names: dict[str, str] = {}
    for audio in recordings:
        if (first := names.setdefault(PurePath(audio).stem, audio)) != audio:
            raise UsageError(f"{first} and {audio} would have one name in an MLF; give -o a folder")
    entries = (f'"*/{_escaped(name)}.lab"\n{_lines(recordings[audio])}.\n' for name, audio in names.items())
    write_text(path, "".join(["#!MLF!#\n", *entries]))


def _lines(syllables: Iterable[Syllable]) -> str:
    lines = []
    for syllable in syllables:
        times = (round(_UNITS_A_SECOND * time_s) for time_s in (syllable.start_s, syllable.end_s))
        is_word = re.fullmatch(r"[A-Za-z]\w*", syllable.label, re.ASCII)  # unquoted, 0 would be read as a time
        name = syllable.label if is_word else f'"{_escaped(syllable.label)}"'
        lines.append(" ".join([*map(str, times), name, *([] if syllable.score is None else [str(syllable.score)])]))
    return "".join(f"{line}\n" for line in lines)


def _escaped(text: str) -> str:
    """Quotes and backslashes get a backslash, and bytes beyond ASCII become octal codes."""
    plain = re.sub(r'["\\]', r"\\\g<0>", text)
    return "".join(chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}" for byte in plain.encode())
