"""Clustering a species' tracks into syllable types: the interface of a method, and the table of methods.

To add a method, write a function like `texture.cluster_by_texture` and name it in CLUSTERERS.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.core.config import ClusterSettings, Settings
from birdhmm.core.errors import chosen
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.tracks import Tracks
from birdhmm.species.model import UNCLUSTERED, SpeciesClusters, digest_of, places_of
from birdhmm.species.syllables.dtw_clustering import cluster_by_dtw
from birdhmm.species.syllables.texture import cluster_by_texture


class Clusterer(Protocol):
    """A clustering method, with its own distance between tracks."""

    def __call__(self, items: Sequence[AnalysedRecording], settings: ClusterSettings) -> tuple[IntArray, FloatArray]:
        """Cluster the tracks of one species' recordings. A recording may have no tracks.

        Returns:
            A label and a weight for each track, in the order of the recordings and their tracks. Labels are any
            integers from 0, or UNCLUSTERED. Clusters are ranked by total weight, and the first ones get HMMs.
        """


CLUSTERERS: dict[str, Clusterer] = {"texture": cluster_by_texture, "dtw": cluster_by_dtw}


def clusterer_for(settings: ClusterSettings) -> Clusterer:
    """The method that `cluster.method` names."""
    return chosen(CLUSTERERS, settings.method, "cluster.method")


def cluster_species(species: str, items: Sequence[AnalysedRecording], settings: Settings) -> SpeciesClusters:
    """The syllable type of every track in one species' recordings, numbered from 0 in order of falling weight."""
    cluster = _ranked(*clusterer_for(settings.cluster)(items, settings.cluster))
    recordings, tracks = [item.recording for item in items], Tracks.join([item.tracks for item in items])
    return SpeciesClusters(species, recordings, cluster, places_of(items, settings.detect), digest_of(tracks))


def _ranked(labels: IntArray, weights: FloatArray) -> IntArray:
    """Renumber clusters from 0, in order of falling total weight. Ties keep the order of their labels."""
    ranked, clustered = np.full(len(labels), UNCLUSTERED), labels != UNCLUSTERED
    cluster = np.unique(labels[clustered], return_inverse=True)[1]
    totals = np.bincount(cluster, weights[clustered])
    ranked[clustered] = np.argsort(np.argsort(-totals, kind="stable"))[cluster]
    return ranked
