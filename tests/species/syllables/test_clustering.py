import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from birdhmm.core.config import load_settings
from birdhmm.core.errors import UsageError
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.tracks import Tracks
from birdhmm.hmm.model import Sequences
from birdhmm.species.syllables.clustering import CLUSTERERS, cluster_species
from birdhmm.species.syllables.dtw_clustering import link_clusters
from birdhmm.stages.front_end import load_front_end
from tests.helpers import RATE, scene
from tests.species.syllables.test_dtw import SETTINGS, track

FRONT_END = load_front_end(load_settings())
SWEEPS_HZ = [(3000, 4000), (8000, 6500)]  # two syllable types


def recording_of(types):
    chirps = [(0.1 + 0.4 * n, 0.15 + 0.004 * n, *SWEEPS_HZ[kind], 0.1) for n, kind in enumerate(types)]
    samples = scene(chirps, duration_s=0.5 + 0.4 * len(types))
    return AnalysedRecording(Recording("song.wav"), *FRONT_END.analyse(samples[:, None], RATE))


def clusters_of(items, method, **values):
    settings = FRONT_END.settings.with_values("cluster", method=method, **values)
    return cluster_species("wren", items, settings).cluster.tolist()


@pytest.mark.parametrize("method", CLUSTERERS)
@pytest.mark.parametrize("max_tracks", [1000, 4])
def test_every_method_separates_two_types_across_recordings_and_puts_the_commoner_first(method, max_tracks):
    items = [recording_of(types) for types in ([1, 0, 0, 1], [], [0, 0, 1, 0])]
    assert clusters_of(items, method, max_tracks=max_tracks) == [1, 0, 0, 1, 0, 0, 1, 0]


@pytest.mark.parametrize("method", CLUSTERERS)
@pytest.mark.parametrize("types", [[], [0]])
def test_every_method_copes_with_no_track_or_one(method, types):
    assert clusters_of([recording_of(types)], method) == types


def test_an_unknown_method_is_refused():
    with pytest.raises(UsageError, match=r"cluster\.method should be one of .*dtw.*, not kmeans"):
        clusters_of([recording_of([])], "kmeans")


def by_dtw(features, **values):
    stacked = Sequences.stack(features)
    tracks = Tracks(stacked.offsets[:-1], stacked.offsets, stacked.frames, np.zeros(len(stacked.frames), np.float32))
    items = [AnalysedRecording(Recording("song.wav"), tracks)]
    return cluster_species("wren", items, SETTINGS.with_values("cluster", **values)).cluster


@pytest.mark.parametrize("max_cost", [0.5, 1.2, 10])
def test_where_all_matches_overlap_it_is_scipys_average_linkage(max_cost):
    distances = pdist(np.random.default_rng(0).normal(size=(120, 2)))
    labels = link_clusters(
        squareform(distances), np.zeros((120, 120), int), np.ones((120, 120), int), max_cost=max_cost
    )
    assert adjusted_rand_score(labels, fcluster(linkage(distances, "average"), max_cost, "distance")) == 1


@pytest.mark.parametrize(("second_starts", "clusters"), [(9, 1), (10, 2)])
def test_a_track_with_two_syllables_does_not_chain_their_types(second_starts, clusters):
    cost = np.array([[0, 0.1, 0.2], [0.1, 0, 0.9], [0.2, 0.9, 0]])
    begin, end = np.zeros((3, 3), int), np.full((3, 3), 10)
    begin[0, 2], end[0, 2] = second_starts, 20  # track 0 matches track 1 in its first half, and 2 in its second
    labels = link_clusters(cost, begin, end, max_cost=1)
    assert labels[0] == labels[1]
    assert len(set(labels)) == clusters


@pytest.mark.parametrize("max_tracks", [1000, 20])
@pytest.mark.parametrize("frame_step", [1, 4])
def test_three_types_are_found_and_numbered_by_size_even_from_a_sample(max_tracks, frame_step):
    rng = np.random.default_rng(1)
    shapes = [lambda t: 4000 + 2000 * t, lambda t: 6000 - 2000 * t, lambda t: 7000 + 500 * np.sin(3 * t)]
    types = rng.permutation(np.repeat([0, 1, 2], [30, 20, 10]))
    tracks = [track(shapes[kind](np.linspace(0, 1, rng.integers(50, 60))) + rng.normal(0, 20)) for kind in types]
    np.testing.assert_array_equal(by_dtw(tracks, max_tracks=max_tracks, frame_step=frame_step), types)


def test_an_overlong_track_stays_alone():
    assert by_dtw([track(np.full(length, 4000)) for length in (1900, 2001, 2000)]).tolist() == [0, 1, 0]
