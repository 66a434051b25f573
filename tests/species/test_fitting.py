from dataclasses import replace

import numpy as np
import pytest

from birdhmm.core.recording import VERDICTS, Recording
from birdhmm.nn.network import logistic
from birdhmm.species.confidence.fitting import adapted
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.confidence.priors import blend_of, prior_confidence
from birdhmm.species.confidence.thresholds import best_f_thresholds, lowered_for_examples, raised_for_out_of_set
from birdhmm.species.confidence.trials import Condition, Trial, song_bags
from birdhmm.species.songs.features import SONG_FEATURES

FEATURES = ("margin", "vote")  # one of the network's, and one of the matcher's
FEW = np.array([0, 1.0, 0, 0])
PRIOR = Confidence(np.tile([1.0, 1.0, -3.0], (2, 1)), np.full(2, 0.5))


def bags(count, separations, *, songs=1):
    """Each species' row of `separations` says how far its own songs lie from the others', in each feature."""
    rng, trials = np.random.default_rng(0), []
    for label in rng.integers(3, size=count):
        species = np.repeat([0, 1], songs)
        features = rng.normal(size=(len(species), 2))
        if label < 2:
            features[label * songs] += separations[label]
        truth = (np.arange(2) == label).astype(np.int8)
        trials.append(Trial(label, Condition.RECORDED, truth, label == 2, species, features, np.empty(0)))
    return song_bags(trials, np.ones(count), FEW)


def test_the_gradient_matches_finite_differences():
    some, rng = bags(50, [[2, 0], [0, 2]], songs=3), np.random.default_rng(1)
    weights, step = rng.normal(size=(2, 3)), 1e-7 * rng.normal(size=(2, 3))
    loss, gradient = some.loss(weights)
    assert some.loss(weights + step)[0] - loss == pytest.approx(np.sum(gradient * step), rel=1e-3)


def test_each_species_trusts_the_system_that_tells_it_apart():
    (network, matcher, _), (network_too, matcher_too, _) = adapted(
        PRIOR, bags(3000, [[3, 0], [0, 3]]), FEATURES
    ).weights
    assert network > 2 * matcher
    assert matcher_too > 2 * network_too


def test_a_species_whose_songs_are_far_above_the_rest_gets_the_higher_threshold():
    clear, doubtful = adapted(PRIOR, bags(30, [[7, 7], [1.5, 1.5]]), FEATURES).thresholds
    assert clear > 0.7 > 0.55 > doubtful


def test_thresholds_rise_until_few_out_of_set_birds_are_named():
    some, bold = bags(1500, [[2, 2], [2, 2]]), Confidence(PRIOR.weights, np.array([0.05, 0.1]))
    raised = raised_for_out_of_set(bold, some, 0.15)
    named = logistic(some.logits(raised.weights)) >= raised.thresholds[some.species]
    assert named[some.out_of_set].reshape(-1, 2).any(axis=1).mean() == pytest.approx(0.15, abs=0.02)


def test_a_threshold_falls_only_for_a_species_whose_own_examples_it_would_leave_unnamed():
    some = bags(20, [[9, 9], [2, 2]])
    strong, weak = lowered_for_examples(PRIOR, some, [True, True]).thresholds
    own = logistic(some.logits(PRIOR.weights))[some.present & (some.species == 1)]
    assert strong == 0.5 > own.min() > weak


def test_naming_a_known_bird_beside_an_out_of_set_one_raises_no_threshold():
    some = bags(60, [[9, 9], [9, 9]])
    together = replace(some, out_of_set=np.ones_like(some.out_of_set))
    np.testing.assert_array_equal(raised_for_out_of_set(PRIOR, together, 0.2).thresholds, PRIOR.thresholds)


def test_a_small_model_with_no_background_asks_more_of_a_song_for_each_species_that_it_could_name():
    def threshold(species, background=False):
        blend = blend_of([[Recording("a.wav")] * 5] * species, background=background)
        return prior_confidence("songs", SONG_FEATURES, blend, species).thresholds[0]

    assert threshold(4) > threshold(1) > threshold(30)
    assert threshold(4, background=True) < threshold(1)


def test_verdicts_with_no_background_leave_a_model_as_wary_of_its_classifier_as_one_example_does():
    example, verdict = Recording("a.wav"), Recording("b.wav", columns={VERDICTS: "v.csv"})
    alone = blend_of([[example]], background=False)
    np.testing.assert_array_equal(blend_of([[example, verdict]], background=False), alone)
    assert blend_of([[example, example]], background=False) @ alone == 0


def trials_of_one_species(votes, truth, condition=Condition.RECORDED):
    rows = (np.array([[0.0, vote]]) for vote in votes)
    return [Trial(0, condition, np.int8([truth]), False, np.zeros(1, int), row, np.empty(0)) for row in rows]


def test_one_weak_example_lowers_the_threshold_if_it_was_marked_and_not_if_it_is_a_whole_recording():
    prior = Confidence(PRIOR.weights[:1], PRIOR.thresholds[:1])
    examples = song_bags(trials_of_one_species([2, 6, 6, 6, 6, 6], 1), np.ones(6), FEW)
    assert lowered_for_examples(prior, examples, [True]).thresholds[0] < logistic(np.array(2 - 3))
    assert lowered_for_examples(prior, examples, [False]).thresholds[0] == 0.5


@pytest.mark.parametrize(
    ("condition", "count", "falls"),
    [(Condition.RECORDED, 4, True), (Condition.RECORDED, 2, False), (Condition.SYNTHETIC, 4, False)],
)
def test_only_several_real_negatives_can_show_that_a_lower_threshold_is_safe(condition, count, falls):
    trials = trials_of_one_species([2, 2.5, 3, 4], 1) + trials_of_one_species([-5] * count, 0, condition)
    [found] = best_f_thresholds(PRIOR.weights[:1], song_bags(trials, np.ones(len(trials)), FEW), PRIOR.thresholds[:1])
    assert (found < 0.5) == falls
