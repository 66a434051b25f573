"""Tables for the soundscapes of the mixtures recipe: soundscapes.py (windows | recordings | background) ARGUMENT..."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tables import read_rows, write_rows

Rows = Sequence[Mapping[str, str]]


def windows(folder: str, output: str) -> None:
    """Copy the folder's windows.csv, with the full path of each recording, which lies beside it."""
    rows = read_rows(Path(folder, "windows.csv"))
    write_rows(output, [row | {"path": str(Path(folder, Path(row["path"]).name))} for row in rows])


def recordings(listed: str, output: str) -> None:
    """List each recording once."""
    write_rows(output, [{"path": path} for path in sorted({row["path"] for row in read_rows(listed)})])


def background(listed: str, names: str, output: str) -> None:
    """List the windows without birds of the recordings whose names, less the suffix, are among `names`."""
    rows = [row for row in read_rows(listed) if Path(row["path"]).stem in names.split() and not row["ebird_codes"]]
    if not rows:
        sys.exit(f"error: no window of {names} is without birds; name other recordings with --background")
    write_rows(output, [{column: row[column] for column in ("path", "start_s", "end_s")} for row in rows])


def heard(listed: Rows, stretches: Rows) -> list[set[str]]:
    """The sources of the stretches that overlap each window."""
    return [
        {
            name
            for part in stretches
            if part["path"] == window["path"]
            and float(part["start_s"]) < float(window["end_s"])
            and float(part["end_s"]) > float(window["start_s"])
            for name in part["sources"].split("+")
        }
        for window in listed
    ]


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {"windows": windows, "recordings": recordings, "background": background}
    commands[sys.argv[1]](*sys.argv[2:])
