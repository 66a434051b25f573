"""Score decode's decisions for whole recordings against a reference."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.labels import BACKGROUND, UNKNOWN, is_missing, label_key, usual_spellings
from birdhmm.core.recording import AudioKey, Recording
from birdhmm.eval.accuracy import Trial, accuracy, calibration_error, confusions, error_reduction, per_species, share_of
from birdhmm.eval.ranking import ranking_scores
from birdhmm.io.annotations import is_annotation_file
from birdhmm.io.inputs.listing import list_inputs
from birdhmm.io.tables.results import Result, read_decisions
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import read_table


@dataclass(frozen=True)
class Comparison:
    """Results joined to their reference, as one trial for each decision."""

    trials: list[Trial]
    no_result: int  # reference recordings without a result
    no_reference: int  # results for no recording of the reference
    results: list[Result | None]  # of each trial
    references: list[list[Recording]]  # of each trial: a row for each species in it


def score_species(
    reference: Path, results: Path, selection: Selection, *, against: Path | None, count_missing: bool
) -> dict[str, Any]:
    """The report that `score --json` prints: accuracy, naming rates, calibration, ranking and confusions.

    `against` is a second table of results, and adds the reduction in errors from it. With `count_missing`, a reference
    recording that has no result counts as an error; without, it is left out.
    """
    references = read_references(reference, selection)
    decisions = read_decisions(results)
    if is_annotation_file(reference) and not any(result.recording.is_stretch for result in decisions):
        raise UsageError(f"{reference}: annotations are references for decode --events, or for decoded selections")
    comparison = compare(references, decisions, count_missing=count_missing)
    trials = comparison.trials
    report: dict[str, Any] = {
        "accuracy": asdict(accuracy(trials)),
        "unknown": sum(result is not None and label_key(result.species) == UNKNOWN for result in comparison.results),
        **_naming(comparison),
        "ranking": _ranking(comparison),
        "references": len(trials) + (0 if count_missing else comparison.no_result),
        "no_result": comparison.no_result,
        "no_reference": comparison.no_reference,
        "species": [asdict(row) for row in per_species(trials)],
        "confusions": [{"truth": truth, "guess": guess, "n": n} for truth, guess, n in confusions(trials)],
    }
    if against:
        others = compare(references, read_decisions(against), count_missing=count_missing).trials
        reduction = error_reduction(trials, others)
        report["error_reduction"] = reduction and asdict(reduction)
    return report


def _naming(comparison: Comparison) -> dict[str, Any]:
    """The shares of trials in which a species was named and the right one was named, and the calibration error."""
    pairs = list(zip(comparison.trials, comparison.results, strict=True))
    named = np.array([result is not None and label_key(result.species) != UNKNOWN for _, result in pairs])
    right = np.array([trial.guess == trial.truth != BACKGROUND for trial, _ in pairs])
    groups = [trial.recording for trial, _ in pairs]
    confidence = np.array([result.confidence if result else None for _, result in pairs], float)
    given = ~np.isnan(confidence)
    return {
        "named": asdict(share_of(named, groups)),
        "named_correctly": asdict(share_of(named & right, groups)),
        "calibration_error": calibration_error(confidence[given], right[given]) if given.any() else None,
    }


def _ranking(comparison: Comparison) -> dict[str, Any] | None:
    """Average precision by recording. Background that only excludes some species is left out for the others."""
    rows = [row for group in comparison.references for row in group if not row.is_background]
    spellings = usual_spellings(row.label for row in rows)
    keys = sorted(spellings)
    truth, scores = np.zeros((len(comparison.trials), len(keys)), bool), np.zeros((len(comparison.trials), len(keys)))
    for number, (group, result) in enumerate(zip(comparison.references, comparison.results, strict=True)):
        present, absent = {label_key(row.label) for row in group}, {*map(label_key, group[0].absent)}
        truth[number] = [key in present for key in keys]
        scores[number] = [
            np.nan if absent and key not in absent | present else result.score(spellings[key]) if result else 0
            for key in keys
        ]
    return ranking_scores([spellings[key] for key in keys], truth, scores, [t.recording for t in comparison.trials])


def read_references(path: Path, selection: Selection) -> list[Recording]:
    """The labelled recordings of a reference. Only the labels matter, so the audio need not exist."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    is_table = path.is_file() and path.suffix.lower() == ".csv" and not is_annotation_file(path)
    if is_table and not selection.label_column and "best_guess" in read_table(path).columns:
        raise UsageError(f"{path}: a table of results; the reference comes first: score REFERENCE RESULTS")
    if is_table:  # an utterance goes with its first recording, so --where must wait until the rows are grouped
        listed = list_inputs([path], replace(selection, conditions=()))
        groups = _by_decision([entry.recording for entry in listed])
        references = [
            row for group in groups if [row for row in group if selection.keeps(row.columns, path)] for row in group
        ]
        selection.require_values()
    else:
        references = [entry.recording for entry in list_inputs([path], selection, labelled=True)]
    if not references:
        raise selection.nothing_chosen()
    for reference in references:
        if is_missing(reference.label):
            raise InputError(
                f"{reference}: no species label; the reference is a manifest with a species in every row, "
                "or a folder of species folders"
            )
    return references


