"""From the scores in the working directory, write results.csv and tables.md; with --curve, curve.csv and curve.md."""

import sys
from pathlib import Path
from statistics import mean
from typing import Any

from tables import Results, load, markdown, write_page

# The paper's Tables 1 to 3, in percent. By length, they are the baseline, the syllable system and the errors saved.
PUBLISHED_BY_COMPONENTS = {10: 75.1, 20: 78.4, 30: 80.9, 40: 82.2, 60: 82.4, 80: 83.3, 100: 83.3}
PUBLISHED_BY_SYLLABLES = {20: 85.6, 30: 87.9, 40: 88.1, 50: 89.2, 60: 89.5, 70: 89.8}
PUBLISHED_BY_LENGTH = {"1s": (83.3, 90.2, 41.3), "2s": (88.8, 94.4, 50.0), "3s": (92.0, 95.5, 43.8)}
BASELINE_COMPONENTS = 80
MAIN = ("baseline", "syllable")
HAS_FOLDS = Path("data/unseen.recording.csv").exists()

results = Results()


def accuracy(system: str, test: str, *, last_fold: bool = False) -> str:
    """Record a system's accuracy on a test such as within.1s, and return it as a cell."""
    protocol, condition = test.split(".")
    figure = load(f"scores/{system}/{test}{'.last-fold' * last_fold}.json")["accuracy"]
    return results.add(system, protocol + "-last-fold" * last_fold, condition, "accuracy", figure)


def size(test: str) -> int:
    """The number of trials in a test."""
    return load(f"scores/baseline/{test}.json")["accuracy"]["n"]


def saving(test: str, rival: str = "baseline", system: str = "syllable") -> Any:
    """The figure for the share of the rival's errors that the system saves, or None if the rival makes none."""
    return load(f"scores/{system}/{test}.against-{rival}.json")["error_reduction"]


def saving_cell(test: str, rival: str = "baseline", system: str = "syllable") -> str:
    """Record `saving`, and return it as a cell."""
    protocol, condition = test.split(".")
    metric = "error_reduction" if rival == "baseline" else f"error_reduction_against_{rival}"
    return results.add(system, protocol, condition, metric, saving(test, rival, system))


def used(system: str, *fields: str, suffix: str = "") -> str:
    """The sum of these fields of `birdhmm info`, as its mean and range over species and splits."""
    models = (load(f"models/{system}/within{third}{suffix}.json") for third in (1, 2, 3))
    values = [sum(row[field] for field in fields) for model in models for row in model["species"]]
    return str(values[0]) if len(set(values)) == 1 else f"{mean(values):.0f} ({min(values)} to {max(values)})"


def table_1() -> str:
    """One HMM a species, by its number of Gaussians."""
    rows = []
    for count, published in PUBLISHED_BY_COMPONENTS.items():
        system = "baseline" if count == BASELINE_COMPONENTS else f"components-{count}"
        rows.append(
            (count, used(system, "rest_components"), accuracy(system, "within.1s"), size("within.1s"), published)
        )
    return markdown(("components asked", "used", "accuracy", "n", "published"), rows)


def table_2() -> str:
    """A fixed number of syllable HMMs a species."""
    rows = []
    for count, published in PUBLISHED_BY_SYLLABLES.items():
        system = f"syllables-{count}"
        sizes = (used(system, "syllables"), used(system, "syllables", "rest_components"))
        rows.append((count, *sizes, accuracy(system, "within.1s"), size("within.1s"), published))
    return markdown(("syllable HMMs asked", "used", "Gaussians a state", "accuracy", "n", "published"), rows)


def table_3() -> str:
    """The two main systems, by utterance length."""
    rows = []
    for length, published in PUBLISHED_BY_LENGTH.items():
        test = f"within.{length}"
        figures = (*(accuracy(system, test) for system in MAIN), saving_cell(test))
        rows.append((length, *figures, size(test), " / ".join(map(str, published))))
    return markdown(("length", *MAIN, "errors saved", "n", "published"), rows)


def verdict(test: str, rival: str = "baseline") -> str:
    """A sentence on whether the interval of the errors saved excludes zero."""
    figure = saving(test, rival)
    if figure is None:
        return "That baseline makes no errors, so there are none to save."
    if figure["low"] > 0:
        return "Syllable HMMs make fewer errors, and the interval excludes zero."
    if figure["high"] < 0:
        return "Syllable HMMs make more errors than the single HMM: the paper's claim does not hold."
    return "The interval includes zero, so these data do not show that either system is better."


