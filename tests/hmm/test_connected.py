from itertools import pairwise, product

import numpy as np
import pytest

from birdhmm.hmm.connected import StateNetwork, best_path
from birdhmm.hmm.embedded import Link, align


def random_network(rng, nodes, ends):
    arcs = {
        (a, b): rng.normal() for a, b in product(range(nodes), repeat=2) if b == (a + 1) % nodes or rng.random() < 0.5
    }
    emission = rng.integers(3, size=nodes).tolist()
    return StateNetwork.of_arcs(emission, [(*pair, own) for pair, own in arcs.items()], start=0, ends=ends), arcs


@pytest.mark.parametrize("seed", range(5))
def test_the_path_is_the_best_of_all_enumerated_ones(seed):
    rng = np.random.default_rng(seed)
    network, arcs = random_network(rng, 4, ends=[1, 2])
    densities = rng.normal(size=(3, 6))

    def score(path):
        steps = sum(arcs.get(pair, -np.inf) for pair in pairwise((0, *path)))
        return steps + densities[network.emission[list(path)], range(6)].sum() if path[-1] in (1, 2) else -np.inf

    [path] = best_path(network, [densities], lag=6)
    assert score(path) == pytest.approx(max(map(score, product(range(4), repeat=6))), abs=1e-5)


def test_a_stream_gives_the_path_of_the_whole_and_gives_it_before_the_end():
    rng = np.random.default_rng(0)
    network, _ = random_network(rng, 6, ends=range(6))
    densities = 3 * rng.normal(size=(3, 2000))
    [whole] = best_path(network, [densities], lag=2000)
    pieces = list(best_path(network, np.split(densities, [7, 300, 301, 1200], axis=1), lag=100))
    assert max(map(len, pieces)) <= 900
    np.testing.assert_array_equal(np.concatenate(pieces), whole)


def test_alignment_follows_the_evidence_within_its_windows_and_skips_optional_links():
    truth = [0, 0, 1, 1, 1, 2, 2, 2, 2, 2]
    densities, stay = np.where(np.arange(4)[:, None] == truth, 0.0, -5.0), np.full(4, 0.5)
    pause = Link(range(3, 4), 0, 10, optional=True)
    links, states = align([pause, Link(range(2), 0, 10), pause, Link(range(2, 3), 0, 10), pause], densities, stay)
    assert (links.tolist(), states.tolist()) == ([1] * 5 + [3] * 5, truth)
    _, states = align([Link(range(2), 0, 10), Link(range(2, 3), 7, 10)], densities, stay)
    assert states.tolist() == [0, 0, 1, 1, 1, 1, 1, 2, 2, 2]
    assert align([Link(range(3), 0, 2)], densities[:, :2], stay) is None
