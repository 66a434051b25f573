"""File names: what their suffixes say, and where to find the files that tables name."""

import os
import re
import unicodedata
from pathlib import Path

# Suffixes are in lower case.
AUDIO_SUFFIXES = frozenset(
    {
        *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".caf", ".au", ".flac", ".wv"),
        *(".mp3", ".mp2", ".m4a", ".m4b", ".aac", ".ogg", ".oga", ".opus", ".weba", ".wma", ".amr", ".mka"),
        *(".mp4", ".m4v", ".mov", ".3gp", ".3gpp", ".webm", ".mkv", ".avi", ".wmv"),  # video, for its sound
    }
)
# Formats that are not read, most of them recorders' own, each with the program that converts it to WAV.
CONVERTERS = {
    ".wac": "Wildlife Acoustics' Kaleidoscope",
    ".w4v": "Wildlife Acoustics' Kaleidoscope",
    ".sud": "Ocean Instruments' SoundTrap Host",
    ".dss": "the voice recorder's own software",
    ".ds2": "the voice recorder's own software",
    ".dvf": "the voice recorder's own software",
    ".msv": "the voice recorder's own software",
    **dict.fromkeys((".ape", ".ac3", ".mts", ".m2ts", ".mpg", ".mpeg", ".flv"), "FFmpeg"),
}
UNREADABLE_SUFFIXES = frozenset(CONVERTERS)
ARCHIVE_SUFFIXES = frozenset({".h5", ".hdf5"})


def absolute(path: Path) -> str:
    """An absolute path with links among the folders resolved. A linked file keeps its name, which tells its format."""
    return os.path.join(os.path.realpath(path.parent), path.name)


def locate(written: str, base: Path) -> tuple[str, bool]:
    """The absolute path of a file named on Windows, macOS or Linux, and whether it exists.

    A relative path starts from `base`. Either kind of slash and either Unicode form of accents is tried.
    """
    forward = written.replace("\\", "/")
    for name in (
        written,
        forward,
        unicodedata.normalize("NFC", forward),
        unicodedata.normalize("NFD", forward),
    ):
        if os.path.exists(base / name):
            return absolute(base / name), True
    return absolute(base / forward), False


def relocate(written: str, folder: Path) -> str:
    """The file that a table in `folder` names, even if the table and its audio were moved together.

    The longest ending of the path that exists wins: in `folder`, or with a subfolder in the folder above. If none
    exists, the path is returned as written, made absolute.
    """
    as_written, found = locate(written, folder)
    if found:
        return as_written
    parts = [part for part in re.split(r"[\\/]", written) if part]
    for first in range(len(parts)):
        for base in (folder, folder / "..") if first < len(parts) - 1 else (folder,):
            moved, found = locate("/".join(parts[first:]), base)
            if found:
                return moved
    return as_written
