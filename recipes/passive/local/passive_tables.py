"""Write results.csv and tables.md: passive_tables.py real|synthetic LAST-JOB "birdnet ablations" """

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from tables import Results, markdown, read_rows, resampled, write_page

from birdhmm.eval.ranking import ranking_scores

Row = dict[str, str]
Figure = dict[str, float] | None
TUNED_ON = ("mouchi", "ovenbird", "turaco", "veery", "westan")  # their first draws; see docs/settings.md
NAMES = {"default": "birdhmm", "birdnet": "BirdNET 2.4", "probe": "a probe on its embedding"}
ABLATIONS = {
    "default": "the whole system",
    "no-matcher": "without the matcher (`matcher.hmms=0`)",
    "no-network": "without the classifier (`matcher.alone=true`)",
    "no-distance": "without distant copies (`distance.copies=0`)",
}
audio, last, shown = sys.argv[1], sys.argv[2], sys.argv[3].split()
systems = list(NAMES) if "birdnet" in shown else ["default"]
results = Results()


def jobs(pattern: str) -> list[str]:
    return sorted(
        f"{p.parent.name}/{p.name.removesuffix('.train.csv')}" for p in Path("data/jobs").glob(f"{pattern}.train.csv")
    )


def table_of(system: str, job: str, part: str) -> str:
    return f"results/{system}/{job}.{part}.csv"


def place_of(row: Row) -> tuple[str, float]:
    return os.path.realpath(row["path"]), round(float(row.get("start_s") or 0), 3)


def answered(system: str, job: str, part: str = "test", reference: str = "") -> list[tuple[Row, Row]]:
    """Each reference row with its decision."""
    answers = {place_of(row): row for row in read_rows(table_of(system, job, part))}
    return [(row, answers[place_of(row)]) for row in read_rows(reference or f"data/jobs/{job}.test.csv")]


def named_events(system: str, job: str, part: str = "events") -> defaultdict[str, list[Row]]:
    events = defaultdict(list)
    for row in read_rows(table_of(system, job, part)):
        if row["species"] != "unknown":
            events[place_of(row)[0]].append(row)
    return events


def grouped(items: Iterable[tuple[str, float]]) -> Figure:
    """The mean, with an interval from resampling the groups."""
    groups = defaultdict(list)
    for group, value in items:
        groups[group].append(value)
    return resampled(mean, list(groups.values())) if groups else None


def average_precision(system: str, job: str) -> float:
    species, pairs = read_rows(f"data/jobs/{job}.train.csv")[0]["species"], answered(system, job)
    truth = np.array([[row["species"] == species] for row, _ in pairs])
    scores = np.array([[float(answer[f"score {species}"])] for _, answer in pairs])
    ranking = ranking_scores([species], truth, scores, [""] * len(pairs))
    return ranking["average_precision"]["value"] / 100 if ranking else 0


def event_f1(system: str, job: str) -> float:
    """A window is named if a named event overlaps it by 0.5 s, or by half of the event."""
    events, pairs = named_events(system, job), []
    for row in read_rows(f"data/jobs/{job}.test.csv"):
        spans = [(float(event["start_s"]), float(event["end_s"])) for event in events[place_of(row)[0]]]
        first, end = float(row["start_s"]), float(row["end_s"])
        named = any(min(b, end) - max(a, first) >= min(0.5, (b - a) / 2) for a, b in spans)
        pairs.append((row["species"] != "background", named if system == "default" else (first, end) in spans))
    return 2 * sum(true and named for true, named in pairs) / sum(true + named for true, named in pairs)


def task_of(job: str) -> str:
    return Path(job).name.rpartition("-")[0]


def over_tasks(measure: Callable[[str, str], float], system: str, chosen: Sequence[str]) -> Figure:
    """Every task has as many draws, so this is the mean over draws and then over tasks."""
    if not chosen or not Path(table_of(system, chosen[0], "test")).exists():
        return None
    return grouped((task_of(job), measure(system, job)) for job in chosen)


def accuracy(system: str, chosen: Sequence[str], column: str = "best_guess", **where: str) -> Figure:
    if not Path(table_of(system, chosen[0], where.get("part", "test"))).exists():
        return None
    pairs = [pair for job in chosen for pair in answered(system, job, **where)]
    return grouped((row.get("source") or str(place_of(row)), 100 * (a[column] == row["species"])) for row, a in pairs)


def distant(system: str, levels: Sequence[str], *, wrong: bool = False) -> Figure:
    if not Path(table_of(system, last, "distant-events")).exists():
        return None
    events, values = named_events(system, last, "distant-events"), []
    for clip in read_rows("data/distant.csv"):
        if clip["level_db"].lstrip("'") in levels:
            names = {event["species"] for event in events[place_of(clip)[0]]}
            values.append(
                (clip["source"], len(names - {clip["species"]}) if wrong else 100 * (clip["species"] in names))
            )
    return grouped(values)


