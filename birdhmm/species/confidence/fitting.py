"""Adapt the prior confidence to held-out trials: how far to trust the matcher and the classifier for each species."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import ClassifierSettings
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.confidence.priors import prior_confidence
from birdhmm.species.confidence.thresholds import best_f_thresholds, lowered_for_examples, raised_for_out_of_set
from birdhmm.species.confidence.trials import Bags, Condition, Trial, recording_bags, song_bags
from birdhmm.species.songs.features import CLASSIFIER_FEATURES, MATCHER_FEATURES, RECORDING_FEATURES, SONG_FEATURES

_MOST_RECORDINGS = 6  # a class's trials together weigh as much as its recordings, but no more than this
# Precisions of the Gaussian priors on the changes. Held-out models have less data than the whole one, so their
# trials are trusted only so far.
_SHARED_PRECISION, _OWN_PRECISION = 30.0, 10.0
_SCALE_STEP = 0.25  # a change of 1 scales a system's weights by this much
_ITERATIONS = 60


def fit_confidences(
    held_out: Sequence[Trial],
    trained_on: Sequence[Trial],
    marked: Sequence[bool],
    blend: FloatArray,
    settings: ClassifierSettings,
) -> tuple[Confidence, Confidence]:
    """The confidence of recordings, and that of songs.

    Args:
        held_out: trials of models that were not trained on the audio. With none, the weights are the prior's.
        trained_on: trials of the final model on its own training recordings. They can only lower thresholds.
        marked: for each species, whether a person chose stretches or boxes of it.
        blend: the model's share of each kind of prior.
    """
    songs = prior_confidence("songs", SONG_FEATURES, blend, len(marked))
    recordings = prior_confidence("recordings", RECORDING_FEATURES, blend, len(marked))
    if held_out:
        weights = _trial_weights(held_out)
        songs = adapted(songs, song_bags(held_out, weights, blend), SONG_FEATURES)
        bags = recording_bags(held_out, weights, blend, songs)
        recordings = raised_for_out_of_set(
            adapted(recordings, bags, RECORDING_FEATURES), bags, settings.strangers_named
        )
    if trained_on:
        even = np.ones(len(trained_on))
        recordings = lowered_for_examples(recordings, recording_bags(trained_on, even, blend, songs), marked)
        songs = lowered_for_examples(songs, song_bags(trained_on, even, blend), marked)
    return recordings, songs


def adapted(prior: Confidence, bags: Bags, names: Sequence[str]) -> Confidence:
    """Maximum a posteriori weights, and thresholds to suit them. `names` are those of the features.

    All species share a change to every weight. Each species also has its own intercept, and its own scale for the
    classifier's features and for the matcher's.
    """
    from scipy.optimize import minimize  # slow to import, and decoding never needs it

    if bags.present.all() or not bags.present.any():
        return prior
    (species, size), start = prior.weights.shape, prior.weights[0]
    systems = np.array([np.isin([*names, ""], group) for group in (CLASSIFIER_FEATURES, MATCHER_FEATURES)]) * start
    centre = np.average(bags.features[bags.best_rows(bags.features @ start)], axis=0, weights=bags.weight)
    moves = np.vstack([np.eye(size), systems * _SCALE_STEP])
    moves[:, -1] -= moves[:, :-1] @ centre[:-1]  # so that a change of slope leaves the average trial as it was
    shared, own = moves[:size], moves[-3:]

    def weights_at(changes: FloatArray) -> FloatArray:
        return start + changes[:size] @ shared + changes[size:].reshape(species, -1) @ own

    def objective(changes: FloatArray) -> tuple[float, FloatArray]:
        loss, gradient = bags.loss(weights_at(changes))
        pull = np.where(np.arange(len(changes)) < size, _SHARED_PRECISION, _OWN_PRECISION) * changes
        return loss + float(pull @ changes) / 2, np.append(shared @ gradient.sum(axis=0), gradient @ own.T) + pull

    none = np.zeros(size + species * len(own))
    weights = weights_at(minimize(objective, none, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}).x)
    return Confidence(weights, best_f_thresholds(weights, bags, prior.thresholds))


def _trial_weights(trials: Sequence[Trial]) -> FloatArray:
    """A class's distant copies together weigh only as much as its recordings, and all synthetic sounds as one."""
    counts = Counter((trial.label, trial.condition, trial.out_of_set) for trial in trials)
    weights = []
    for trial in trials:
        recordings = min(_MOST_RECORDINGS, max(1, counts[trial.label, Condition.RECORDED, trial.out_of_set]))
        total = 1 if trial.condition is Condition.SYNTHETIC else recordings
        weights.append(total / counts[trial.label, trial.condition, trial.out_of_set])
    return np.array(weights)
