"""BirdNET 2.4 on one thread, on 3 s pieces of 48 kHz WAV: run_birdnet.py MODEL (WAV | MANIFEST) OUTPUT.

For a WAV file it writes the detections, and for a manifest each recording's best among the manifest's species.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from birdnet import PIECE, RATE_HZ, BirdNet
from tables import read_rows, write_rows

MIN_LOGIT = -1  # for a detection to be written: a confidence of 0.27
model, source, output = sys.argv[1:]
birdnet = BirdNet(model)


def logits(path: str) -> Iterator[Any]:
    """BirdNET's logits for each 3 s piece of a file."""
    return map(birdnet.logits, soundfile.blocks(path, PIECE, dtype="float32", fill_value=0))


if source.endswith(".wav"):
    found = (
        f"{n * PIECE // RATE_HZ},{birdnet.labels[k][0]},{row[k]:.4f}\n"
        for n, row in enumerate(logits(source))
        for k in np.flatnonzero(row > MIN_LOGIT)
    )
    Path(output).write_text("".join(found), encoding="utf-8")
else:
    rows = read_rows(source)
    known = birdnet.classes_of(rows)
    if missing := [name for name, number in known.items() if number is None]:
        sys.exit(f"BirdNET does not know {', '.join(missing)}")
    totals = (np.sum([-np.logaddexp(0, -piece) for piece in logits(row["path"])], axis=0) for row in rows)
    answers = [list(known)[total[list(known.values())].argmax()] for total in totals]
    write_rows(
        output,
        [{"path": row["path"], "species": name, "best_guess": name} for row, name in zip(rows, answers, strict=True)],
    )
