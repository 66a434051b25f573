"""Simulate a reviewer who starts from one example: review_rounds.py JOB -o DIR/done.csv

A random half of the test windows is reviewed, and the rest test. A candidate's verdict is its window's label.
DIR gets each model's scores on the test half, and its candidates in both halves.
"""

import random
import subprocess
import sys
from pathlib import Path

from tables import read_rows, window_of, write_rows

ROUNDS, VERDICTS_A_ROUND = 2, 10
ALL = 10**6
job, folder = sys.argv[1], Path(sys.argv[-1]).parent
examples, windows = (read_rows(f"data/jobs/{job}.{part}.csv") for part in ("train", "test"))
random.Random(0).shuffle(windows)
folder.mkdir(parents=True, exist_ok=True)
for name, rows in (("example", examples[:1]), ("reviewed", windows[::2]), ("test", windows[1::2])):
    write_rows(folder / f"{name}.csv", rows)


def birdhmm(*arguments: object, output: str) -> Path:
    subprocess.run(["birdhmm", *map(str, arguments), "-j1", "--force", "-o", folder / output], check=True)
    return folder / output


def decode(model: Path, half: str, *options: object, output: str) -> Path:
    return birdhmm("decode", model, "tracks.h5", "--segments", folder / f"{half}.csv", *options, output=output)


model = birdhmm("train", folder / "example.csv", "--config", "conf/all.yaml", output="0.h5")
verdicts: dict[int, dict[str, str]] = {}  # by window
for done in range(ROUNDS + 1):
    decode(model, "test", "--all-scores", output=f"{done}.test.csv")
    candidates = read_rows(decode(model, "reviewed", "--events", "--top", ALL, output=f"{done}.reviewed.events.csv"))
    decode(model, "test", "--events", "--top", ALL, output=f"{done}.test.events.csv")
    if done == ROUNDS:
        break
    if done:  # the first round takes the best candidates, and later ones the most uncertain
        candidates.sort(key=lambda row: abs(float(row["confidence"]) - 0.5))
    for row in candidates:
        if len(verdicts) < (done + 1) * VERDICTS_A_ROUND and (number := window_of(row, windows)) not in verdicts:
            answer = "no" if windows[number]["species"] == "background" else "yes"
            place = {name: row[name] for name in ("path", "start_s", "end_s", "species", "low_hz", "high_hz")}
            verdicts[number] = {**place, "verdict": answer}
    write_rows(folder / "verdicts.csv", [*verdicts.values()])
    model = birdhmm("train", "--from", model, folder / "verdicts.csv", output=f"{done + 1}.h5")
write_rows(sys.argv[-1], [*verdicts.values()])
