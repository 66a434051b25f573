"""From the networks' outputs to sources, in the default method."""

from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

from birdhmm.core.config import load_settings
from birdhmm.sources import sets
from birdhmm.sources.activity import Activity
from birdhmm.sources.bands import FINE_BANDS
from birdhmm.sources.decision import Evidence, decide
from birdhmm.sources.silence import is_silent
from birdhmm.sources.smoothing import best_path


@pytest.mark.parametrize("classes", [1, 3, 6])
def test_probabilities_equal_those_from_listing_every_set(classes):
    logits = np.random.default_rng(classes).normal(0, 3, (4, classes + len(sets.SIZES)))
    every = [
        sets.targets_of(np.array(chosen), other)
        for *chosen, other in product([False, True], repeat=classes + 1)
        if sum(chosen) <= (sets.MAX_CLASSES_WITH_OTHER if other else sets.MAX_CLASSES)
    ]
    np.testing.assert_allclose(sets.expected(logits), softmax(logits @ np.transpose(every), axis=1) @ every, atol=1e-9)


def test_overwhelming_evidence_gives_finite_probabilities():
    found = sets.expected(np.float32([[500, -500, 500, *[0] * len(sets.SIZES)]]))
    np.testing.assert_allclose(found[0, :3], [1, 0, 1], atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_the_smoothed_path_is_the_best_of_all(seed):
    log_odds, paths = np.random.default_rng(seed).normal(0, 2, 9), np.array(list(product([0, 1], repeat=9)))
    best = paths[np.argmax(paths @ log_odds - 1.5 * np.abs(np.diff(paths)).sum(axis=1))]
    np.testing.assert_array_equal(best_path(log_odds, np.ones(9, bool), 1.5), best)


def one_window(log_odds, timing=5.0):
    """The activity of two classes and `other`. `log_odds` are those of these three, and of any class."""
    evidence = Evidence(np.array([0]), np.array([log_odds], float), timing * np.ones((1, 10, 2)), np.ones(10, bool))
    return decide(evidence, load_settings().enumerate)


@pytest.mark.parametrize(
    ("log_odds", "expected"),
    [
        ([3, 2, -5, 6], [1, 1, 0]),
        ([-0.1, -0.3, -5, 6], [1, 0, 0]),
        ([-3, -3, -5, -2], [0, 0, 1]),
        ([3, -3, 3, 3], [1, 0, 1]),
    ],
    ids=["two classes", "surely one of the two", "ambience", "a class beside an out-of-set source"],
)
def test_the_sources_of_one_window(log_odds, expected):
    assert one_window(log_odds).overall.tolist() == expected


def test_a_short_pause_is_bridged_and_the_time_after_a_source_is_not_other():
    timing = np.array([3, -5, -5, -5, 3, 3, -5, -5, -5, -5.0])[:, None]
    assert one_window([4, -4, -5, 4], timing).active.T.tolist() == [[1] * 6 + [0] * 4, [0] * 10, [0] * 10]


def test_a_stretch_has_its_mean_confidence_and_a_whole_file_its_best_stretchs():
    active = np.array([[1], [1], [0], [1]], bool)
    activity = Activity(active, 0.5, np.array([True]), np.array([[0.6], [1.0], [0.1], [0.7]]))
    parts, [whole] = (activity.stretches(["dog"], duration_s=2.1, whole=whole) for whole in (False, True))
    assert [(part.end_s, *part.confidences) for part in parts] == [(1.0, 0.8), (1.5, 0.1), (2.1, 0.7)]
    assert (whole.sources, whole.confidences) == (("dog",), (0.8,))


@pytest.mark.parametrize(
    ("level_db", "tone_db", "silent"),
    [(-75, -200, True), (-55, -200, False), (-75, -72, False), (-200, -100, True)],
    ids=["faint hiss", "loud hiss", "a faint tone in faint hiss", "a tone at the level of quantisation"],
)
def test_only_faint_smooth_hiss_and_quantisation_noise_are_silence(level_db, tone_db, silent):
    hiss, tone = np.random.default_rng(0).normal(size=8400), np.sqrt(2) * np.sin(np.arange(8400))
    power = FINE_BANDS.power(hiss * 10 ** (level_db / 20) + tone * 10 ** (tone_db / 20))
    assert is_silent(power.mean(axis=1), -66, top_hz=8000) == silent
