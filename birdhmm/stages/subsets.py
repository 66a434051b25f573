"""Choose the stretches of tracked recordings that an experiment trains or tests on."""

from collections.abc import Iterable
from dataclasses import dataclass

from birdhmm.core.config import DetectSettings
from birdhmm.core.errors import InputError
from birdhmm.core.recording import Recording, by_species
from birdhmm.eval.splits import first_share, pauses, time_parts, utterances
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.selections import cut


@dataclass(frozen=True)
class SubsetPlan:
    """Steps, taken in this order; None leaves one out."""

    per_species: int | None = None
    parts: tuple[tuple[int, ...], int] | None = None  # which, of how many
    share: float | None = None
    utterance_s: float | None = None
    pauses_db: float | None = None  # in place of utterances


def make_subset(tracked: Iterable[AnalysedRecording], plan: SubsetPlan, settings: DetectSettings) -> list[Recording]:
    chosen = []
    for species, items in by_species(tracked).items():
        items = items[: plan.per_species]
        if plan.parts:
            items = [cut(item, part, settings) for item in items for part in time_parts(item.recording, *plan.parts)]
        if plan.share:
            items = [cut(item, part, settings) for item in items for part in first_share(item, plan.share, settings)]
        if plan.pauses_db:
            chosen += [piece for item in items for piece in pauses(item, plan.pauses_db, settings)]
        elif plan.utterance_s:
            parts = f"part{'+'.join(map(str, plan.parts[0]))}-" if plan.parts else ""
            chosen += utterances(items, plan.utterance_s, settings, prefix=f"{species}-{parts}{plan.utterance_s:g}s-")
        else:
            chosen += [item.recording for item in items]
    if not chosen:
        raise InputError("the subset is empty: no recording has such stretches")
    return chosen
