"""Pair an annotation file with the recording that it is named after."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.io.paths import AUDIO_SUFFIXES, absolute

# What tools and people add to a recording's name, to name its annotation file.
_ENDING = re.compile(
    r"[._ -](table\.\d+|selections?|selection\.table|labels?|annotations?|audacity|raven|birdhmm"
    r"|birdnet(\.results(\.r|\.kaleidoscope)?)?)$"
)
_EXTENSION = re.compile(r"\.\w{3,4}$")


class AudioNames:
    """An index of recordings by name.

    dawn.Table.1.selections.txt, dawn.wav.txt and dawn_labels.txt all go with dawn.wav.
    """

    def __init__(self, paths: Iterable[str | Path]) -> None:
        self._paths: defaultdict[str, list[str]] = defaultdict(list)
        for path in map(Path, paths):
            for name in {path.name, path.stem}:
                self._paths[_comparable(name)].append(str(path))

    def named_by(self, annotations: Path) -> list[str]:
        """The recordings that an annotation file may be named after."""
        return next(filter(None, map(self._paths.get, _names(annotations))), [])


class AudioBeside:
    """Finds the recording beside an annotation file, and lists each folder only once."""

    def __init__(self) -> None:
        self._folders: dict[Path, AudioNames] = {}

    def __call__(self, annotations: Path) -> str | None:
        """The recording's absolute path, or None. Raises InputError if two have that name."""
        if (folder := annotations.parent) not in self._folders:
            audio = (path for path in sorted(folder.iterdir()) if path.suffix.lower() in AUDIO_SUFFIXES)
            self._folders[folder] = AudioNames(audio)
        near = [os.path.basename(path) for path in self._folders[folder].named_by(annotations)]
        if len(near) > 1:
            raise InputError(f"{annotations}: goes with both {near[0]} and {near[1]}; rename it {near[0]}.txt")
        return absolute(folder / near[0]) if near else None


def _names(annotations: Path) -> Iterator[str]:
    """What the recording may be called, the longest name first."""
    yield (name := _comparable(annotations.stem))
    while ending := _ENDING.search(name):
        yield (name := name[: ending.start()])
    yield _EXTENSION.sub("", name)


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
