"""The reports of score and info as text for a terminal."""

from collections.abc import Sequence
from typing import Any

_SHOWN_CONFUSIONS = 10  # --json has them all
_FIGURE = "{value:.1f}% (95% interval {low:.1f} to {high:.1f}"
_CONFIDENCE_STEPS = [tenths / 10 for tenths in range(9, -1, -1)]
_VERDICT_COUNTS = ("species", "yes", "no", "unsure", "sampled")
_PRECISION = ("precision %", "95% interval")
_SET_SCORES = {
    "exact_set": "exact set",
    "count": "right count",
    "composition_errors": "wrong sources at the right count",
    "error_rate": "error rate",
    "f1": "F1",
}


def species_text(report: dict[str, Any], count_missing: bool) -> str:
    """The result of `score_species`: recall and precision by species, confusions, ranking and accuracy."""
    species = [
        (
            row["species"],
            row["n"],
            row["correct"],
            _percent(row["correct"], row["n"]),
            _percent(row["correct"], row["guessed"]),
        )
        for row in report["species"]
    ]
    parts = [_table(("species", "n", "correct", "recall %", "precision %"), species)]
    if mistakes := [(row["truth"], row["guess"] or "(no decision)", row["n"]) for row in report["confusions"]]:
        table = _table(("confusions: truth", "taken for", "n"), mistakes[:_SHOWN_CONFUSIONS], text_columns=2)
        more = len(mistakes) - _SHOWN_CONFUSIONS
        parts.append(table + (f"\n({more} more with --json)" if more > 0 else ""))
    lines = [
        "accuracy {value:.1f}% (95% interval {low:.1f} to {high:.1f}; {correct} of {n})".format(**report["accuracy"])
    ]
    if "error_reduction" in report:
        text = "errors fall by {value:.1f}% against the other results (95% interval {low:.1f} to {high:.1f})"
        lines.append(text.format(**fall) if (fall := report["error_reduction"]) else "the other results have no errors")
    if report["unknown"]:
        shares = "named {named[value]:.1f}%, and named correctly {named_correctly[value]:.1f}%".format(**report)
        lines.append(f"results that say unknown: {report['unknown']}; {shares}")
    if report["calibration_error"]:
        lines.append("expected calibration error {value:.1f}%".format(**report["calibration_error"]))
    return "\n\n".join(
        [*parts, *_ranking(report, "recordings"), "\n".join([*lines, *_coverage(report, count_missing)])]
    )


def sources_text(report: dict[str, Any], count_missing: bool) -> str:
    """The result of `score_sources`: set scores and count confusions, by file and by segment."""
    parts = []
    for key, unit in (("files", "files"), ("segments", f"segments of {report.get('segment_s', 0):g} s")):
        if scores := report.get(key):
            figures = {label: scores[name] for name, label in _SET_SCORES.items()}
            figures |= {f"F1 of {name}": figure for name, figure in scores["class_f1"].items()}
            rows = [
                (name, *("{value:.1f}|{low:.1f} to {high:.1f}|{n}".format(**f) if f else "-||").split("|"))
                for name, f in figures.items()
            ]
            counts = scores["count_confusions"]
            header = ("true count", *(f"said {count}" for count in range(len(counts[0]))))
            parts.append(_table((f"by {unit}", "%", "95% interval", "n"), rows))
            parts.append(_table(header, [(count, *row) for count, row in enumerate(counts) if any(row)]))
    return "\n\n".join([*parts, "\n".join(_coverage(report, count_missing))])


def events_text(report: dict[str, Any], count_missing: bool) -> str:
    """The result of `score_events`: recall, precision and F1 of each species, by file and by segment."""
    parts = []
    for key, unit in (("files", "files"), ("segments", f"segments of {report.get('segment_s', 0):g} s")):
        if scores := report.get(key):
            names = ("recall", "precision", "f1")
            lines = [(species, *(scores[f"class_{name}"][species] for name in names)) for species in scores["class_f1"]]
            rows = [
                (
                    species,
                    *(f["n"] if f else 0 for f in figures[:2]),
                    *(f"{f['value']:.1f}" if f else "-" for f in figures),
                )
                for species, *figures in [*lines, ("all species", *(scores[name] for name in names))]
            ]
            parts.append(_table((f"by {unit}", "true", "said", "recall %", "precision %", "F1 %"), rows))
    parts += _ranking(report, "segments" if report.get("segments") else "files")
    return "\n\n".join([*parts, "\n".join(_coverage(report, count_missing))])


