"""From the scores in the working directory, write results.csv and tables.md: finch_tables.py SONGS STRAYS PART..."""

import sys
from statistics import mean
from typing import Any

from tables import Results, load, markdown, read_rows, write_page

ABLATIONS = {
    "marked": "the whole system",
    "no-grammar": "without the grammar (`annotator.grammar_weight=0`)",
    "no-reestimation": "without re-estimation (`annotator.iterations=0`)",
    "one-song": "trained on the first song alone",
}
songs, strays, *parts = sys.argv[1:]
birds = read_rows("data/birds.csv")
results = Results()


def scores_of(system: str) -> list[dict[str, Any]]:
    """Each bird's report from score."""
    return [load(f"scores/{system}/{number}.json") for number in range(1, len(birds) + 1)]


def cells(system: str, bird: dict[str, str], scores: dict[str, Any], *metrics: str) -> list[str]:
    """Record these figures, and return their cells."""
    return [results.add(system, "new-songs", bird["bird"], metric, scores[metric]) for metric in metrics]


def mean_of(system: str, metric: str) -> str:
    """A figure's mean over the birds."""
    return f"{mean(scores[metric]['value'] for scores in scores_of(system)):.1f}"


def marked_table() -> str:
    """Errors and boundaries of the annotators that were trained on marks."""
    metrics = "syllable_error", "onsets", "offsets"
    rows = [
        (
            bird["bird"],
            *cells("marked", bird, own, *metrics),
            bird["songs"],
            own["onsets"]["n"],
            own["missed"],
            own["extra"],
        )
        for bird, own in zip(birds, scores_of("marked"), strict=True)
    ]
    header = (
        "bird",
        "syllable error",
        "onsets within 10 ms",
        "offsets within 10 ms",
        "songs",
        "syllables",
        "missed",
        "extra",
    )
    return markdown(header, [*rows, ("mean", *(mean_of("marked", metric) for metric in metrics), *[""] * 4)])


def pooled_text() -> str:
    """The errors of all birds together."""
    errors, count = (sum(own["syllable_error"][name] for own in scores_of("marked")) for name in ("errors", "n"))
    return f"In all, that is {errors} errors in {count} syllables, or {100 * errors / count:.1f}%."


def unmarked_table() -> str:
    """How the types that were learnt without marks agree with the marked ones."""
    rows = []
    for bird, own in zip(birds, scores_of("unmarked"), strict=True):
        types = (sum(bool(row[side]) for row in own["types"]) for side in ("n", "found"))
        rows.append(
            (bird["bird"], *cells("unmarked", bird, own, "v_measure", "onsets"), *types, own["missed"], own["extra"])
        )
    header = "bird", "V-measure", "onsets within 10 ms", "marked types", "found types", "missed", "extra"
    return markdown(
        header, [*rows, ("mean", mean_of("unmarked", "v_measure"), mean_of("unmarked", "onsets"), *[""] * 4)]
    )


def ablation_table() -> str:
    """The syllable error without each part."""
    rows = []
    for system, title in ABLATIONS.items():
        errors = (cells(system, *own, "syllable_error")[0] for own in zip(birds, scores_of(system), strict=True))
        rows.append((title, *errors, mean_of(system, "syllable_error"), mean_of(system, "onsets")))
    return markdown(("syllable error", *(bird["bird"] for bird in birds), "mean", "mean of onsets within 10 ms"), rows)


def other_sounds_table() -> str:
    """Syllables that were found in sounds that are no birds."""
    rows = []
    for number, bird in enumerate(birds, 1):
        table = read_rows(f"results/not-birds/{number}.csv")
        wrong = [row["path"] for row in table if row["label"]]
        rows.append((bird["bird"], len({row["path"] for row in table}), len(set(wrong)), len(wrong)))
    return markdown(("annotator", "clips that are no birds", "clips with any syllable", "syllables"), rows)


def speed_table() -> str:
    """Processor time and memory against the length of the file."""
    rows = []
    for row in read_rows("speed.csv"):
        audio_s, spent_s, megabytes = map(float, row.values())
        rows.append((f"{audio_s / 60:g}", f"{spent_s:.1f}", f"{audio_s / spent_s:.0f}", f"{megabytes:.0f}"))
    return markdown(("minutes of song in one FLAC file", "processor seconds", "times real time", "peak MB"), rows)


write_page(
    "tables.md",
    "# Transcription" + " of synthetic song" * ("synthetic" in parts),
    f"Written by `recipes/finches/run.sh`; `docs/recipes.md` gives the protocol. Each annotator is trained on a bird's "
    f"first {songs} songs, and scored on its others. The labels `{strays}` are left out of the scores. Rates are "
    "percentages, with 95% intervals from resampling songs.",
    "## From marked songs",
    marked_table(),
    pooled_text(),
    "## With no labels",
    unmarked_table(),
    *(("## What each part is worth", ablation_table()) if "one-song" in parts else ()),
    *(("## Other sounds", other_sounds_table()) if "not-birds" in parts else ()),
    *(("## Speed of `annotate`, with start-up", speed_table()) if "speed" in parts else ()),
)
results.write("results.csv")
