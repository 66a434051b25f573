"""Write each bird's marks for training and for the test: split_songs.py TABLE SONGS FOLDER.

TABLE is a corpus's manifest, or the syllables.csv of birdhmm simulate.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tables import read_rows, write_rows

Row = dict[str, str]


def marks_in(table: Path) -> Iterator[tuple[str, Row]]:
    """Each syllable's bird, and its row of a manifest."""
    for row in read_rows(table):
        if "syllable" in row:
            bird, marks = row["species"], [(row["start_s"], row["end_s"], row["syllable"])]
        elif row.get("bird") and row.get("labels"):
            own = read_rows(table.parent / row["labels"])
            bird, marks = row["bird"], [(mark["onset_s"], mark["offset_s"], mark["label"]) for mark in own]
        else:
            sys.exit(f"error: {table}: every row needs path, bird and labels")
        path = str((table.parent / row["path"]).resolve())
        for start_s, end_s, label in marks:
            yield bird, {"path": path, "start_s": start_s, "end_s": end_s, "label": label}


def main(table: Path, training: int, folder: Path) -> None:
    """The first songs of a bird, in the table's order, are its training songs."""
    birds: defaultdict[str, defaultdict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for bird, mark in marks_in(table):
        birds[bird][mark["path"]].append(mark)
    folder.mkdir(exist_ok=True)
    for number, (bird, by_path) in enumerate(birds.items(), 1):
        if len(songs := list(by_path.values())) <= training:
            sys.exit(f"error: {bird} has {len(songs)} songs, which leaves none to test; lower --songs")
        for name, part in (("first", songs[:1]), ("train", songs[:training]), ("test", songs[training:])):
            write_rows(folder / f"{number}.{name}.csv", [mark for song in part for mark in song])
    write_rows(folder / "birds.csv", [{"bird": bird, "songs": str(len(own) - training)} for bird, own in birds.items()])


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
