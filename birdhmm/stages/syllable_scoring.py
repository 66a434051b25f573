"""Score a transcription against marked syllables."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from birdhmm.annotation.syllables import Syllable, label_order, songs_of
from birdhmm.core.arrays import FloatArray
from birdhmm.core.errors import InputError
from birdhmm.eval.accuracy import Trial, confusions, share_of
from birdhmm.eval.bootstrap import TAIL, percentage
from birdhmm.eval.transcription import UNPAIRED, edit_distance, pair_by_time, v_measure
from birdhmm.io.inputs.transcripts import Transcript, read_transcripts
from birdhmm.io.tables.selection import Selection

TOLERANCE_S = 0.01  # within which a boundary is right
_ROUNDING_S = 1e-9


@dataclass(frozen=True)
class Compared:
    """One recording's marked syllables, and those that were found."""

    path: str
    marked: Sequence[Syllable]
    found: Sequence[Syllable]

    @cached_property
    def pairs(self) -> list[tuple[Syllable, Syllable | None]]:
        """Each marked syllable, with the found one that stands for it in time."""
        partners = pair_by_time(_times_s(self.marked), _times_s(self.found)).tolist()
        return [(own, None if k == UNPAIRED else self.found[k]) for own, k in zip(self.marked, partners, strict=True)]


def compare_transcripts(
    reference: Path, results: Path, selection: Selection, *, count_missing: bool = False, only_marked: bool = False
) -> tuple[list[Compared], dict[str, int]]:
    """The recordings that are on both sides, and counts of those that are not.

    --where on the label leaves those syllables out of both. With `only_marked`, so is all that was found outside the
    marked songs. With `count_missing`, a recording that has no result counts as one in which nothing was found.
    """
    found = defaultdict(list)
    for own in read_transcripts([results], Selection(selection.only(lambda own: own.column == "label").conditions))[0]:
        found[os.path.realpath(own.recording.path)].append(own)
    references = read_transcripts([reference], selection, elsewhere=found)[0]
    if not any(own.syllables for own in references):
        raise InputError(f"{reference}: no syllable is marked; the reference needs path, start_s, end_s and label")
    compared, no_result, used = [], 0, set()
    for own in references:
        if near := found.get(path := os.path.realpath(own.recording.path)):
            used.add(path)
            syllables = max(near, key=lambda other: other.recording.channel == own.recording.channel).syllables
            compared.append(Compared(path, own.syllables, _in_songs(syllables, own) if only_marked else syllables))
        else:
            no_result += 1
            compared += [Compared(path, own.syllables, [])] * count_missing
    if not (used and any(own.marked for own in compared)):
        raise InputError(f"{results}: none of its {len(found)} recordings has syllables marked in {reference}")
    return compared, {"references": len(references), "no_result": no_result, "no_reference": len(found) - len(used)}


def trials_of(compared: Sequence[Compared]) -> list[Trial]:
    """A trial for each marked syllable. The guess is empty for one that was missed."""
    return [Trial(own.label, other.label if other else "", each.path) for each in compared for own, other in each.pairs]


def score_syllables(compared: Sequence[Compared]) -> dict[str, Any]:
    """The report that `score --json` prints. Figures are percentages, with intervals from resampling recordings."""
    trials, pairs = trials_of(compared), [pair for own in compared for pair in own.pairs]
    errors = [edit_distance([s.label for s in own.marked], [s.label for s in own.found]) for own in compared]
    rate = percentage(errors, [len(own.marked) for own in compared], [own.path for own in compared])
    if not sum(errors):  # every resample would agree and claim certainty, so take the exact bound for so many
        rate = 0.0, 0.0, 100 * (1 - TAIL ** (1 / len(trials)))
    paired = np.array([other is not None for _, other in pairs])
    offsets_s = np.abs(_times_s([other or own for own, other in pairs]) - _times_s([own for own, _ in pairs]))
    groups = [trial.recording for trial in trials]
    marked, right = Counter(t.truth for t in trials), Counter(t.truth for t in trials if t.guess == t.truth)
    said = Counter(syllable.label for own in compared for syllable in own.found)
    extra = said - Counter(trial.guess for trial in trials)
    return {
        "syllable_error": dict(zip(("value", "low", "high"), rate, strict=True), errors=sum(errors), n=len(trials)),
        "missed": int((~paired).sum()),
        "extra": extra.total(),
        "tolerance_s": TOLERANCE_S,
        **{
            name: asdict(share_of(paired & (own_s <= TOLERANCE_S + _ROUNDING_S), groups))
            | {"median_error_ms": 1000 * float(np.median(own_s[paired])) if paired.any() else None}
            for name, own_s in zip(("onsets", "offsets"), offsets_s.T, strict=True)
        },
        "v_measure": v_measure(trials),
        "types": [
            {"label": label, "n": marked[label], "correct": right[label], "found": said[label], "extra": extra[label]}
            for label in sorted(marked | said, key=label_order)
        ],
        "confusions": [{"truth": truth, "guess": guess, "n": n} for truth, guess, n in confusions(trials)],
    }


def _times_s(syllables: Sequence[Syllable]) -> FloatArray:
    return np.array([(syllable.start_s, syllable.end_s) for syllable in syllables]).reshape(-1, 2)


def _in_songs(found: Sequence[Syllable], reference: Transcript) -> list[Syllable]:
    """Those whose middle lies in one of the reference's songs."""
    edges_s = [time_s for song in songs_of(reference.syllables) for time_s in (song[0].start_s, song[-1].end_s)]
    places = np.searchsorted(edges_s, _times_s(found).mean(axis=1))
    return [syllable for syllable, place in zip(found, places, strict=True) if place % 2]
