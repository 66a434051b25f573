"""The parts of the default method."""

from itertools import product

import numpy as np
import pytest

from birdhmm.core.config import load_settings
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
    in_context = np.array([[3, 3, -1, 3, 3, 3, 3, 3], [-3, -3, -3, 1, -3, -3, -3, -3], [-20] * 8], float)
    in_step = np.array([[3, -5, -5, -5, 3, 3, -5, -5], [3] * 8, [0] * 8], float)
    active = presence.smooth(in_context, in_step, np.ones(8, bool), load_settings().enumerate)
    assert active.T.astype(int).tolist() == [[1, 1, 1, 1, 1, 1, 0, 0], [0] * 8, [0] * 8]


@pytest.mark.parametrize("block", [1000, 70_001])
def test_features_do_not_depend_on_the_block_size(block):
    samples = np.random.default_rng(1).normal(size=(1, 300_000)).astype(np.float32)

    def features(size):
        blocks = (samples[:, start : start + size] for start in range(0, samples.shape[1], size))
        return np.array([values for values, _ in presence._steps(FINE_BANDS.stream(blocks))])

    assert len(features(block)) == 37
    np.testing.assert_array_equal(features(block), features(samples.size))


@pytest.mark.parametrize(
    ("level_db", "tone_db", "silent"),
    [(-75, -200, True), (-55, -200, False), (-75, -72, False), (-200, -100, True)],
    ids=["faint hiss", "loud hiss", "a faint tone in faint hiss", "a tone at the level of quantisation"],
)
def test_only_faint_smooth_hiss_and_quantisation_noise_are_silence(level_db, tone_db, silent):
    hiss, tone = np.random.default_rng(0).normal(size=8400), np.sqrt(2) * np.sin(np.arange(8400))
    power = FINE_BANDS.power(hiss * 10 ** (level_db / 20) + tone * 10 ** (tone_db / 20))
    assert presence.is_silent(power, -66, top_hz=8000) == silent
