"""From the scores in the working directory, write results.csv and tables.md; with --curve, curve.csv and curve.md."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from tables import Results, load, markdown, read_rows, resampled, write_page

# The paper's Tables 1 to 3, in percent. By length, they are the baseline, the syllable system and the errors saved.
PUBLISHED_BY_COMPONENTS = {10: 75.1, 20: 78.4, 30: 80.9, 40: 82.2, 60: 82.4, 80: 83.3, 100: 83.3}
PUBLISHED_BY_SYLLABLES = {20: 85.6, 30: 87.9, 40: 88.1, 50: 89.2, 60: 89.5, 70: 89.8}
PUBLISHED_BY_LENGTH = {"1s": (83.3, 90.2, 41.3), "2s": (88.8, 94.4, 50.0), "3s": (92.0, 95.5, 43.8)}
BASELINE_COMPONENTS = 80
MAIN = ("baseline", "syllable")
HAS_FOLDS = Path("data/unseen.recording.csv").exists()
TESTS = [f"within.{length}" for length in PUBLISHED_BY_LENGTH] + ["unseen.recording"] * HAS_FOLDS
TOP_SHARE = 0.2  # of the species: those with the most syllable HMMs

results = Results()


def accuracy(system: str, test: str, *, last_fold: bool = False) -> str:
    """Record a system's accuracy on a test such as within.1s, and return it as a cell."""
    protocol, condition = test.split(".")
    figure = load(f"scores/{system}/{test}{'.last-fold' * last_fold}.json")["accuracy"]
    return results.add(system, protocol + "-last-fold" * last_fold, condition, "accuracy", figure)


def size(test: str) -> int:
    """The number of trials in a test."""
    return load(f"scores/baseline/{test}.json")["accuracy"]["n"]


def saving(test: str, rival: str = "baseline", system: str = "syllable", *, last_fold: bool = False) -> Any:
    """The figure for the share of the rival's errors that the system saves, or None if the rival makes none."""
    return load(f"scores/{system}/{test}{'.last-fold' * last_fold}.against-{rival}.json")["error_reduction"]


def saving_cell(test: str, rival: str = "baseline", system: str = "syllable", *, last_fold: bool = False) -> str:
    """Record `saving`, and return it as a cell."""
    protocol, condition = test.split(".")
    metric = "error_reduction" if rival == "baseline" else f"error_reduction_against_{rival}"
    figure = saving(test, rival, system, last_fold=last_fold)
    return results.add(system, protocol + "-last-fold" * last_fold, condition, metric, figure)


def used(system: str, *fields: str, suffix: str = "") -> str:
    """The sum of these fields of `birdhmm info`, as its mean and range over species and splits."""
    models = (load(f"models/{system}/within{third}{suffix}.json") for third in (1, 2, 3))
    values = [sum(row[field] for field in fields) for model in models for row in model["species"]]
    return str(values[0]) if len(set(values)) == 1 else f"{mean(values):.0f} ({min(values)} to {max(values)})"


def was_run(system: str) -> bool:
    """Whether a system has a score, which `--short` leaves some without."""
    return Path(f"scores/{system}/within.1s.json").exists()


def table_1() -> str:
    """One HMM a species, by its number of Gaussians."""
    rows = []
    for count, published in PUBLISHED_BY_COMPONENTS.items():
        system = "baseline" if count == BASELINE_COMPONENTS else f"components-{count}"
        if was_run(system):
            figure = accuracy(system, "within.1s")
            rows.append((count, used(system, "rest_components"), figure, size("within.1s"), published))
    return markdown(("components asked", "used", "accuracy", "n", "published"), rows)


def table_2() -> str:
    """A fixed number of syllable HMMs a species."""
    rows = []
    for count, published in PUBLISHED_BY_SYLLABLES.items():
        system = f"syllables-{count}"
        if was_run(system):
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


def verdict(test: str) -> str:
    """A sentence on whether the interval of the errors saved excludes zero."""
    figure = saving(test)
    if figure is None:
        return "The baseline makes no errors, so there are none to save."
    if figure["low"] > 0:
        return "Syllable HMMs make fewer errors, and the interval excludes zero."
    if figure["high"] < 0:
        return "Syllable HMMs make more errors than the single HMM, and the interval excludes zero."
    return "The interval includes zero, so these data do not show that either system is better."


def against_published() -> str:
    """A sentence if the errors saved at 1 s are fewer than in the paper."""
    figure, published = saving("within.1s"), PUBLISHED_BY_LENGTH["1s"][2]
    return f"The published saving of {published}% is not reached." if figure and figure["value"] < published else ""