def line(title: str, metric: str, figure: Callable[[str], Figure], digits: int = 1) -> list[str]:
    return [title, *(results.add(s, "passive", title, metric, figure(s), digits=digits) for s in systems)]


def main_table() -> str:
    five, levels = jobs("five/*"), ("5", "0", "-5")
    untuned = [job for job in five if task_of(job) not in TUNED_ON]
    rows = [
        line("five examples: AP", "ap", lambda s: over_tasks(average_precision, s, five), 2),
        line("five examples: F1 of named events", "f1", lambda s: over_tasks(event_f1, s, five), 2),
        line("the tasks that chose no setting: AP", "ap", lambda s: over_tasks(average_precision, s, untuned), 2),
        line("the tasks that chose no setting: F1", "f1", lambda s: over_tasks(event_f1, s, untuned), 2),
        line("one example, no background: AP", "ap", lambda s: over_tasks(average_precision, s, jobs("one/*")), 2),
        line("simulated distance: % named", "named", lambda s: distant(s, levels)),
        *(line(f"at {db} dB", "named", lambda s, db=db: distant(s, [db])) for db in levels),  # type: ignore[misc]
        line("simulated distance: wrong names a clip", "wrong", lambda s: distant(s, levels, wrong=True), 2),
        line("individuals: % right", "accuracy", lambda s: accuracy(s, jobs("individuals/*"))),
        line(
            "five species from 0.8 s clips: % named right", "named", lambda s: accuracy(s, jobs("short/*"), "species")
        ),
        line("unseen close recordings: % right", "accuracy", lambda s: accuracy(s, jobs("unseen/*"))),
    ]
    return markdown(["", *map(NAMES.__getitem__, systems)], rows)


def task_table() -> str:
    rows = []
    for task in sorted({*map(task_of, jobs("five/*"))}):
        own = jobs(f"five/{task}-*")
        cells = [mean(measure(s, job) for job in own) for measure in (average_precision, event_f1) for s in systems]
        rows.append([task + " *" * (task in TUNED_ON), *(f"{cell:.2f}" for cell in cells)])
    return markdown(["task", *(f"{name}, {NAMES[s]}" for name in ("AP", "F1") for s in systems)], rows)


def few_table() -> str:
    rows: list[list[Any]] = []
    for size in sorted({task_of(job) for job in jobs("few/*")}):
        for unit in ("events", "decisions"):
            own, others = list[tuple[str, float]](), list[tuple[str, float]]()
            for job in jobs(f"few/{size}-*"):
                taught, events = (
                    {r["species"] for r in read_rows(f"data/jobs/{job}.train.csv")},
                    named_events("default", job),
                )
                for row, answer in answered("default", job):
                    said = events[place_of(row)[0]] if unit == "events" else [answer]
                    names = {entry["species"] for entry in said} - {"unknown"}
                    if row["species"] in taught:
                        own.append((row["path"], 100 * (row["species"] in names)))
                    else:
                        others.append((row["path"], 100 * bool(names)))
            figures = {"own named": grouped(own), "others named": grouped(others)}
            cells = [results.add("default", "few", f"{size} in {unit}", *figure) for figure in figures.items()]
            rows.append([size, len(jobs(f"few/{size}-*")), unit, *cells])
    return markdown(["species", "models", "in", "% of their own named", "% of other birds named"], rows)


def ablation_table() -> str:
    rows = []
    for system, title in ABLATIONS.items():
        figures = {
            "five examples": (over_tasks(average_precision, system, jobs("five/*-2")), 2),
            "distant": (accuracy(system, [last], part="distant", reference="data/distant.csv"), 1),
            "individuals": (accuracy(system, jobs("individuals/*")), 1),
            "close": (accuracy(system, [last]), 1),
        }
        rows.append(
            [title, *(results.add(system, "ablation", name, "score", f, digits=n) for name, (f, n) in figures.items())]
        )
    header = ["five examples, draw 2: AP", "simulated distance: % right", "individuals: % right", "last fold: % right"]
    return markdown(["", *header], rows)


write_page(
    "tables.md",
    "# Few examples, and distant birds",
    "Written by `recipes/passive/run.sh`; `docs/recipes.md` gives the protocols. "
    "Brackets hold 95% intervals, from resampling tasks or recordings."
    + " **All of this audio is SYNTHETIC.**"
    * (audio == "synthetic"),
    main_table(),
    "## Each task of five examples",
    "Means of the draws. Settings were chosen on the first draw of those marked *.",
    task_table(),
    "## Models of few species",
    "Each decodes all the recordings of the last fold. In events, one named song in the minute counts.",
    few_table(),
    *(
        ["## What each part is worth", "Each system is trained anew. Right is by `best_guess`.", ablation_table()]
        if "ablations" in shown
        else []
    ),
)
results.write("results.csv")
