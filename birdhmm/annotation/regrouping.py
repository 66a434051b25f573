"""Split and merge groups of sounds until each is one mode, apart from the others.

Two groups are apart if their means are many deviations from each other along the line between them. The halves of
one normal cloud are 2.7 deviations apart, whatever the bird or the recording.
"""

from itertools import combinations

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray

NO_GROUP = -1
_MIN_SOUNDS = 4  # a smaller group is no type
_STEPS = 6  # in time, of a sound's pattern
_COMPRESSION = 0.3  # the power of the band powers
_DURATION_WEIGHT = 0.25  # of the log duration, beside a pattern of unit length
_APART = 3.0  # deviations
_LEAST_SD = 0.08  # is added to them, so that two very exact variants of a syllable are still one type
_MOST_SD = 0.12  # a wider group counts as this wide, or it would swallow one type after another
_CONTEXT_WEIGHT = 0.7  # groups with just the same neighbours in song must be this much further apart
_SPLIT_DIRECTIONS, _SPLIT_PASSES = 3, 5
_ROUNDS = 3  # of splitting, merging, and moving each sound to the nearest group
_STRAY = 3.0  # a sound this many times further from its group than is usual there is in none


def pattern_of(ratios: FloatArray) -> FloatArray:
    """A sound's compressed spectrogram in a fixed number of steps and at unit length, and then its log duration."""
    loudness = (ratios + 1) ** _COMPRESSION - 1
    steps = np.repeat(loudness, _STEPS, axis=0).reshape(_STEPS, len(ratios), -1).mean(axis=1).ravel()
    return np.append(steps / (np.linalg.norm(steps) + 1e-9), _DURATION_WEIGHT * np.log(len(ratios)))


def regroup(patterns: FloatArray, groups: IntArray, joined: BoolArray) -> IntArray:
    """Better groups for the rows of `patterns`, numbered from 0 by falling size. Some may get NO_GROUP.

    The rows are in order of time, and `joined` says of each whether it is in the same song as the one before.
    """
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    for _ in range(_ROUNDS):
        parts = [part for own in members if len(own) >= _MIN_SOUNDS for part in _split(patterns, own)]
        if not (members := _merged(patterns, parts, joined)):
            break
        centres = np.array([patterns[own].mean(axis=0) for own in members])
        distances = np.array([np.linalg.norm(patterns - centre, axis=1) for centre in centres])
        nearest = distances.argmin(axis=0)
        usual = np.array([np.median(row[own]) for row, own in zip(distances, members, strict=True)])
        nearest[distances.min(axis=0) > _STRAY * np.maximum(usual, np.median(usual))[nearest]] = NO_GROUP
        members = [np.flatnonzero(nearest == group) for group in range(len(members))]
    result = np.full(len(patterns), NO_GROUP)
    for number, own in enumerate(sorted((own for own in members if len(own) >= _MIN_SOUNDS), key=len, reverse=True)):
        result[own] = number
    return result


def _separation(first: FloatArray, second: FloatArray) -> float:
    """The distance between two groups' means, in deviations along the line between them.

    Each row is placed on the line that the other rows give, or small groups would always seem apart.
    """
    line, places = first.mean(axis=0) - second.mean(axis=0), []
    middle = (first.mean(axis=0) + second.mean(axis=0)) / 2
    for own, sign in ((first, 1), (second, -1)):
        lines = line - sign * (own - own.mean(axis=0)) / (len(own) - 1)
        places.append(((own - middle) * lines).sum(axis=1) / (np.linalg.norm(lines, axis=1) + 1e-12))
    variance = np.mean([min(own.var(), _MOST_SD**2) for own in places])
    return float((places[0].mean() - places[1].mean()) / np.sqrt(variance + _LEAST_SD**2))


def _split(patterns: FloatArray, own: IntArray) -> list[IntArray]:
    """A group cut into parts that are apart, by 2-means from each of its main directions."""
    if len(own) < 2 * _MIN_SOUNDS:
        return [own]
    rows = patterns[own] - patterns[own].mean(axis=0)
    best, parts = _APART, [own]
    for direction in np.linalg.svd(rows, full_matrices=False)[2][:_SPLIT_DIRECTIONS]:
        side = rows @ direction > 0
        for _ in range(_SPLIT_PASSES):
            if side.any() and not side.all():
                one, other = rows[side].mean(axis=0), rows[~side].mean(axis=0)
                side = (rows - (one + other) / 2) @ (one - other) > 0
        if min(side.sum(), (~side).sum()) >= _MIN_SOUNDS and (apart := _separation(rows[side], rows[~side])) > best:
            best, parts = apart, [own[side], own[~side]]
    return parts if len(parts) == 1 else [piece for part in parts for piece in _split(patterns, part)]


def _merged(patterns: FloatArray, members: list[IntArray], joined: BoolArray) -> list[IntArray]:
    """Join the two groups that are least apart, until all are apart. Those that are sung alike must be further."""
    apart = np.full((len(members), len(members)), np.inf)
    for a, b in combinations(range(len(members)), 2):
        apart[a, b] = _separation(patterns[members[a]], patterns[members[b]])
    while len(members) > 1:
        margins = apart / (1 + _CONTEXT_WEIGHT * _shared_context(members, joined))
        a, b = divmod(int(margins.argmin()), len(members))
        if margins[a, b] >= _APART:
            break
        members[a] = np.concatenate([members[a], members.pop(b)])
        apart = np.delete(np.delete(apart, b, axis=0), b, axis=1)
        for other in set(range(len(members))) - {a}:
            apart[min(a, other), max(a, other)] = _separation(patterns[members[a]], patterns[members[other]])
    return members


def _shared_context(members: list[IntArray], joined: BoolArray) -> FloatArray:
    """For each two groups, from 0 to 1, how far the same groups come before them and after them."""
    group = np.full(len(joined), len(members))
    for number, own in enumerate(members):
        group[own] = number
    counts = np.zeros((len(members) + 1, len(members) + 1))
    np.add.at(counts, (group[:-1][joined[1:]], group[1:][joined[1:]]), 1)
    roots = (np.sqrt(own / np.maximum(1, own.sum(axis=1, keepdims=True)))[:-1] for own in (counts, counts.T))
    return np.mean([root @ root.T for root in roots], axis=0)
