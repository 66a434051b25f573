"""Names of outputs: whether one is a folder, and names made from labels that are safe on any file system."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from pathlib import Path

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)  # names that Windows reserves
_MAX_BYTES = 100  # which leaves room for more in a name of 255


def is_folder(output: Path | None) -> bool:
    """Whether an output is a folder: an existing one, or a new name without a suffix."""
    return output is not None and (output.is_dir() or not (output.suffix or output.exists()))


def safe_name(text: str) -> str:
    """A file or folder name like `text` that is not hidden, and that Windows, macOS and Linux all take."""
    name = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", text))
    name = name.encode()[:_MAX_BYTES].decode(errors="ignore").strip(". ") or "_"
    return f"_{name}" if _DEVICE.match(name) else name


def safe_names(labels: Iterable[str]) -> dict[str, str]:
    """A `safe_name` for each label, numbered where two would be the same on a disk that ignores case."""
    names, taken = {}, set()
    for label in sorted(set(labels), key=lambda label: (safe_name(label) != label, label)):
        base = safe_name(label)
        choices = (f"{base} ({number})" if number > 1 else base for number in count(1))
        names[label] = next(name for name in choices if name.casefold() not in taken)
        taken.add(names[label].casefold())
    return names
