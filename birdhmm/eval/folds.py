"""Deal recordings into cross-validation folds."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

from birdhmm.core.labels import label_key
from birdhmm.core.recording import Recording

Ties = Callable[[Recording], Iterable[Hashable]]  # recordings that have any of these values in common share a fold


def by_recordist(recording: Recording) -> Iterable[Hashable]:
    """Keeps together a file, and a recordist's recordings of one species."""
    recordist = label_key(recording.columns.get("recordist", ""))
    return [recording.path, *([(recording.label, recordist)] if recordist else [])]


def by_file(recording: Recording) -> Iterable[Hashable]:
    """Keeps together the stretches of a file."""
    return [recording.path]


def by_stretch(recording: Recording) -> Iterable[Hashable]:
    """Keeps together only the same audio."""
    return [recording.key]


def deal_folds(recordings: Sequence[Recording], folds: int, ties: Ties = by_recordist) -> list[int]:
    """Each recording's fold, from 0. It does not depend on their order.

    The largest tied groups are dealt first, each to the fold that has the fewest files of its species.
    """
    dealt: Counter[tuple[str, int]] = Counter()
    found, groups = [0] * len(recordings), _tied_groups(recordings, ties)
    files = [{(recordings[k].path, recordings[k].label) for k in group} for group in groups]
    firsts = [min(recordings[k].key for k in group) for group in groups]
    for g in sorted(range(len(groups)), key=lambda g: (-len(files[g]), firsts[g])):
        _, fold = min((sum(dealt[label, k] for _, label in files[g]), k) for k in range(folds))
        dealt.update((label, fold) for _, label in files[g])
        for k in groups[g]:
            found[k] = fold
    return found


def with_folds(recordings: Sequence[Recording], folds: int) -> list[Recording]:
    """The recordings with a `fold` column, numbered from 1, unless they have one already."""
    if any("fold" in recording.columns for recording in recordings):
        return list(recordings)
    dealt = zip(recordings, deal_folds(recordings, folds), strict=True)
    return [replace(recording, columns={**recording.columns, "fold": str(fold + 1)}) for recording, fold in dealt]


def in_one_fold(recordings: Sequence[Recording]) -> list[str]:
    """The species that have no second fold."""
    folds = {(item.label, item.columns.get("fold")) for item in recordings if item.label and not item.is_background}
    return sorted(label for label, count in Counter(label for label, _ in folds).items() if count == 1)


def _tied_groups(recordings: Sequence[Recording], ties: Ties) -> list[list[int]]:
    """The indices of the recordings that are tied together, directly or through others."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and decoding never needs it

    groups, firsts = DisjointSet(range(len(recordings))), dict[Hashable, int]()
    for index, recording in enumerate(recordings):
        for tie in ties(recording):
            groups.merge(index, firsts.setdefault(tie, index))
    return [list(group) for group in groups.subsets()]
