import numpy as np
import pytest

from birdhmm.hmm.baum_welch import expectations
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.hmm.model import Hmm, Sequences
from birdhmm.hmm.training import Prior, adapt, flat_start, reestimate, split, train_hmm
from tests.helpers import random_hmm, sample

PLAIN = Prior(np.full(3, 1e-3), 0, 0.01)


def test_baum_welch_never_lowers_the_likelihood():
    rng = np.random.default_rng(0)
    data = sample(rng, random_hmm(rng, 6, 3), 80)
    hmm, totals = split(flat_start(data, states=6, prior=PLAIN), 2), []
    for _ in range(12):
        statistics = expectations(hmm, data)
        totals.append(statistics.log_likelihoods.sum())
        hmm = reestimate(hmm, statistics, PLAIN)
    assert np.diff(totals).min() > 0


def test_training_recovers_narrow_mixtures_near_5000():
    means = np.array([[4990.0, 5000], [5100, 5110], [5200, 5210]])[..., None] + np.zeros(3)
    truth = Hmm(np.array([0.8, 0.7, 0.9]), Mixtures(np.tile([0.3, 0.7], (3, 1)), means, np.full((3, 2, 3), 0.25)))
    data = sample(np.random.default_rng(1), truth, 400)
    hmm = train_hmm(data, states=3, components=2, prior=PLAIN, split_iterations=15, iterations=15)
    np.testing.assert_allclose(hmm.emissions.means, means, atol=0.1)
    np.testing.assert_allclose(hmm.emissions.variances, 0.25, rtol=0.25)
    np.testing.assert_allclose(hmm.emissions.weights, truth.emissions.weights, atol=0.04)
    np.testing.assert_allclose(hmm.stay, truth.stay, atol=0.04)


@pytest.mark.parametrize("components", [1, 5])
def test_identical_frames_leave_variances_on_the_floor(components):
    prior = Prior(np.array([4.0, 2, 1]), 0, 0.3)
    data = Sequences.stack([np.full((3, 3), 5000, np.float32)] * 2)
    hmm = train_hmm(data, states=3, components=components, prior=prior, split_iterations=2, iterations=2)
    assert hmm.components == components
    assert (hmm.emissions.variances == prior.variance_floor).all()
    assert (hmm.stay == 0.3).all()


def test_the_prior_counts_as_so_many_sequences():
    data = Sequences.stack([sign * np.float32([[1], [1], [3], [3]]) for sign in (-1, 1)])
    hmm = flat_start(data, states=2, prior=Prior(np.zeros(1), 1, 0.01))
    np.testing.assert_allclose(hmm.emissions.variances.ravel(), [(2 * 1 + 5) / 3, (2 * 9 + 5) / 3])


@pytest.mark.parametrize("count", [2, 18])
def test_a_broad_prior_gives_way_as_sequences_are_added(count):
    data = Sequences.stack([np.float32([[-1], [1]])] * count)
    hmm = flat_start(data, states=1, prior=Prior(np.zeros(1), 0, 0.01, np.array([21.0]), 2))
    assert hmm.emissions.variances.item() == pytest.approx((count * 1 + 2 * 21) / (count + 2))


def test_adapting_a_model_to_more_data_equals_training_on_both():
    rng = np.random.default_rng(3)
    old, new = (Sequences.stack(list(np.float32(rng.normal(mean, 1, (n, 8, 3))))) for mean, n in ((0, 6), (5, 2)))
    adapted = adapt(flat_start(old, states=1, prior=PLAIN), new, relevance=len(old), prior=PLAIN)
    both = flat_start(Sequences.join([old, new]), states=1, prior=PLAIN)
    np.testing.assert_allclose(adapted.emissions.means, both.emissions.means, rtol=1e-4)
    np.testing.assert_allclose(adapted.emissions.variances, both.emissions.variances, rtol=1e-4)
    np.testing.assert_allclose(adapted.stay, both.stay, rtol=1e-4)


def test_splitting_takes_the_heaviest_component_and_keeps_the_mean():
    hmm = random_hmm(np.random.default_rng(2), 4, 3)
    old, new = hmm.emissions, split(hmm, 4).emissions
    np.testing.assert_allclose(new.weights[:, 3], old.weights.max(axis=1) / 2)
    np.testing.assert_allclose(*(np.einsum("sm,smd->sd", m.weights, m.means) for m in (old, new)))
