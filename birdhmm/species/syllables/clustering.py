"""Discover the syllable types of one species, by either method."""

from collections.abc import Sequence

import numpy as np

from birdhmm.core.arrays import IntArray, offsets_of
from birdhmm.core.config import Settings
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.notes import prominence
from birdhmm.frontend.tracks import Tracks
from birdhmm.species.model import UNCLUSTERED, SpeciesClusters, digest_of, places_of
from birdhmm.species.syllables.discovery import by_size, discover_syllables
from birdhmm.species.syllables.texture import group_textures, leading, textures


def cluster_species(species: str, items: Sequence[AnalysedRecording], settings: Settings) -> SpeciesClusters:
    tracks = Tracks.join([item.tracks for item in items])
    if settings.cluster.method == "dtw":
        cluster = discover_syllables(tracks.sequences, settings.cluster)
    else:
        cluster = _by_texture(items, settings)
    recordings = [item.recording for item in items]
    return SpeciesClusters(species, recordings, cluster, places_of(items, settings.detect), digest_of(tracks))


def _by_texture(items: Sequence[AnalysedRecording], settings: Settings) -> IntArray:
    """Loud tracks count for more in the order of clusters, so that the bird comes before its background."""
    offsets = offsets_of([len(item.tracks) for item in items])
    chosen, rows, weights = [], [], []
    for item, offset in zip(items, offsets, strict=False):
        own = leading(item.tracks)
        own = own[item.tracks.lengths[own] <= settings.cluster.max_track_frames]
        chosen.append(offset + own)
        weights.append(prominence(item.tracks.peak_db()[own]) ** 2)
        rows.append(textures(item.tracks.take(own), item.bands))
    cluster = np.full(offsets[-1], UNCLUSTERED)
    cluster[np.concatenate(chosen)] = by_size(
        group_textures(np.concatenate(rows), settings.cluster), np.concatenate(weights)
    )
    return cluster
