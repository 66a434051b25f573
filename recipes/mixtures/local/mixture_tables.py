"""From the scores in the working directory, write results.csv and tables.md."""

import sys
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from soundscapes import heard
from tables import Results, load, markdown, read_rows, resampled, write_page

METHODS = {"signature": "A, signature", "gmm": "B, gmm", "network": "network (default)"}
FILE_METRICS = {"exact_set": "exact set", "count": "count", "composition_errors": "composition errors", "f1": "F1"}
SEGMENT_METRICS = {"exact_set": "exact set", "count": "count", "error_rate": "error rate", "f1": "F1"}
CONDITIONS = {
    "equal-1": "1 source",
    "equal-2": "2 sources, equal energy",
    "equal-3": "3 sources, equal energy",
    "equal": "1 to 3, equal energy",
    "random-level": "1 to 3, each at -20 to -56 dBFS",
    "unequal": "1 to 3, up to 18 dB apart",
}

CONFIDENCE_EDGES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
CLAIMS = ("cricket", "dog", "rain", "wind", "other")
MINUTE_WINDOWS = 12  # neighbouring windows are alike, so they are resampled by the minute

results = Results()


def cells(system: str, condition: str, unit: str, metrics: dict[str, str]) -> list[object]:
    """A row's figures for these metrics, and then its n. `unit` is "files" or "segments"."""
    scores = load(f"scores/{system}/{condition}.json")[unit]
    return [*(results.add(system, unit, condition, name, scores[name]) for name in metrics), scores["count"]["n"]]


def by_file() -> str:
    """The table of each method in each condition, with one answer a file."""
    rows = [
        (title, name, *cells(method, condition, "files", FILE_METRICS))
        for condition, title in CONDITIONS.items()
        for method, name in METHODS.items()
    ]
    return markdown(("mixtures", "method", *FILE_METRICS.values(), "n"), rows)


def by_class() -> str:
    """The table of each class's F1 at equal energy."""
    scores = {method: load(f"scores/{method}/equal.json")["files"]["class_f1"] for method in METHODS}
    rows = [
        (name, *(results.add(method, "files", "equal", f"f1_{name}", scores[method][name]) for method in METHODS))
        for name in scores["gmm"]
    ]
    return markdown(("class", *METHODS.values()), rows)


def by_segment() -> str:
    """The table of changing scenes, at two lengths of segment."""
    rows = [
        (length, name, *cells(method, condition, "segments", SEGMENT_METRICS))
        for condition, length in (("scenes-frames", "50 ms"), ("scenes", "1 s"))
        for method, name in METHODS.items()
    ]
    return markdown(("segment", "method", *SEGMENT_METRICS.values(), "n"), rows)


def by_confidence() -> str:
    """The table of how often a class is in a mixture, by its confidence."""
    truth = {row["path"]: row["sources"].split("+") for row in read_rows("mixtures/unequal.csv")}
    classes = Path("data/classes.txt").read_text(encoding="utf-8").splitlines()
    files = [
        [(float(row[f"confidence_{name}"]), 100 * (name in truth[row["path"]])) for name in classes]
        for row in read_rows("results/network/unequal.csv")
    ]
    rows = []
    for low, high in pairwise(CONFIDENCE_EDGES):
        groups = [[right for value, right in own if low <= value < high or value == high == 1] for own in files]
        if groups := list(filter(None, groups)):
            title, figure = f"{low} to {high}", resampled(fmean, groups)
            rows.append((title, results.add("network", "files", "unequal", f"confidence {title}", figure), figure["n"]))
    return markdown(("confidence", "the class is there", "n"), rows)


