"""Write BirdNET's answers, and those of a logistic probe on its embedding: rivals.py MODEL LAST-JOB EMBEDDED...

The tables have the columns of decode --all-scores that the recipe reads. A stretch that is named is one event.
"""

import sys
from pathlib import Path

import numpy as np
from birdnet import BirdNet
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax
from tables import read_rows, write_rows

from birdhmm.core.arrays import FloatArray, IntArray

Rows = list[dict[str, str]]
BIRDNET_THRESHOLD, PROBE_THRESHOLD = 0.25, 0.5  # the first is BirdNET-Analyzer's default

birdnet, last = BirdNet(sys.argv[1]), sys.argv[2]
keys, logits, embeddings = (
    np.concatenate([np.load(path)[name] for path in sys.argv[3:]]) for name in ("keys", "logits", "embeddings")
)
positions = {key: number for number, key in enumerate(keys.tolist())}


def heard(rows: Rows) -> list[int]:
    return [positions[f"{row['path']} {float(row.get('start_s') or 0):.3f}"] for row in rows]


def probe(inputs: FloatArray, labels: IntArray, tests: FloatArray) -> FloatArray:
    """Multinomial, with classes weighted equally and a unit penalty on the squared weights."""
    targets, centre = np.eye(labels.max() + 1)[labels], inputs.mean(axis=0)
    weights, x = (len(labels) / targets.shape[1] / targets.sum(axis=0))[labels, None], inputs - centre

    def objective(flat: FloatArray) -> tuple[float, FloatArray]:
        scores = log_softmax(x @ (w := flat.reshape(x.shape[1] + 1, -1))[:-1] + w[-1], axis=1)
        error = weights * (np.exp(scores) - targets)
        return np.sum(w[:-1] ** 2) / 2 - np.sum(weights * targets * scores), np.append(
            x.T @ error + w[:-1], error.sum(axis=0)
        )

    fit = minimize(objective, np.zeros((x.shape[1] + 1) * targets.shape[1]), jac=True, method="L-BFGS-B")
    w = fit.x.reshape(x.shape[1] + 1, -1)
    return softmax((tests - centre) @ w[:-1] + w[-1], axis=1)


def write(stem: str, parts: tuple[str, str], rows: Rows, scores: dict[str, FloatArray], threshold: float) -> None:
    decisions, events = [], []
    for number, row in enumerate(rows):
        place = {name: row.get(name, "") for name in ("path", "start_s", "end_s")}
        own = {name: column[number] for name, column in scores.items()}
        decisions.append(
            {**place, "best_guess": max(own, key=own.__getitem__), **{f"score {name}": str(own[name]) for name in own}}
        )
        events += [{**place, "species": name if score >= threshold else "unknown"} for name, score in own.items()]
    Path(stem).parent.mkdir(parents=True, exist_ok=True)
    for part, table in zip(parts, (decisions, events), strict=True):
        write_rows(f"{stem}.{part}.csv", table)


def own_classes(train: Rows, test: Rows) -> dict[str, FloatArray]:
    classes = birdnet.classes_of([row for row in train if row["species"] != "background"])
    if missing := [name for name, number in classes.items() if number is None]:
        sys.exit(f"error: BirdNET does not know {', '.join(missing)}")
    return {name: expit(logits[heard(test), number].astype(float)) for name, number in classes.items()}


for path in sorted(Path("data/jobs").glob("*/*.train.csv")):
    job = f"{path.parent.name}/{path.name.removesuffix('.train.csv')}"
    train, test = read_rows(path), read_rows(f"data/jobs/{job}.test.csv")
    if job == last:
        clips = read_rows("data/distant.csv")
        write(
            f"results/birdnet/{job}", ("distant", "distant-events"), clips, own_classes(train, clips), BIRDNET_THRESHOLD
        )
    if job.startswith(("five/", "one/")):
        write(f"results/birdnet/{job}", ("test", "events"), test, own_classes(train, test), BIRDNET_THRESHOLD)
    if job.startswith(("five/", "individuals/")):
        names, labels = np.unique([row["species"] for row in train], return_inverse=True)
        chances = probe(embeddings[heard(train)].astype(float), labels, embeddings[heard(test)])
        scores = {name: column for name, column in zip(names.tolist(), chances.T, strict=True) if name != "background"}
        write(f"results/probe/{job}", ("test", "events"), test, scores, PROBE_THRESHOLD)
