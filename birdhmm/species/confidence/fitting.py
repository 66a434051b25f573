"""Fit confidence to held-out trials: how far to trust the matcher and the network for each species."""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files

import numpy as np
import yaml
from scipy.optimize import minimize

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import Settings
from birdhmm.species.confidence.bags import Bags, blend_of, recording_bags, song_bags
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.confidence.thresholds import best_thresholds, naming_its_examples, wary_of_strangers
from birdhmm.species.decoding.songs import MATCHER_CUES, NETWORK_CUES, RECORDING_CUES, SONG_CUES
from birdhmm.species.model import Model
from birdhmm.species.training.pipeline import Trial

# Where thresholds start, for each kind of model.
_SONG_THRESHOLDS, _RECORDING_THRESHOLDS = np.full(4, 0.5), np.array([0.55, 0.45, 0.45, 0.5])
_MOST_RECORDINGS = 6  # a class's trials together weigh as much as its recordings, but no more than this
# Held-out models have heard less than the whole one, so their trials are trusted only so far.
_SHARED_STIFFNESS, _OWN_STIFFNESS = 30.0, 10.0


def fit_confidences(
    trials: Sequence[Trial], examples: Sequence[Trial], model: Model, background: bool, settings: Settings
) -> tuple[Confidence, Confidence]:
    """For recordings, and for songs. `trials` are of held-out audio, and `examples` of the training audio itself."""
    priors = yaml.safe_load(files("birdhmm.conf").joinpath("priors.yaml").read_text(encoding="utf-8"))
    blend, weights = blend_of(model, background), _weights_of(trials)

    def prior(name: str, cues: Sequence[str], thresholds: FloatArray) -> Confidence:
        row = np.array([priors[name][cue] for cue in (*cues, "intercept")]) @ blend
        return Confidence(
            np.tile(row, (len(model.species), 1)), np.full(len(model.species), np.round(thresholds @ blend, 2))
        )

    songs, recordings = (
        prior("songs", SONG_CUES, _SONG_THRESHOLDS),
        prior("recordings", RECORDING_CUES, _RECORDING_THRESHOLDS),
    )
    if trials:
        songs = fitted(songs, song_bags(trials, weights, blend), SONG_CUES)
        bags = recording_bags(trials, weights, blend, songs)
        recordings = wary_of_strangers(
            fitted(recordings, bags, RECORDING_CUES), bags, settings.classifier.strangers_named
        )
    if examples:
        even = np.ones(len(examples))
        recordings = naming_its_examples(recordings, recording_bags(examples, even, blend, songs))
        songs = naming_its_examples(songs, song_bags(examples, even, blend))
    return recordings, songs


def _weights_of(trials: Sequence[Trial]) -> FloatArray:
    """Copies say little that their recordings do not, and synthetic sounds are too easy to say much."""
    counts = Counter((trial.singer, trial.kind, trial.stranger) for trial in trials)
    weights = []
    for trial in trials:
        recordings = min(_MOST_RECORDINGS, max(1, counts[trial.singer, "close", trial.stranger]))
        weights.append(
            (1 if trial.kind == "synthetic" else recordings) / counts[trial.singer, trial.kind, trial.stranger]
        )
    return np.array(weights)


def fitted(prior: Confidence, bags: Bags, names: Sequence[str]) -> Confidence:
    """All species share a change to every weight. Each also scales the network's and the matcher's part as a whole."""
    if bags.right.all() or not bags.right.any():
        return prior
    (species, size), start = prior.weights.shape, prior.weights[0]
    parts = np.array([np.isin([*names, ""], group) for group in (NETWORK_CUES, MATCHER_CUES)]) * start
    centre = np.average(bags.cues[bags.best_rows(bags.cues @ start)], axis=0, weights=bags.weight)
    moves = np.vstack([np.eye(size), parts / 4])
    moves[:, -1] -= moves[:, :-1] @ centre[:-1]  # so that a change of slope leaves the average trial as it was
    shared, own = moves[:size], moves[-3:]

    def weights_at(changes: FloatArray) -> FloatArray:
        return start + changes[:size] @ shared + changes[size:].reshape(species, -1) @ own

    def objective(changes: FloatArray) -> tuple[float, FloatArray]:
        loss, gradient = bags.loss(weights_at(changes))
        pull = np.where(np.arange(len(changes)) < size, _SHARED_STIFFNESS, _OWN_STIFFNESS) * changes
        return loss + float(pull @ changes) / 2, np.append(shared @ gradient.sum(axis=0), gradient @ own.T) + pull

    fit = minimize(objective, np.zeros(size + species * len(own)), jac=True, method="L-BFGS-B", options={"maxiter": 60})
    weights = weights_at(fit.x)
    return Confidence(weights, best_thresholds(weights, bags, prior.thresholds))