def verdicts_text(report: dict[str, Any]) -> str:
    """The result of `score_verdicts`: precision at each tenth of confidence, and each species' threshold."""
    parts, rows, advice = [], [], []
    for row in report["species"]:
        steps: dict[int, Sequence[object]] = {}  # a step that adds no verdict repeats the one above it
        for step in _CONFIDENCE_STEPS:
            if above := [point for point in row["curve"] if point["threshold"] >= step]:
                steps.setdefault(len(above), (f"{step:.1f}", above[-1]["verdicts"], *_precision(above[-1])))
        if steps:
            parts.append(_table((f"{row['species']}: confidence from", "sampled", *_PRECISION), [*steps.values()]))
        point = row["chosen"]
        chosen = (f"{point['threshold']:.4f}", *_precision(point)) if point else ("-", "-", "-")
        rows.append((*(row[name] for name in _VERDICT_COUNTS), *chosen))
        advice += [f"{row['species']}: {row['advice']}"] * bool(row["advice"])
    parts.append(_table((*_VERDICT_COUNTS, f"threshold for {100 * report['precision']:g}%", *_PRECISION), rows))
    if report["results"]:
        advice.append(f"these thresholds hold only for the model that made {report['results']}")
    if report["other_results"]:
        advice.append(f"verdicts on other results, not counted: {report['other_results']}")
    return "\n\n".join(filter(None, [*parts, "\n".join(advice)]))


def _precision(point: dict[str, float]) -> tuple[str, str]:
    return f"{100 * point['precision']:.1f}", f"{100 * point['low']:.1f} to {100 * point['high']:.1f}"


def info_text(species: Sequence[dict[str, object]] = (), **facts: object) -> str:
    """The result of `stages.summary.summarise`: a line for each fact, and a table of the species."""
    lines = [f"{name}: {value}" for name, value in facts.items()]
    if species:
        lines += [f"species: {sum(bool(row['species']) for row in species)}", ""]
        lines.append(_table(list(species[0]), [list(row.values()) for row in species]))
    return "\n".join(lines)


def _ranking(report: dict[str, Any], unit: str) -> list[str]:
    if not (ranking := report["ranking"]):
        return []
    figures = [*ranking["class_average_precision"].items(), ("mean", ranking["average_precision"])]
    rows = [(name, f"{own['value']:.1f}", "{low:.1f} to {high:.1f}".format(**own)) for name, own in figures]
    return [_table((f"ranking of {unit}", "average precision %", "95% interval"), rows)]


def _coverage(report: dict[str, Any], count_missing: bool) -> list[str]:
    """Lines that say which recordings are on only one side, and how they were counted."""
    lines = ["{no_result} of {references} reference recordings have no result".format(**report)]
    if report["no_result"]:
        lines[0] += ", and count as no answer" if count_missing else ", and are not counted"
    if report.get("unmarked"):
        lines.append(f"recordings with no mark, counted as without the birds (see --only-marked): {report['unmarked']}")
    if report["no_reference"]:
        lines.append(f"results for recordings outside the reference, not counted: {report['no_reference']}")
    return lines


def _percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:.0f}" if whole else "-"


def syllables_text(report: dict[str, Any], count_missing: bool) -> str:
    """The result of `score_syllables`: each type, confusions, the error rate, boundaries and the V-measure."""
    types = [
        (
            row["label"],
            row["n"],
            row["correct"],
            *(_percent(row["correct"], row[whole]) for whole in ("n", "found")),
            row["extra"],
        )
        for row in report["types"]
    ]
    parts = [_table(("label", "n", "correct", "recall %", "precision %", "extra"), types)]
    if mistakes := [(row["truth"], row["guess"] or "(missed)", row["n"]) for row in report["confusions"]]:
        parts.append(_table(("commonest confusions", "taken for", "n"), mistakes[:_SHOWN_CONFUSIONS], text_columns=2))
    lines = [f"syllable error {_FIGURE}; {{errors}} in {{n}})".format(**report["syllable_error"])]
    lines.append("syllables missed: {missed}; found where none is marked: {extra}".format(**report))
    for name in ("onsets", "offsets"):
        median = "" if (ms := report[name]["median_error_ms"]) is None else f"; median error {ms:.1f} ms"
        lines.append(f"{name} within {1000 * report['tolerance_s']:g} ms {_FIGURE.format(**report[name])}){median}")
    lines.append(f"V-measure {_FIGURE.format(**report['v_measure'])})")
    return "\n\n".join([*parts, "\n".join([*lines, *_coverage(report, count_missing)])])


def _table(header: Sequence[str], rows: Sequence[Sequence[object]], *, text_columns: int = 1) -> str:
    """Aligned columns. The first `text_columns` are set to the left, and the others to the right."""
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    )
