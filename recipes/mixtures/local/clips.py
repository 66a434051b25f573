"""Small tables for the mixtures recipe: clips.py (esc50 | halve | classes | other) INPUT OUTPUT."""

import sys
from collections import defaultdict
from pathlib import Path

from tables import read_rows, write_rows

ESC50_CLASSES = {"chirping_birds": "bird", "crickets": "cricket", "dog": "dog", "wind": "wind", "rain": "rain"}
FIGURE_CLASSES = ("bird", "dog", "cricket")


def esc50(checkout: Path, output: Path) -> None:
    """List the clips of the paper's five classes. `source` names the field recording that each was cut from."""
    rows = [
        {"path": str(checkout / "audio" / row["filename"]), "class": name, "source": row["src_file"]}
        for row in read_rows(checkout / "meta/esc50.csv")
        if (name := ESC50_CLASSES.get(row.get("category", "")))
    ]
    if not rows:
        sys.exit(f"error: {checkout}/meta/esc50.csv lists none of {', '.join(ESC50_CLASSES)}")
    write_rows(output, rows)


def halve(listed: Path, output: Path) -> None:
    """Split the clips into train and test, unless they have a split column already.

    Each source recording goes whole to the half that has fewer clips of its class.
    """
    rows = read_rows(listed)
    if "split" not in rows[0]:
        sizes: defaultdict[tuple[str, str], int] = defaultdict(int)
        halves: dict[str, str] = {}
        for row in rows:
            smaller = "train" if sizes[row["species"], "train"] <= sizes[row["species"], "test"] else "test"
            row["split"] = halves.setdefault(row.get("source") or row["path"], smaller)
            sizes[row["species"], row["split"]] += 1
    found = {(row["species"], row["split"].casefold()) for row in rows}
    for name in sorted({row["species"] for row in rows}):
        if not name:
            sys.exit("error: some clips have no class; use a class column, or a folder for each class")
        if not {(name, "train"), (name, "test")} <= found:
            sys.exit(f"error: {name} needs clips from two recordings, one to train and one to test")
    write_rows(output, rows)


def classes(clips: Path, output: Path) -> None:
    """Write the class names one a line, with those of the paper's figure first."""
    names = sorted({row["species"] for row in read_rows(clips)})
    if len(names) < 3:
        sys.exit("error: mixtures of three sources need three classes")
    first = [name for wanted in FIGURE_CLASSES for name in names if name.casefold() == wanted]
    output.write_text("".join(f"{name}\n" for name in dict.fromkeys([*first, *names])), encoding="utf-8")


def other(results: Path, output: Path) -> None:
    """Write the reference for clips that are none of a model's classes."""
    write_rows(output, [{"path": row["path"], "sources": "other"} for row in read_rows(results)])


if __name__ == "__main__":
    {"esc50": esc50, "halve": halve, "classes": classes, "other": other}[sys.argv[1]](*map(Path, sys.argv[2:]))
