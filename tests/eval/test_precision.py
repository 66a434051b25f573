"""The stratified sample, the weighted curve and the choice of a threshold."""

import numpy as np
import pytest
from scipy.stats import binomtest

from birdhmm.eval.precision import Choice, band_of, choose_threshold, precision_curve, sample_weights, stratified_order


def test_the_curve_weighs_each_verdict_and_keeps_ties_together():
    curve = precision_curve([0.5, 0.9, 0.9, 0.3], [True, True, False, False], [6, 1, 1, 12])
    assert (curve.threshold.tolist(), curve.verdicts.tolist()) == ([0.9, 0.5, 0.3], [2, 3, 4])
    assert curve.precision == pytest.approx([1 / 2, 7 / 8, 7 / 20])
    assert curve.recall == pytest.approx([1 / 7, 1, 1])
    assert curve.effective == pytest.approx([2, 64 / 38, 400 / 182])


def test_with_equal_weights_the_interval_is_wilsons():
    curve = precision_curve(np.full(20, 0.7), np.arange(20) < 17, np.full(20, 5))
    assert (*curve.low, *curve.high) == pytest.approx(binomtest(17, 20).proportion_ci(method="wilson"))


def test_the_sample_reaches_every_band_first_and_its_weights_add_up_to_the_candidates():
    confidence = np.random.default_rng(0).beta(0.3, 2, 5000)
    order = stratified_order(confidence)
    assert sorted(order) == list(range(5000))
    assert band_of(confidence[order[:6]]).tolist() == [5, 4, 3, 2, 1, 0]
    assert [sample_weights(confidence, order[:n]).sum() for n in (6, 50)] == pytest.approx([5000, 5000])
    assert len(stratified_order([])) == 0


@pytest.mark.parametrize(("given", "choice"), [(0, Choice(None, 16)), (10, Choice(None, 6)), (16, Choice(0.8))])
def test_ninety_percent_takes_sixteen_verdicts_even_if_all_are_right(given, choice):
    assert choose_threshold(np.linspace(0.8, 1, given), np.ones(given), np.ones(given), precision=0.9) == choice


def test_a_poor_model_gets_no_threshold_and_no_promise_that_more_verdicts_would_help():
    assert choose_threshold(np.linspace(0, 1, 100), np.arange(100) % 2 == 0, np.ones(100), precision=0.9) == Choice(
        None
    )


@pytest.mark.parametrize("power", [0.5, 1, 3])
def test_a_threshold_for_ninety_percent_gives_eighty_five_on_new_data_however_confidence_is_calibrated(power):
    rng, reached = np.random.default_rng(0), []
    for seed in range(150):
        confidence = rng.beta(0.3, 0.6, 2000)
        chance, sampled = confidence**power, stratified_order(confidence, seed=seed)[:100]
        correct, weights = rng.random(100) < chance[sampled], sample_weights(confidence, sampled)
        if threshold := choose_threshold(confidence[sampled], correct, weights, precision=0.9).threshold:
            reached.append(chance[confidence >= threshold].mean())
    assert len(reached) > 75
    assert np.mean(reached) >= 0.9
    assert np.mean(np.array(reached) >= 0.85) >= 0.9
