"""From the networks' outputs for overlapping windows to the sources at each step, and their confidences."""

from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray
from birdhmm.core.config import EnumerateSettings
from birdhmm.nn.network import logistic
from birdhmm.sources import sets
from birdhmm.sources.activity import Activity
from birdhmm.sources.smoothing import active_sources, best_path
from birdhmm.sources.steps import STEP_S, WINDOW_STEPS

# Changes to the log prior of a set, since new recordings differ from the training mixtures. They were chosen by
# cross-validation on 5 and on 15 classes, and on soundscapes.
_CLASS_BIAS = 0.3  # for each class in it: a new recording of a class gives weaker evidence than a training clip
_NO_CLASS_BIAS = 1.0  # so do real ambience and out-of-set sounds beside the synthetic ones
_OTHER_WITH_CLASS_BIAS = -3.0  # a class beside an out-of-set sound is usually that same sound, mistaken
# With more classes, fewer sounds are out of set, and more classes resemble the synthetic ones. This is added for
# `other` in full from the second number of classes on, not at all up to the first, and by its logarithm between them.
_MANY_CLASSES, _MANY_OTHER_BIAS = (5, 15), -5.0

_TIMING_BIAS = -1.0  # added to the log odds of activity, which gave fewer errors at the starts and ends of sources
_BENEFIT = 1.5  # the most that the likeliest class gains, in log odds, from the certainty that some class is present
_LEAST_PROBABILITY = 1e-4  # so that no one window outvotes the others that cover a step


class Evidence(NamedTuple):
    """What the networks made of a recording."""

    starts: IntArray  # (windows,): the first step of each
    log_odds: FloatArray  # (windows, classes + 2), from `window_log_odds`
    timing: FloatArray  # (windows, WINDOW_STEPS, classes): log odds that a class is active, if it is in the window
    sounding: BoolArray  # (steps,), false where a step is silent


def window_log_odds(logits: FloatArray) -> FloatArray:
    """From the set networks' logits, the log odds of each class, then of `other`, and then of any class at all."""
    classes = logits.shape[1] - len(sets.SIZES)
    other = np.interp(np.log(classes), np.log(_MANY_CLASSES), (0, _MANY_OTHER_BIAS))
    with_classes = _CLASS_BIAS * sets.SIZES + _OTHER_WITH_CLASS_BIAS * sets.WITH_OTHER
    by_kind = np.where(sets.SIZES, with_classes, _NO_CLASS_BIAS) + other * sets.WITH_OTHER
    biases = np.concatenate([np.zeros(classes), by_kind])
    each, kinds = np.split(sets.expected(logits + biases), [classes], axis=1)
    chances = np.column_stack([each, kinds @ sets.WITH_OTHER, kinds @ (sets.SIZES > 0)])
    chances = np.clip(chances, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return np.log(chances / (1 - chances))


def decide(evidence: Evidence, settings: EnumerateSettings) -> Activity:
    """The classes and then `other`, which is an out-of-set source, or sound in which no class is present."""
    sounding, steps = evidence.sounding, np.arange(len(evidence.sounding))
    log_odds = _by_step(evidence, evidence.log_odds[:, None], np.ones((1, 1, 1)))
    each, out_of_set, any_class = log_odds[:-2], log_odds[-2], log_odds[-1]
    timing = _by_step(evidence, evidence.timing, logistic(evidence.log_odds[:, None, :-2])) + _TIMING_BIAS

    # Where some class is surely present but none is sure, the likeliest one is named.
    support, likeliest = each - settings.min_log_odds, each.max(axis=0)
    support[each.argmax(axis=0), steps] = np.clip(any_class, likeliest, likeliest + _BENEFIT) - settings.min_log_odds
    present = np.array([best_path(own, sounding, settings.switch_cost) for own in support])
    distinct = best_path(out_of_set, sounding, settings.switch_cost)
    active = active_sources(present, timing, distinct, sounding, step_s=STEP_S)
    confidence = np.vstack([logistic(each) * logistic(timing), logistic(np.maximum(out_of_set, -any_class))])
    return Activity(active.T, STEP_S, np.any(active, axis=1), (confidence * (sounding | active)).T)


def _by_step(evidence: Evidence, values: FloatArray, weights: FloatArray) -> FloatArray:
    """The weighted mean over the windows that cover each step, shape (columns, steps).

    `values` and `weights` broadcast to shape (windows, WINDOW_STEPS, columns).
    """
    shape = len(evidence.starts), WINDOW_STEPS, values.shape[2]
    values, weights = np.broadcast_to(values, shape), np.broadcast_to(weights, shape)
    sums, totals = np.zeros((2, evidence.starts[-1] + WINDOW_STEPS, shape[2]))
    for k in range(WINDOW_STEPS):
        sums[evidence.starts + k] += values[:, k] * weights[:, k]
        totals[evidence.starts + k] += weights[:, k]
    return (sums / totals)[: len(evidence.sounding)].T