def comparison_table(system: str, rivals: list[str], tests: list[str], *, last_fold: bool = False) -> str:
    """A system beside its own baseline, which is the first rival, with the share of each rival's errors saved."""
    rows = [
        (
            test.replace(".", ", "),
            *(accuracy(name, test, last_fold=last_fold) for name in (rivals[0], system)),
            *(saving_cell(test, rival, system, last_fold=last_fold) for rival in rivals),
            size(test + ".last-fold" * last_fold),
        )
        for test in tests
    ]
    saved = ["errors saved", *(f"saved against {rival}" for rival in rivals[1:])]
    return markdown(("test", rivals[0], system, *saved, "n"), rows)


def unseen_section() -> list[str]:
    """The two main systems on recordings that took no part in training."""
    test = "unseen.recording"
    return ["## Unseen recordings", comparison_table("syllable", ["baseline"], [test]), verdict(test)]


class Answer(NamedTuple):
    """A system's answer in one trial."""

    trial: str
    recording: str
    truth: str
    guess: str  # empty for no decision


def wrong_answers(system: str, test: str) -> list[Answer]:
    """The trials of a test that a system gets wrong."""
    within = test.startswith("within")
    guesses = {row["id" if within else "path"]: row["best_guess"] for row in read_rows(f"results/{system}/{test}.csv")}
    answers: dict[str, Answer] = {}
    for row in read_rows(f"data/{test}.csv"):
        trial = row["utterance" if within else "path"]
        answers.setdefault(trial, Answer(trial, row["path"], row["species"], guesses.get(trial, "")))
    return [answer for answer in answers.values() if answer.guess != answer.truth]


def share_of_errors(system: str, test: str, metric: str, counts: Callable[[Answer], bool]) -> str:
    """Record the percentage of a system's errors for which `counts` holds, and return it as a cell."""
    groups = defaultdict(list)
    for answer in wrong_answers(system, test):
        groups[answer.recording].append(counts(answer))
    figure = resampled(lambda found: 100 * sum(found) / len(found), [*groups.values()]) if groups else None
    protocol, condition = test.split(".")
    return results.add(system, protocol, condition, metric, figure, digits=0)


def attraction_section() -> list[str]:
    """How many wrong answers name the species that have the most HMMs, in each system."""
    hmms: Counter[str] = Counter()
    for third in (1, 2, 3):
        hmms.update(
            {row["species"]: row["syllables"] for row in load(f"models/syllable/within{third}.json")["species"]}
        )
    top = dict(hmms.most_common(max(1, round(TOP_SHARE * len(hmms)))))
    systems: dict[str, tuple[str, ...]] = {"within.1s": ("baseline", "no-priors", "syllable", "normalised", "extended")}
    systems |= {"unseen.recording": ("baseline", "syllable", "normalised", "extended")} if HAS_FOLDS else {}
    rows = [
        (
            *(test.replace(".", ", "), system, accuracy(system, test)),
            share_of_errors(system, test, "errors_naming_most_hmms", lambda answer: answer.guess in top),
        )
        for test, own in systems.items()
        for system in own
    ]
    return [
        "## Which species win wrongly",
        "`no-priors` is the syllable system with `hmm.broad_tracks=0` and `hmm.species_tracks=0`. `normalised` is its "
        "models decoded with `decode.track_score=posterior`. The last column is the share of a system's errors that "
        f"name one of the {len(top)} species, of {len(hmms)}, to which the syllable system gives the most HMMs.",
        markdown(("test", "system", "accuracy", "errors that name those species"), rows),
    ]


def extended_section() -> list[str]:
    """The extended system, against a single HMM with the same tracks, features and scoring."""
    test = "within.1s"
    also_wrong = {answer.trial for answer in wrong_answers("extended-baseline", test)}
    shared = share_of_errors("extended", test, "errors_shared", lambda answer: answer.trial in also_wrong)
    section = [
        "## The extended system",
        f"The preset `extended` has {used('extended', 'syllables')} syllable HMMs a species, and "
        f"{used('extended', 'syllables', 'rest_components')} Gaussians a state in all. `extended-baseline` is one HMM "
        "a species with the same tracks, features and scoring, and has "
        f"{used('extended-baseline', 'rest_components')}. "
        "The utterances are the same stretches of audio as above, in which these two systems find more tracks.",
        comparison_table("extended", ["extended-baseline", "baseline"], TESTS),
        f"The share of its errors at 1 s that `extended-baseline` makes too is {shared}.",
    ]
    if HAS_FOLDS:
        section += [
            "`extended-20` is that baseline with 20 components:",
            comparison_table("extended", ["extended-20"], ["unseen.recording"]),
        ]
    return section


def last_fold_section() -> list[str]:
    """Both comparisons on the fold that took no part in choosing settings."""
    return [
        "## The last fold alone",
        "Settings were chosen on the other folds.",
        comparison_table("syllable", ["baseline"], TESTS, last_fold=True),
        comparison_table("extended", ["extended-baseline", "baseline"], TESTS, last_fold=True),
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
        *(unseen_section() if HAS_FOLDS else []),
        *attraction_section(),
        *extended_section(),
        *(last_fold_section() if HAS_FOLDS else []),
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
