"""Small annotation files, and what they are read as."""

import numpy as np
import soundfile

from birdhmm.io.inputs.listing import list_inputs
from birdhmm.io.tables.selection import Selection

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
EVENTS = "path,start_s,end_s,species,confidence,low_hz,high_hz\n"


def write(folder, files):
    """Texts by relative path. None stands for ten seconds of silence."""
    for name, text in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            soundfile.write(path, np.zeros(80_000), 8000)
        else:
            path.write_bytes(text if isinstance(text, bytes) else text.encode())


def raven(*selections, columns="Species"):
    """From tuples of start, end and further cells."""
    lines = (
        "\t".join(map(str, (number, "Spectrogram 1", 1, start_s, end_s, 2000, 4000, *cells)))
        for number, (start_s, end_s, *cells) in enumerate(selections, 1)
    )
    return "\n".join([f"{RAVEN}\t{columns}", *lines, ""])


def recordings(*inputs, **options):
    entries = list_inputs(inputs, Selection(**options), labelled=True)
    assert not any(entry.missing for entry in entries)
    return [entry.recording for entry in entries]


def marked(folder, *names, **options):
    """The relative path, start and label of each recording."""
    found = recordings(*(folder / name for name in names), **options)
    return [(item.path.removeprefix(f"{folder}/"), item.marked_s[0], item.label) for item in found]
