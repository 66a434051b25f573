"""From the scores in the working directory, write results.csv and tables.md: field_tables.py SIZES SECTIONS."""

import sys
from pathlib import Path
from statistics import mean
from typing import Any

from tables import Results, load, markdown, read_rows, write_page

PUBLISHED = {"1s": 90.2, "2s": 94.4, "3s": 95.5}  # the paper's accuracy in percent, by utterance length
ABLATIONS = {
    "no-rhythm": "without the modulation spectrum (`classifier.rhythm=false`)",
    "no-context": "without the seconds around a note (`classifier.context=false`)",
    "no-vary": "without augmentation (`classifier.vary=false`)",
    "no-favour_loud": "with quiet notes counting fully (`classifier.favour_loud=false`)",
    "fewer-tracks": "without short, quiet and low tracks (32 ms, 15 dB, 2 kHz)",
    "hmms": "the track HMMs alone, without the matcher and the note classifier",
}
SETS = {
    "known": "last fold",
    "narrow": "last fold, at 16 kHz like the sounds below",
    "other_birds": "other birds",
    "not_birds": "not birds",
}
sizes, sections = (text.split() for text in sys.argv[1:3])
results = Results()


def cells(system: str, protocol: str, condition: str, metric: str, figure: Any) -> tuple[str, int]:
    """Record a figure, and return its cell and its n."""
    return results.add(system, protocol, condition, metric, figure), figure["n"]


def accuracy(scores: str, protocol: str, condition: str, system: str = "default") -> tuple[str, int]:
    """The cells for the accuracy in scores/`scores`.json."""
    return cells(system, protocol, condition, "accuracy", load(f"scores/{scores}.json")["accuracy"])


def main_table() -> str:
    """Accuracy on unseen recordings, and within recordings beside the paper's."""
    rows = [
        ("unseen, a recording", *accuracy("default/unseen.recording", "unseen", "recording"), ""),
        (
            "unseen, the last fold alone",
            *accuracy("default/unseen.recording.last-fold", "unseen-last-fold", "recording"),
            "",
        ),
        *((f"within, {k}", *accuracy(f"default/within.{k}", "within", k), value) for k, value in PUBLISHED.items()),
    ]
    if Path("data/unseen.pauses.csv").exists():
        rows.append(("unseen, with the song cut out", *accuracy("default/unseen.pauses", "unseen", "pauses"), ""))
    return markdown(("test", "accuracy", "n", "published, on other data"), rows)


def curve_table() -> str:
    """Accuracy against the number of training recordings."""
    rows = []
    for size in sizes:
        models = map(load, map(str, Path("models/hmms").glob(f"unseen*-{size}.json")))
        used = mean(row["recordings"] for model in models for row in model["species"])
        rows.append(
            (size, f"{used:.1f}", *accuracy(f"default/unseen-{size}.recording", "unseen", f"recordings={size}"))
        )
    return markdown(("recordings a species, at most", "on average", "accuracy", "n"), rows)


def named_in_events(name: str) -> list[dict[str, str]]:
    """The events of a check that name a species."""
    return [row for row in read_rows(f"results/checks/{name}.events.csv") if row["species"] != "unknown"]


def unknown_table() -> str:
    """How often a species is named, for the model's own species and for out-of-set sounds."""
    rows = []
    for name, title in SETS.items():
        if name in ("known", "narrow", *sections):
            scores = load(f"scores/checks/{name}.json")
            named, count = cells("default", "last-fold", name, "named", scores["named"])
            right = (
                "-"
                if name in sections
                else results.add("default", "last-fold", name, "named_correctly", scores["named_correctly"])
            )
            rows.append((title, named, right, count, len({row["path"] for row in named_in_events(name)})))
    return markdown(("recordings", "a species is named", "the right one", "n", "with any named event"), rows)


def calibration_text() -> str:
    """The sentence on expected calibration error."""
    known, pooled = (
        results.add(
            "default", "last-fold", name, "calibration_error", load(f"scores/checks/{name}.json")["calibration_error"]
        )
        for name in ("known", "pooled")
    )
    more = f", and {pooled} with the other birds and sounds" if {"other_birds", "not_birds"} & set(sections) else ""
    return f"Expected calibration error over ten bins is {known} on the last fold{more}."


def events_table() -> str:
    """Precision and recall of the set of species that a file's events name."""
    rows = []
    for name, title in (("mixtures", "15 s mixtures of 2 or 3 recordings"), ("known", "the recordings themselves")):
        scores = load(f"scores/checks/{name}.events.json")["files"]
        figures = (
            results.add("default", "events", name, metric, scores[metric]) for metric in ("precision", "recall", "f1")
        )
        rows.append((title, *figures, scores["f1"]["n"]))
    return markdown(("set of species named in", "precision", "recall", "F1", "files"), rows)


def soundscape_table() -> str:
    """What is named in each unlabelled soundscape."""
    rows = []
    for row in read_rows("results/checks/soundscapes.csv"):
        named = [event for event in named_in_events("soundscapes") if event["path"] == row["path"]]
        seconds = sum(float(event["end_s"]) - float(event["start_s"]) for event in named)
        species = ", ".join(sorted({event["species"] for event in named})) or "none"
        rows.append(
            (Path(row["path"]).name, f"{float(row['duration_s']):.0f}", row["species"], f"{seconds:.0f}", species)
        )
    return markdown(("soundscape", "seconds", "decision", "seconds in named events", "their species"), rows)


def voices_table() -> str:
    """Accuracy on low synthetic voices, and on other species."""
    rows = [
        ("10 synthetic species at about 300 to 700 Hz, new birds", *accuracy("checks/low", "unseen", "low-synthetic"))
    ]
    if "other_birds" in sections:
        title = "the other birds: the first half of one recording trains, and the second tests"
        rows.append((title, *accuracy("checks/halves", "halves", "other_birds")))
    return markdown(("corpus", "accuracy", "n"), rows)


def ablation_table() -> str:
    """Accuracy without each part of the system."""
    rows = [
        (title, *accuracy(f"{system}/unseen.recording", "unseen", "recording", system))
        for system, title in ({"default": "the whole system"} | ABLATIONS).items()
    ]
    return markdown(("system", "unseen accuracy", "n"), rows)


write_page(
    "tables.md",
    "# The default system",
    "Written by `recipes/species30/run_field.sh`; `docs/recipes.md` gives the protocols. Figures are percentages, "
    "with 95% intervals from resampling recordings.",
    "## Accuracy",
    main_table(),
    "## Few training recordings",
    curve_table(),
    "## Unknown, at the default threshold",
    unknown_table(),
    calibration_text(),
    "## Events",
    events_table(),
    soundscape_table() if "soundscapes" in sections else "",
    "## Other voices",
    voices_table(),
    *(("## What each part is worth", ablation_table()) if "ablations" in sections else ()),
)
results.write("results.csv")
