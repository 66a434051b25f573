"""The paper's methods A and B."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from birdhmm.core.config import load_settings
from birdhmm.core.errors import UsageError
from birdhmm.sources.bands import PAPER_BANDS, SAMPLE_RATE_HZ
from birdhmm.sources.subsets import SubsetModel, check_size, sum_of
from tests.helpers import random_hmm


def settings(*overrides):
    return load_settings("paper", overrides).sources


def draw(rng, mixtures, index, count):
    chosen = rng.choice(mixtures.weights.shape[1], count, p=mixtures.weights[index])
    return rng.normal(mixtures.means[index, chosen], np.sqrt(mixtures.variances[index, chosen]))


def test_the_closed_form_is_the_density_of_sampled_sums():
    rng = np.random.default_rng(0)
    classes = random_hmm(rng, 3, 4, dimensions=2).emissions
    classes.means[:] *= 3
    sums = sum(draw(rng, classes, index, 400_000) for index in range(3))
    counts, xs, ys = np.histogram2d(*sums.T, bins=40)
    centres = np.meshgrid((xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2, indexing="ij")
    density = np.exp(sum_of(classes, [0, 1, 2]).log_densities(np.reshape(centres, (2, -1))))[0]
    expected = density * len(sums) * (xs[1] - xs[0]) * (ys[1] - ys[0])
    common = expected > 1500
    assert common.sum() > 30
    np.testing.assert_allclose(counts.ravel()[common], expected[common], rtol=0.12)


def test_method_b_scores_every_subset_as_the_formula_does():
    rng = np.random.default_rng(1)
    classes = random_hmm(rng, 3, 2, dimensions=4).emissions
    model, frames = SubsetModel(classes, settings()), rng.normal(size=(4, 5))
    assert len(model.subsets) == 7
    w, m, v = classes.weights, classes.means, classes.variances
    parts = [
        np.log(w[0, a] * w[2, b]) + norm.logpdf(frames.T, m[0, a] + m[2, b], np.sqrt(v[0, a] + v[2, b])).sum(axis=1)
        for a in range(2)
        for b in range(2)
    ]
    row = model.subsets.tolist().index([True, False, True])
    np.testing.assert_allclose(model.scores(frames)[row], logsumexp(parts, axis=0), atol=1e-3)


def test_method_a_picks_the_subset_whose_means_add_up_to_the_frame():
    classes = random_hmm(np.random.default_rng(2), 4, 1, dimensions=23).emissions
    model = SubsetModel(classes, settings("sources.method=signature"))
    found, _ = model.decide([(model.subsets @ classes.means[:, 0]).T])
    np.testing.assert_array_equal(found, model.subsets)


def test_band_powers_of_independent_sources_add():
    rng = np.random.default_rng(3)
    noise, tone = rng.normal(0, 0.1, 80_000), 0.1 * np.sin(2 * np.pi * 2000 * np.arange(80_000) / SAMPLE_RATE_HZ)
    both, *each = (PAPER_BANDS.power(x.astype(np.float32)).mean(axis=1) for x in (noise + tone, noise, tone))
    np.testing.assert_allclose(both, sum(each), rtol=0.05)
    assert each[1].sum() == pytest.approx(0.005, rel=0.02)


@pytest.mark.parametrize(
    ("method", "classes", "words"), [("gmm", 7, "4,782,968 Gaussians"), ("signature", 15, "32,767")]
)
def test_a_search_that_would_blow_up_is_refused(method, classes, words):
    check_size(5, settings(f"sources.method={method}"))
    check_size(classes, settings(f"sources.method={method}", "sources.max_subset=2"))
    with pytest.raises(UsageError, match=words):
        check_size(classes, settings(f"sources.method={method}"))