def against_published() -> str:
    """A sentence if the errors saved at 1 s are fewer than in the paper."""
    figure, published = saving("within.1s"), PUBLISHED_BY_LENGTH["1s"][2]
    return f"The published saving of {published}% is not reached." if figure and figure["value"] < published else ""


def sharp_table() -> str:
    """The syllable system against a baseline with a lower variance floor."""
    tests = [f"within.{length}" for length in PUBLISHED_BY_LENGTH]
    rows = [(t[-2:], accuracy("sharp-baseline", t), saving_cell(t, "sharp-baseline"), size(t)) for t in tests]
    return markdown(("length", "sharp baseline", "errors saved by syllable", "n"), rows)


def all_clusters_table() -> str:
    """The system that gives even the smallest clusters an HMM."""
    system = "all-clusters"
    tests = [f"within.{length}" for length in PUBLISHED_BY_LENGTH] + ["unseen.recording"] * HAS_FOLDS
    rows = [(t.replace(".", ", "), accuracy(system, t), saving_cell(t, system=system), size(t)) for t in tests]
    return markdown(("test", system, "errors saved against the baseline", "n"), rows)


def fold_sections() -> list[str]:
    """The sections that need a corpus with several folds."""
    test = "unseen.recording"
    unseen = (*(accuracy(system, test) for system in MAIN), saving_cell(test), size(test))
    last_fold = [
        (
            test.replace(".", ", "),
            *(accuracy(system, test, last_fold=True) for system in MAIN),
            size(f"{test}.last-fold"),
        )
        for test in ("within.1s", "within.2s", "within.3s", "unseen.recording")
    ]
    return [
        "## Unseen recordings",
        markdown((*MAIN, "errors saved", "n"), [unseen]),
        verdict(test),
        "## The last fold alone",
        markdown(("test", *MAIN, "n"), last_fold),
    ]


def write_tables() -> None:
    """Write tables.md and results.csv."""
    write_page(
        "tables.md",
        "# The paper's experiments",
        "Written by `recipes/species30/run.sh`; `docs/recipes.md` gives the protocols. Figures are percentages, "
        "with 95% intervals from resampling recordings. Model sizes are the mean and range over species and "
        "rotations. The published figures are for the paper's own 33 hours.",
        "## Table 1: one HMM a species, 1 s",
        table_1(),
        "## Table 2: a fixed number of syllable HMMs, 1 s",
        table_2(),
        "## Table 3: syllable HMMs chosen by occupancy",
        table_3(),
        f"The syllable system has {used('syllable', 'syllables')} syllable HMMs a species, and "
        f"{used('syllable', 'syllables', 'rest_components')} Gaussians a state in all. "
        f"The baseline has {used('baseline', 'rest_components')}.",
        f"At 1 s: {verdict('within.1s')} {against_published()}".strip(),
        "## With HMMs for the smallest clusters too",
        f"`--set syllables.min_occupancy=0` gives {used('all-clusters', 'syllables')} syllable HMMs a species.",
        all_clusters_table(),
        "## Against a baseline with a frequency floor of 100 Hz",
        sharp_table(),
        f"At 1 s: {verdict('within.1s', 'sharp-baseline')}",
        *(fold_sections() if HAS_FOLDS else []),
    )
    results.write("results.csv")


def write_curve(percents: list[str]) -> None:
    """Write curve.md and curve.csv, for these percentages of the training data and for all of it."""
    rows = []
    for percent, suffix in [*((percent, f"-{percent}") for percent in percents), ("100", "")]:
        figures = {system: load(f"scores/{system}/within{suffix}.1s.json")["accuracy"] for system in MAIN}
        cells = (results.add(s, "within", f"training_percent={percent}", "accuracy", figures[s]) for s in MAIN)
        rows.append((percent, used("baseline", "tracks", suffix=suffix), *cells, size("within.1s")))
    write_page(
        "curve.md",
        "# Accuracy against the amount of training data",
        "Written by `recipes/species30/run.sh --curve`. Each training stretch keeps the first part of its detected "
        "signal, and the 1 s test utterances stay the same. Percentages, with 95% intervals.",
        markdown(("training data, %", "tracks a species", *MAIN, "n"), rows),
    )
    results.write("curve.csv")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--curve"]:
        write_curve(sys.argv[2:])
    else:
        write_tables()
