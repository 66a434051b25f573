"""Group sounds into types by average linkage, with no count given, and rank the types."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.core.config import DiscoverSettings
from birdhmm.core.parallel import run_all
from birdhmm.species.discovery.segmentation import Sound
from birdhmm.species.discovery.similarity import SoundSet

NO_TYPE = -1
_EXEMPLARS = 3  # of each type, with which the sounds that have no type are compared
_HUB_NEIGHBOURS = 20
_SCALE_NEIGHBOURS, _AFFINITY_POWER = 2, 12  # a similarity of 0.94 of a sound's best ones has half their affinity
_JOINING_SHARE = 0.85  # of the similarity within a type, for another sound to join it
_BATCH = 256  # sounds that are compared with the exemplars at once


@dataclass(frozen=True)
class Types:
    """Each sound's type. Both arrays have shape (sounds,)."""

    number: IntArray  # from 0 in order of rank, or NO_TYPE
    similarity: FloatArray  # its mean correlation with the sounds that it was grouped with, or 0


def group_sounds(
    sounds: Sequence[Sound], clarity: FloatArray, settings: DiscoverSettings, *, jobs: int | None = 1
) -> Types:
    """Cluster a sample of the sounds, give the others the type whose exemplars they match, and repeat with those left.

    The sample favours clear sounds. Types rank by their members' summed similarity over `min_similarity`, so
    that many close repeats come first. `sounds` may be read from disk as needed; `clarity` has one value for each.
    """
    number, similarity = np.full(len(sounds), NO_TYPE), np.zeros(len(sounds))
    # Weighted sampling without replacement (Efraimidis and Spirakis, 2006).
    left = np.argsort(np.random.default_rng(0).exponential(size=len(sounds)) / clarity, kind="stable")
    for _ in range(settings.rounds):
        sample, left = np.sort(left[: settings.sample]), left[settings.sample :]
        if len(sample) < 2:
            break
        chosen = SoundSet([sounds[k] for k in sample])
        matrix = chosen.similarities(chosen)
        exemplars, least, first = list[IntArray](), [], number.max() + 1
        for members in clusters_of(matrix, settings):
            means = matrix[np.ix_(members, members)].sum(axis=1, where=~np.eye(len(members), dtype=bool))
            means /= len(members) - 1
            number[sample[members]], similarity[sample[members]] = first + len(exemplars), means
            exemplars.append(sample[members[np.resize(np.argsort(-means, kind="stable")[:_EXEMPLARS], _EXEMPLARS)]])
            least.append(max(settings.min_similarity, _JOINING_SHARE * means.mean()))
        if exemplars and len(others := np.append(left, sample[number[sample] == NO_TYPE])):
            batches = np.array_split(others, -(-len(others) // _BATCH))
            work = partial(
                _nearest, sounds, SoundSet([sounds[k] for k in np.ravel(exemplars).tolist()]), np.array(least)
            )
            for batch, (best, value) in zip(batches, run_all(work, batches, jobs=jobs, title="types"), strict=True):
                number[batch[value > 0]], similarity[batch] = first + best[value > 0], value
            left = left[number[left] == NO_TYPE]
    typed = number != NO_TYPE
    merit = np.bincount(number[typed], np.maximum(0, similarity[typed] - settings.min_similarity))
    number[typed] = np.argsort(np.argsort(-merit, kind="stable"))[number[typed]]
    return Types(number, similarity)


def clusters_of(matrix: FloatArray, settings: DiscoverSettings) -> list[IntArray]:
    """The members of each cluster of two or more, from the symmetric similarities of all pairs of sounds.

    A faint song correlates less with everything, and a plain one more. So each similarity loses the two sounds' mean
    over their neighbours (Conneau and others, 2018), and is divided by the geometric mean of their best ones
    (Zelnik-Manor and Perona, 2004). Two sounds are then close if they have the same near neighbours: the distance is
    the cosine distance between their rows.
    """

    def nearest(values: FloatArray, count: int) -> FloatArray:
        return np.sort(values[~np.eye(len(values), dtype=bool)].reshape(len(values), -1))[:, -count:].mean(axis=1)

    if len(kept := np.flatnonzero(nearest(matrix, 1) >= settings.min_similarity)) < 2:
        return []
    matrix = matrix[np.ix_(kept, kept)]
    usual = nearest(matrix, _HUB_NEIGHBOURS)
    centred = np.where(matrix > 0, np.maximum(1e-6, matrix - (usual[:, None] + usual) / 2 + usual.mean()), 0)
    scale = nearest(centred, _SCALE_NEIGHBOURS)
    affinity = np.minimum(1, centred / np.sqrt(np.outer(scale, scale))) ** _AFFINITY_POWER
    np.fill_diagonal(affinity, 1)
    tree = linkage(affinity, "average", "cosine")
    labels = fcluster(tree, 1 - settings.type_similarity, "distance")
    return [kept[labels == label] for label in np.flatnonzero(np.bincount(labels) > 1)]


def _nearest(
    sounds: Sequence[Sound], exemplars: SoundSet, least: FloatArray, batch: IntArray
) -> tuple[IntArray, FloatArray]:
    """Each sound's best type among those whose `least` similarity it reaches, and that similarity, or 0 if none."""
    means = (
        SoundSet([sounds[k] for k in batch]).similarities(exemplars).reshape(len(batch), -1, _EXEMPLARS).mean(axis=2)
    )
    means *= means >= least
    return means.argmax(axis=1), means.max(axis=1)
