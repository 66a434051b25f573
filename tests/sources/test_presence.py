"""The parts of the default method."""

from itertools import product

import numpy as np
import pytest

from birdhmm.sources import presence
from birdhmm.sources.bands import FINE_BANDS


@pytest.mark.parametrize("seed", range(5))
def test_the_smoothed_path_is_the_best_of_all(seed):
    log_odds, found = np.random.default_rng(seed).normal(0, 2, 9), np.empty(9, bool)
    presence._best_path(log_odds, 1.5, found)
    paths = np.array(list(product([0, 1], repeat=9)))
    best = paths[np.argmax(paths @ log_odds - 1.5 * np.abs(np.diff(paths)).sum(axis=1))]
    np.testing.assert_array_equal(found, best)


def test_flicker_is_smoothed_and_a_short_pause_bridged():
    around = np.array([[3, 3, -1, 3, 3, 3, 3, 3], [-3, -3, -3, 1, -3, -3, -3, -3], [-20] * 8], float)
    now = np.array([[3, -5, -5, -5, 3, 3, -5, -5], [3] * 8, [0] * 8], float)
    active = presence.smooth(around, now, np.ones(8, bool), 2.0)
    assert active.T.astype(int).tolist() == [[1, 1, 1, 1, 1, 1, 0, 0], [0] * 8, [0] * 8]


@pytest.mark.parametrize("block", [1000, 70_001])
def test_features_do_not_depend_on_the_block_size(block):
    samples = np.random.default_rng(1).normal(size=(1, 300_000)).astype(np.float32)

    def features(size):
        blocks = (samples[:, start : start + size] for start in range(0, samples.shape[1], size))
        return np.array([described for described, _ in presence._steps(FINE_BANDS.stream(blocks))])

    assert len(features(block)) == 37
    np.testing.assert_array_equal(features(block), features(samples.size))
