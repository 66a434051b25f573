import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from birdhmm.hmm.model import Sequences
from birdhmm.species.syllables.discovery import discover_syllables
from birdhmm.species.syllables.linkage import link_clusters
from tests.species.syllables.test_dtw import SETTINGS, track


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
def test_three_types_are_found_and_numbered_by_size_even_from_a_sample(max_tracks):
    rng = np.random.default_rng(1)
    shapes = [lambda t: 4000 + 2000 * t, lambda t: 6000 - 2000 * t, lambda t: 7000 + 500 * np.sin(3 * t)]
    types = rng.permutation(np.repeat([0, 1, 2], [30, 20, 10]))
    tracks = [track(shapes[kind](np.linspace(0, 1, rng.integers(50, 60))) + rng.normal(0, 20)) for kind in types]
    settings = SETTINGS.cluster.model_copy(update={"max_tracks": max_tracks})
    np.testing.assert_array_equal(discover_syllables(Sequences.stack(tracks), settings), types)


def test_an_overlong_track_stays_alone():
    tracks = Sequences.stack([track(np.full(length, 4000)) for length in (1900, 2001, 2000)])
    assert discover_syllables(tracks, SETTINGS.cluster).tolist() == [0, 1, 0]
