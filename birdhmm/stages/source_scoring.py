"""Score a table of sources over time against a reference. Events are scored by this too."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key, usual_spellings
from birdhmm.eval.sets import SetTrials, segment_roll, set_scores
from birdhmm.io.inputs.listing import list_inputs
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.stretches import SourceTable, read_stretches
from birdhmm.sources.activity import Stretch

Files = Mapping[str, Sequence[Stretch]]


def read_source_reference(path: Path, selection: Selection, *, species: bool = False) -> SourceTable:
    """The true sources of each file, from a table, a folder of labelled folders or a Kaldi data directory.

    With `species`, labels such as `Noise` and `-Wren` have their special meanings.
    """
    if not path.is_dir():
        return read_stretches(path, path.parent, selection, species=species)
    clips = [entry.recording for entry in list_inputs([path], selection, labelled=True, species=species)]
    files: dict[str, list[Stretch]] = {}
    for clip in clips:
        files.setdefault(clip.resolved_key[0], []).append(Stretch(*clip.marked_s, (clip.label,) if clip.label else ()))
    return SourceTable(files, all(clip.end_s is not None for clip in clips))


def score_sources(
    reference: SourceTable, results: SourceTable, *, segment_s: float, count_missing: bool
) -> dict[str, Any]:
    """A report with the `set_scores` of `files`, and of `segments` too if both tables have times.

    It also counts the `references`, those with `no_result`, and results with `no_reference`. With `count_missing`, a
    file that has no result counts as an empty answer. Raises InputError if the tables share no file.
    """
    if not (shared := reference.files.keys() & results.files.keys()):
        raise InputError(f"none of the results, such as {next(iter(results.files))}, is for a file of the reference")
    paths = [path for path in reference.files if path in shared or count_missing]
    spellings = usual_spellings(_names(results.files)) | usual_spellings(_names(reference.files))
    truth, guess = (
        {
            path: [
                replace(part, sources=tuple(spellings[label_key(name)] for name in part.sources))
                for part in table.files.get(path, [])
            ]
            for path in paths
        }
        for table in (reference, results)
    )
    names = sorted({*_names(truth), *_names(guess)})
    by_file = (
        np.array([np.isin(names, _names({path: side[path]})) for path in paths], bool) for side in (truth, guess)
    )
    report: dict[str, Any] = {
        "references": len(reference.files),
        "no_result": len(reference.files) - len(shared),
        "no_reference": len(results.files) - len(shared),
        "files": set_scores(SetTrials(names, next(by_file), next(by_file), paths)),
    }
    if reference.timed and results.timed:
        ends_s = {path: max((part.end_s for part in [*truth[path], *guess[path]]), default=0) for path in paths}
        true_rolls, guessed_rolls = (
            [segment_roll(side[path], names, segment_s=segment_s, end_s=ends_s[path]) for path in paths]
            for side in (truth, guess)
        )
        owners = [path for path, roll in zip(paths, true_rolls, strict=True) for _ in roll]
        trials = SetTrials(names, np.concatenate(true_rolls), np.concatenate(guessed_rolls), owners)
        report |= {"segment_s": segment_s, "segments": set_scores(trials)}
    return report


def _names(files: Files) -> list[str]:
    return [name for stretches in files.values() for part in stretches for name in part.sources]
