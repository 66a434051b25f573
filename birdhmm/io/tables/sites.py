"""The site of a recording whose manifest named none: its folder."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

from birdhmm.core.labels import label_key

SITE = "site"


def folder_sites(paths: Iterable[str]) -> dict[str, str]:
    """The site of each of these recordings, which is its folder's name.

    Folders of one name, such as a Song Meter's `north/Data` and `south/Data`, get as many parents as tell them apart.
    """
    folders = {path: os.path.dirname(path) for path in paths}
    names: dict[str, str] = {}
    parts, depth = {folder: PurePath(folder).parts for folder in folders.values()}, 1
    while parts:
        endings = {folder: PurePath(*own[-depth:]).as_posix() for folder, own in parts.items()}
        counts = Counter(map(label_key, endings.values()))
        names |= endings
        parts = {f: own for f, own in parts.items() if counts[label_key(endings[f])] > 1 and depth < len(own)}
        depth += 1
    return {path: names[folder] for path, folder in folders.items()}