def compare(references: Sequence[Recording], results: Sequence[Result], *, count_missing: bool) -> Comparison:
    """Join results to references: on the id where both have one, and otherwise on the resolved path and the times.

    Raises InputError if no result has a reference, or if two results for one recording disagree.
    """
    groups = _by_decision(references)
    by_id = {row.id: index for index, group in enumerate(groups) for row in group if row.id}
    by_place = defaultdict(list)
    for index, group in enumerate(groups):
        by_place[_place(group[0])].append(index)
    matched: dict[int, Result] = {}
    no_reference = 0
    for result in results:
        near = [by_id[result.recording.id]] if result.recording.id in by_id else by_place[_place(result.recording)]
        if not near:
            no_reference += 1
            continue
        first = matched.setdefault(
            max(near, key=lambda index: _same_band_and_channel(groups[index][0], result)), result
        )
        if label_key(first.best_guess) != label_key(result.best_guess):
            raise InputError(f"{result.where}: a different result for the same recording as in {first.where}")
    if not matched:
        example = f", such as {results[0].recording}" if results else ""
        raise InputError(f"none of the {len(results)} results{example} is for a recording of the reference")

    names = usual_spellings(name for result in results for name in (result.best_guess, result.species))
    names |= usual_spellings(reference.label for reference in references)
    counted = [index for index in range(len(groups)) if index in matched or count_missing]
    trials = [_trial(groups[index], matched.get(index), names) for index in counted]
    joined = [matched.get(index) for index in counted], [groups[index] for index in counted]
    return Comparison(trials, len(groups) - len(matched), no_reference, *joined)


def _by_decision(references: Sequence[Recording]) -> list[list[Recording]]:
    """Group the rows that one decision answers: one for each species. An utterance goes with its first row."""
    groups = defaultdict(list)
    first_audio: dict[str, AudioKey] = {}
    for row in references:
        audio = row.resolved_key
        if not row.id or first_audio.setdefault(row.id, audio) == audio:
            groups[audio].append(row)
    return list(groups.values())


def _place(recording: Recording) -> tuple[str, float, float]:
    """A recording's path and marked times. Rounding to microseconds lets times saved by a spreadsheet match."""
    start_s, end_s = recording.marked_s
    return os.path.realpath(recording.path), round(start_s, 6), round(end_s, 6)


def _same_band_and_channel(reference: Recording, result: Result) -> tuple[bool, bool]:
    """A sort key that tells apart selections with the same times."""
    return (
        reference.selection_box[2:] or (None, None)
    ) == result.band_hz, reference.channel == result.recording.channel


def _trial(group: Sequence[Recording], result: Result | None, names: dict[str, str]) -> Trial:
    """The trial for one decision. Any species that is present is a right guess.

    For background, it is right to name no species, or none of those that it is known not to hold.
    """
    first = group[0]
    guess = names[label_key(result.best_guess)] if result else ""
    if result and first.is_background:
        named = label_key(result.species) or UNKNOWN
        wrong = named in map(label_key, first.absent) if first.absent else named != UNKNOWN
        guess = names[named] if wrong else first.label
    return Trial(guess if any(guess == row.label for row in group) else first.label, guess, first.path)
