"""Precision against confidence, and thresholds, from the randomly sampled verdicts on one table of results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key, usual_spellings
from birdhmm.eval.precision import BAND_EDGES, Curve, choose_threshold, precision_curve
from birdhmm.io.tables.text import write_table
from birdhmm.io.tables.verdicts import NO, UNSURE, YES, Verdict, read_verdicts, results_id

_POINT = ("threshold", "precision", "low", "high", "recall", "verdicts")


def score_verdicts(path: Path, results: Path | None, *, precision: float) -> dict[str, Any]:
    """The report that `score --json` prints for verdicts.

    Confidences of different models cannot be compared, so only the verdicts on one table count: `results`, or else
    the table that the last sampled verdict is on.
    """
    if not (verdicts := read_verdicts(path)):
        raise InputError(f"{path}: no verdicts yet")
    chosen = results_id(results) if results else ([v for v in verdicts if v.sample_weight] or verdicts)[-1].results_id
    if not (own := [verdict for verdict in verdicts if verdict.results_id == chosen]):
        raise InputError(
            f"{path}: none of these verdicts was given on {results} as it is now; to score them, leave it out"
        )
    return {
        "results": own[-1].results,
        "other_results": len(verdicts) - len(own),
        **precision_report(own, precision=precision),
    }


def precision_report(verdicts: Sequence[Verdict], *, precision: float, species: Iterable[str] = ()) -> dict[str, Any]:
    """The counts, curve and threshold of each species with a verdict, and of `species`. All verdicts are on one table.

    An unsure verdict counts as a false detection, which errs on the safe side.
    """
    groups: defaultdict[str, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        if label_key(verdict.candidate_species or verdict.species) == label_key(verdict.species):
            groups[label_key(verdict.species)].append(verdict)
    names = usual_spellings([*species, *(group[0].species for group in groups.values())])
    return {"precision": precision, "species": [_species(names[key], groups[key], precision) for key in sorted(names)]}


def write_thresholds(path: Path, report: dict[str, Any]) -> None:
    """Write the table that `decode --thresholds` reads. A species without a threshold has empty cells."""
    rows = (
        (
            row["species"],
            *(f"{row['chosen'][name]:.4f}" if row["chosen"] else "" for name in _POINT[:4]),
            *(row["sampled"], report["results"]),
        )
        for row in report["species"]
    )
    write_table(path, ("species", *_POINT[:4], "sampled", "results"), rows)


def _species(name: str, verdicts: Sequence[Verdict], precision: float) -> dict[str, Any]:
    sample = [verdict for verdict in verdicts if verdict.sample_weight and verdict.confidence is not None]
    weights = np.array([verdict.sample_weight for verdict in sample])
    arrays = np.array([v.confidence for v in sample], float), np.array([v.verdict == YES for v in sample]), weights
    choice, points = choose_threshold(*arrays, precision=precision), _points(precision_curve(*arrays))
    row = {
        "species": name,
        **{answer: sum(verdict.verdict == answer for verdict in verdicts) for answer in (YES, NO, UNSURE)},
        "sampled": len(sample),
        "chosen": next((point for point in points if point["threshold"] == choice.threshold), None),
        "more": choice.more,
        "curve": points,
    }
    if choice.threshold is not None:
        return {**row, "advice": ""}
    if not choice.more:
        return {**row, "advice": f"no threshold reaches {100 * precision:g}% so far; retrain, or ask for less"}
    advice = f"needs {'about' if sample else 'at least'} {choice.more} more from the random sample"
    # Once every band has a verdict, the weights add up to the number of candidates.
    if (len(sample) >= len(BAND_EDGES) - 1 or set(weights) == {1}) and (
        left := round(weights.sum()) - len(sample)
    ) < choice.more:
        advice += f", which has {left or 'none'} left; decode more audio"
    return {**row, "advice": advice}


def _points(curve: Curve) -> list[dict[str, float]]:
    columns = [getattr(curve, name).tolist() for name in _POINT]
    return [dict(zip(_POINT, values, strict=True)) for values in zip(*columns, strict=True)]
