"""The score of a transcription as text for a terminal."""

from typing import Any

from birdhmm.cli.text import _SHOWN_CONFUSIONS, _coverage, _percent, _table

_FIGURE = "{value:.1f}% (95% interval {low:.1f} to {high:.1f}"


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
