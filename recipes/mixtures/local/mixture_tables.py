"""From the scores in the working directory, write results.csv and tables.md."""

import sys

from tables import Results, load, markdown, write_page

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
    "## Scenes that change",
    "A source counts in every segment that it touches, so flicker costs more in the longer ones.",
    by_segment(),
    *(more_classes() if "--more-classes" in sys.argv else []),
)
results.write("results.csv")
