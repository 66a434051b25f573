"""Write review.csv and review.md: review_tables.py real|synthetic PASSIVE"""

import os
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.metrics import adjusted_rand_score, average_precision_score
from tables import Results, markdown, read_rows, resampled, window_of, write_page

from birdhmm.eval.precision import choose_threshold, sample_weights, stratified_order

Row = dict[str, str]
PRECISION, SAMPLE = 0.9, 60
FIRST_TYPES = 10
audio, passive, results = sys.argv[1], Path(sys.argv[2]), Results()
folders = sorted(path.parent for path in Path("review").glob("*/done.csv"))


def holds_the_bird(window: Row) -> bool:
    return window["species"] != "background"


def average_precision(folder: Path, rounds: int) -> float:
    windows, answers = read_rows(folder / "test.csv"), read_rows(folder / f"{rounds}.test.csv")
    truth = [holds_the_bird(windows[window_of({**row, "start_s": row["start_s"] or "0"}, windows)]) for row in answers]
    return float(average_precision_score(truth, [float([*row.values()][-1]) for row in answers]))


def candidates(folder: Path, rounds: int, half: str) -> tuple[list[float], list[bool]]:
    """The confidence and the verdict of each candidate, outside the windows that the model was trained on."""
    windows = read_rows(folder / f"{half}.csv")
    judged = read_rows(folder / "done.csv") if rounds and half == "reviewed" else []
    trained = {window_of(row, windows) for row in judged}
    placed = ((row, window_of(row, windows)) for row in read_rows(folder / f"{rounds}.{half}.events.csv"))
    kept = [(float(row["confidence"]), holds_the_bird(windows[k])) for row, k in placed if k not in trained]
    return [confidence for confidence, _ in kept], [right for _, right in kept]


def above_threshold(folder: Path, rounds: int) -> list[float]:
    """100 or 0 for each test candidate above the threshold that a random sample of the other half gives, if any."""
    confidence, right = map(np.array, candidates(folder, rounds, "reviewed"))
    drawn = stratified_order(confidence)[:SAMPLE]
    choice = choose_threshold(confidence[drawn], right[drawn], sample_weights(confidence, drawn), precision=PRECISION)
    least = np.inf if choice.threshold is None else choice.threshold
    tested = zip(*candidates(folder, rounds, "test"), strict=True)
    return [100.0 * correct for value, correct in tested if value >= least]


def rounds_table() -> str:
    scores = [[average_precision(folder, rounds) for rounds in range(3)] for folder in folders]
    above = [[above_threshold(folder, rounds) for rounds in (0, 2)] for folder in folders]
    rows = []
    for folder, own, lists in zip(folders, scores, above, strict=True):
        precisions = (f"{mean(values):.1f} of {len(values)}" if values else "no threshold" for values in lists)
        rows.append([folder.name.rpartition("-")[0], *(f"{score:.2f}" for score in own), *precisions])
    means = (resampled(mean, [[own[rounds]] for own in scores]) for rounds in range(3))
    cells = [results.add("default", "review", f"{k} rounds", "ap", figure, digits=2) for k, figure in enumerate(means)]
    for name, tasks in zip(("first threshold", "threshold"), zip(*above, strict=True), strict=True):
        pooled = resampled(mean, [*filter(None, tasks)]) if any(tasks) else None
        cell = results.add("default", "review", name, "precision", pooled)
        cells.append(cell if sum(map(bool, tasks)) > 1 else cell.partition(" ")[0])  # one task gives no interval
    header = ["task", "AP from one example", "after 10 verdicts", "after 20"]
    header += ["% right above the threshold: first model", "last model"]
    return markdown(header, [*rows, ["all", *cells]])


def singers() -> str:
    """Each stretch takes the type of the longest sound over its middle. One with no type is a group of its own."""
    sounds, truth, found = defaultdict(list), [], []
    for row in read_rows("discover/individuals.csv"):
        sounds[os.path.realpath(row["path"])].append((float(row["start_s"]), float(row["end_s"]), row["type"]))
    for number, song in enumerate(read_rows(passive / "individuals.csv")):
        middle_s = (float(song["start_s"]) + float(song["end_s"])) / 2
        over = [(b - a, kind) for a, b, kind in sounds[os.path.realpath(passive / song["path"])] if a <= middle_s <= b]
        truth.append(song["individual"])
        found.append(max(over, default=(0, ""))[1] or f"alone {number}")
    index, alone = adjusted_rand_score(truth, found), sum(kind.startswith("alone") for kind in found)
    results.add(
        "default", "discover", "individuals", "ari", {"value": index, "low": index, "high": index, "n": len(truth)}
    )
    return (
        f"Given {len(truth)} songs of {len(set(truth))} individuals and no count, `discover` puts them in "
        f"{len(set(found)) - alone} types and leaves {alone} with none. The adjusted Rand index is {index:.2f}."
    )


def soundscape_table() -> str:
    if not Path("discover/soundscape.csv").exists():
        return ""
    sounds, rows = read_rows("discover/soundscape.csv"), []
    labelled = [{**row, "path": str(passive / row["path"])} for row in read_rows(passive / "cornell/windows.csv")]
    windows = [row for row in labelled if os.path.realpath(row["path"]) == os.path.realpath(sounds[0]["path"])]
    labelled_s = max(float(row["end_s"]) for row in windows)
    for kind in range(1, FIRST_TYPES + 1):
        if own := [row for row in sounds if row["type"] == str(kind) and float(row["end_s"]) <= labelled_s]:
            heard = Counter(
                code for row in own for code in windows[window_of(row, windows)]["ebird_codes"].split("+") if code
            )
            band = "{:.1f} to {:.1f}".format(
                *(np.median([float(r[f"{e}_hz"]) for r in own]) / 1000 for e in ("low", "high"))
            )
            rows.append([kind, len(own), band, ", ".join(f"{code} {n}" for code, n in heard.most_common()) or "none"])
    return markdown([f"type in `{Path(sounds[0]['path']).name}`", "sounds", "kHz", "in windows labelled"], rows)


write_page(
    "review.md",
    "# Review, and discovery",
    "Written by `recipes/passive/run.sh`; `docs/recipes.md` gives the protocols. "
    "Brackets hold 95% intervals, from resampling tasks."
    + " **All of this audio is SYNTHETIC.**"
    * (audio == "synthetic"),
    f"## Learning from verdicts, and a threshold for {PRECISION:.0%} precision",
    rounds_table(),
    "## Types in unlabelled audio",
    singers(),
    soundscape_table(),
)
results.write("review.csv")
