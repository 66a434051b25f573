"""Where a model's confidence starts, before any held-out trial. It depends on the kind of model."""

from collections.abc import Sequence
from importlib.resources import files

import numpy as np
import yaml

from birdhmm.core.arrays import FloatArray
from birdhmm.core.recording import VERDICTS, Recording
from birdhmm.nn.network import logistic
from birdhmm.species.confidence.model import Confidence

KINDS = ("many species", "few species", "few with background", "one example")
MANY_SPECIES = 30  # a model of this many is wholly of the first kind, and one of two not at all
# For each kind, the prior odds that a stretch with some bird in it holds a given species.
# Someone who trains few species is mostly searching where they occur.
_ODDS = np.array([1 / 15, 1 / 5, 1 / 4, 1 / 2])
# For each kind, where thresholds start.
_THRESHOLDS = {"songs": np.array([0.4, 0.5, 0.42, 0.42]), "recordings": np.array([0.55, 0.45, 0.45, 0.5])}
# With few species and no background, each further species is another chance to name an out-of-set bird.
# So the logit of a song's threshold rises by this times the logarithm of their number.
_FOR_EACH_SPECIES = {"songs": np.array([0, 0.7, 0, 0]), "recordings": np.zeros(4)}


def blend_of(recordings: Sequence[Sequence[Recording]], *, background: bool) -> FloatArray:
    """A model's share of each of KINDS, from each species' training recordings. The shares sum to 1.

    Verdicts come from field audio, whose other birds the classifier learns too unless there is background. So a species
    that has verdicts and no background leans on the matcher, as one with a single example does.
    """
    judged = [not background and any(one.columns.get(VERDICTS) for one in own) for own in recordings]
    few = np.sqrt(np.clip((MANY_SPECIES / len(recordings) - 1) / (MANY_SPECIES / 2 - 1), 0, 1))
    lone = few * np.mean(np.equal([*map(len, recordings)], 1) | judged)
    return np.array([1 - few, (few - lone) * (not background), (few - lone) * background, lone])


def prior_odds(blend: FloatArray) -> float:
    """The odds of a species being present that the model's confidence assumes."""
    return float(np.prod(_ODDS**blend))


def prior_confidence(unit: str, features: Sequence[str], blend: FloatArray, species: int) -> Confidence:
    """The blend of the fitted priors in conf/priors.yaml, for every species. `unit` is "songs" or "recordings"."""
    table = yaml.safe_load(files("birdhmm.conf").joinpath("priors.yaml").read_text(encoding="utf-8"))[unit]
    weights = np.array([table[name] for name in (*features, "intercept")]) @ blend
    start = _THRESHOLDS[unit] @ blend
    threshold = logistic(np.log(start / (1 - start)) + _FOR_EACH_SPECIES[unit] @ blend * np.log(species))
    return Confidence(np.tile(weights, (species, 1)), np.full(species, np.round(threshold, 2)))
