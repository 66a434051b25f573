"""Deal recordings into cross-validation folds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from birdhmm.core.labels import label_key
from birdhmm.core.recording import Recording


def with_folds(recordings: Sequence[Recording], folds: int) -> list[Recording]:
    """Deal each species' files into folds, unless the recordings have folds already.

    A file stays in one fold, and so do a recordist's recordings of a species. The largest groups are dealt first,
    each to the fold that has the fewest files of its species.
    """
    if any("fold" in recording.columns for recording in recordings):
        return list(recordings)
    dealt: Counter[tuple[str, int]] = Counter()
    fold: dict[str, str] = {}
    for group in sorted(_inseparable(recordings), key=lambda group: (-len(group), min(group))):
        _, number = min((sum(dealt[label, k] for _, label in group), k) for k in range(1, folds + 1))
        dealt.update((label, number) for _, label in group)
        fold |= {path: str(number) for path, _ in group}
    return [replace(recording, columns={**recording.columns, "fold": fold[recording.path]}) for recording in recordings]


def in_one_fold(recordings: Sequence[Recording]) -> list[str]:
    """The species that have no second fold."""
    folds = {(item.label, item.columns.get("fold")) for item in recordings if item.label and not item.is_background}
    return sorted(label for label, count in Counter(label for label, _ in folds).items() if count == 1)


def _inseparable(recordings: Sequence[Recording]) -> Iterator[set[tuple[str, str]]]:
    """Groups of (path, label) that a shared file, or a shared recordist of one species, links together."""
    ties: defaultdict[tuple[str, str], set[tuple[str, ...]]] = defaultdict(set)
    members: defaultdict[tuple[str, ...], set[tuple[str, str]]] = defaultdict(set)
    for recording in recordings:
        item, recordist = (recording.path, recording.label), label_key(recording.columns.get("recordist", ""))
        for tie in [(recording.path,), *([(recording.label, recordist)] if recordist else [])]:
            ties[item].add(tie)
            members[tie].add(item)
    while ties:
        group, waiting = set(), [next(reversed(ties))]
        while waiting:
            group.add(item := waiting.pop())
            waiting += [other for tie in ties.pop(item, ()) for other in members.pop(tie, ())]
        yield group
