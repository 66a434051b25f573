"""Label spelling: which labels are equal, and which do not name a species."""

import unicodedata
from collections import Counter
from collections.abc import Container, Iterable
from functools import lru_cache

UNKNOWN = "unknown"
BACKGROUND = "background"  # the label of training recordings that hold none of the species
# BirdNET-Analyzer's classes that are not events, and its word for a window without a bird.
_BACKGROUND_NAMES = frozenset({BACKGROUND, "noise", "other", "silence", "nocall"})
_MISSING_VALUES = frozenset({"", "none", "nan", "na", "n/a", "#n/a", "<na>", "null"})  # of Python, R and spreadsheets


@lru_cache(maxsize=4096)  # a table repeats a few labels in every row
def label_key(label: str) -> str:
    """A label's canonical form, which ignores case, spacing, `_` for a space, and how accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", label).replace("_", " ").casefold().split())


def means_background(label: str) -> bool:
    """Whether a label marks sound with no species in it, such as `background` or `noise`."""
    return label_key(label) in _BACKGROUND_NAMES


def is_missing(label: str) -> bool:
    """Whether a label is empty or a missing-value marker. Lower-case `na` is not: it may name a syllable."""
    return label_key(label) in _MISSING_VALUES and label != "na"


def absent_species(label: str) -> str:
    """The species of a negative label: `Wren` for `-Wren`, which marks "not a wren". Otherwise empty."""
    name = label[1:].strip()
    return name if label.startswith("-") and name[:1].isalpha() else ""


def names_a_species(label: str) -> bool:
    """Whether a label is none of background, missing, negative (`-Wren`) and `unknown`."""
    return not (means_background(label) or is_missing(label) or absent_species(label) or label_key(label) == UNKNOWN)


def species_in(label: str, known: Container[str]) -> list[str]:
    """Split a list such as `Wren,Robin`, if each part's `label_key` is in `known`. Any other label is one name."""
    parts = [part.strip() for part in label.split(",")]
    return parts if all(part and label_key(part) in known for part in parts) else [label]


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """The commonest spelling of each label, by key. It does not depend on the order of the labels."""
    counts = Counter(labels)
    spellings: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        spellings.setdefault(label_key(label), label)
    return spellings