def soundscapes() -> list[str]:
    """The paragraphs on real recordings."""
    windows, used = read_rows("data/windows.csv"), {row["path"] for row in read_rows("data/background.csv")}
    paths = sorted({window["path"] for window in windows})
    birds, claims = [], []
    for model, title in (("network", "none"), ("background", "`--background`")):
        found = heard(windows, read_rows(f"results/{model}/soundscapes.csv"))
        minutes = {
            path: [own[k : k + MINUTE_WINDOWS] for k in range(0, len(own), MINUTE_WINDOWS)]
            for path in paths
            for own in [[pair for pair in zip(windows, found, strict=True) if pair[0]["path"] == path]]
        }
        for path in paths:
            name, own = Path(path).stem.split("_")[0], [sources for minute in minutes[path] for _, sources in minute]
            shares = (100 * sum(claim in sources for sources in own) / len(own) for claim in ("bird", *CLAIMS))
            claims.append((title, name + " †" * (path in used), *(f"{share:.0f}" for share in shares), len(own)))
        for group, chosen in (("all", paths), ("without †", [path for path in paths if path not in used])):
            groups = [minute for path in chosen for minute in minutes[path]]
            birds.append((title, group, *bird_cells(model, group, groups), sum(map(len, groups))))
    return [
        "## Soundscapes",
        "The model of the `train` half runs on whole recordings from unattended recorders, and a window of 5 s takes "
        "every source that is reported in it. People labelled the birds in each window, but left some faint ones out. "
        "The second model also had, as `--background`, the windows without birds of the recordings marked †. "
        "Intervals come from resampling minutes.",
        markdown(
            ("background", "recordings", "agreement on `bird`", "labelled, and named", "unlabelled, but named", "n"),
            birds,
        ),
        "The share of windows in which each source is claimed. Only birds are labelled, so some of these may be right.",
        markdown(("background", "recording", "bird", *CLAIMS, "n"), claims),
    ]


def bird_cells(model: str, condition: str, minutes: list[list[tuple[dict[str, str], set[str]]]]) -> list[str]:
    """How often `bird` agrees with the label, and how often it is named with and without one."""
    pairs = [[(bool(window["ebird_codes"]), "bird" in sources) for window, sources in minute] for minute in minutes]
    outcomes = {
        "agreement": [[100 * (labelled == named) for labelled, named in own] for own in pairs],
        "recall": [[100 * named for labelled, named in own if labelled] for own in pairs],
        "false_alarms": [[100 * named for labelled, named in own if not labelled] for own in pairs],
    }
    figures = {name: resampled(fmean, [*filter(None, own)]) if any(own) else None for name, own in outcomes.items()}
    return [results.add(model, "soundscapes", condition, name, figure) for name, figure in figures.items()]


def more_classes() -> list[str]:
    """The paragraphs on out-of-set classes, before and after training on them."""
    alone = load("scores/network/unknown.json")["files"]["exact_set"]
    count = len(set(load("scores/all-classes/random-level.json")["files"]["class_f1"]) - {"other"})
    row = (count, *cells("all-classes", "random-level", "files", FILE_METRICS))
    return [
        "## More classes",
        f"Of {alone['n']} clips of classes that it was not trained on, the network says `other`, and nothing else, for "
        f"{results.add('network', 'files', 'unknown', 'exact_set', alone)}. Trained on those classes too, "
        "and tested on mixtures of 1 to 3 at random level:",
        markdown(("classes", *FILE_METRICS.values(), "n"), [row]),
    ]


write_page(
    "tables.md",
    "# Counting and naming sources",
    "Written by `recipes/mixtures/run.sh`; `docs/recipes.md` gives the protocol. Figures are percentages, with 95% "
    "intervals from resampling mixtures. Mixtures share clips, so new clips would vary more than that. "
    "Composition errors are the share of answers with the right count that name a wrong source.",
    "## One answer a file",
    by_file(),
    "## F1 of each class, at equal energy",
    by_class(),
    "## Confidence",
    "Every class in every mixture of sources up to 18 dB apart, by the default method's confidence in it.",
    by_confidence(),
    "## Scenes that change",
    "A source counts in every segment that it touches, so flicker costs more in the longer ones.",
    by_segment(),
    *(more_classes() if "--more-classes" in sys.argv else []),
    *(soundscapes() if "--soundscapes" in sys.argv else []),
)
results.write("results.csv")
