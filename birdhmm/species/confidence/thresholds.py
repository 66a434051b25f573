"""Three rules that move each species' threshold, in the order in which they are applied."""

from collections.abc import Sequence

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.nn.network import logistic
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.confidence.trials import Bags

_STEPS = np.linspace(-1.5, 4, 56)  # the moves that are tried, in logits
_ABSENT_FOR_EACH_PRESENT = 7.5  # the F-measure is taken as if the trials had this balance
# The trials of a small model hold few other birds, so false alarms on sound that they lack are allowed for too:
# for each kind of model, so many for each present bird at the starting threshold, falling at this rate a logit.
_UNSEEN_ALARMS, _UNSEEN_DECAY = np.array([0, 0.3, 0.3, 0.3]), 0.7
# For each kind, the cost in F-measure of a squared logit. The species of a large model are already calibrated together.
_MOVE_COST = np.array([0.15, 0.005, 0.005, 0.005])
_LEAST_NEGATIVES = 3  # recordings
_HIT_SOFTNESS, _ALARM_SOFTNESS = 1.0, 0.7  # in logits: a trial near a threshold counts partly on either side
_MIN_THRESHOLD, _MAX_THRESHOLD = 0.1, 0.95
# The share of training examples that may stay unnamed: of those that a person marked, and of whole recordings, which
# may hold little or none of the usual song.
_UNNAMED_MARKED, _UNNAMED_WHOLE = 0.1, 0.25
_EXAMPLE_MARGIN = 0.5  # in logits


def best_f_thresholds(weights: FloatArray, bags: Bags, thresholds: FloatArray) -> FloatArray:
    """Move each of `thresholds` towards where its species' trials have the best smoothed F-measure.

    One stays if few real recordings lack its species. Synthetic sounds say nothing of the other birds that it would
    let in, and one wrong label would decide it.
    """
    logits, found = bags.logits(weights), thresholds.copy()
    unseen, move_cost = _UNSEEN_ALARMS @ bags.blend, np.prod(_MOVE_COST**bags.blend)
    alarm_weight = _ABSENT_FOR_EACH_PRESENT * bags.odds
    for species, threshold in enumerate(thresholds):
        present, absent = ((bags.species == species) & (bags.present == truth) for truth in (True, False))
        if present.any() and absent.any() and bags.negatives[species] >= _LEAST_NEGATIVES:
            levels = np.log(threshold / (1 - threshold)) + _STEPS[:, None]
            hits = logistic((logits[present] - levels) / _HIT_SOFTNESS) @ bags.weight[present]
            alarms = logistic((logits[absent] - levels) / _ALARM_SOFTNESS) @ bags.weight[absent] * alarm_weight
            birds_and_unseen = bags.weight[present].sum() * (1 + unseen * np.exp(-_UNSEEN_DECAY * _STEPS))
            merit = 2 * hits / (hits + alarms + birds_and_unseen) - move_cost * _STEPS**2
            found[species] = round(min(float(logistic(levels[merit.argmax(), 0])), _MAX_THRESHOLD), 2)
    return found


def raised_for_out_of_set(confidence: Confidence, bags: Bags, share: float) -> Confidence:
    """Raise the lowest thresholds until no more than this share of the out-of-set trials would be named."""
    if not (wrong := bags.out_of_set & ~bags.present).any():  # a known species may be mixed into such a trial
        return confidence
    firsts = np.unique(bags.trial[wrong], return_index=True)[1]
    best = np.maximum.reduceat(bags.logits(confidence.weights)[wrong], firsts)
    level = logistic(np.quantile(best, 1 - share, weights=bags.weight[wrong][firsts], method="inverted_cdf"))
    least = round(min(float(level), _MAX_THRESHOLD), 2)
    return Confidence(confidence.weights, np.maximum(confidence.thresholds, least))


def lowered_for_examples(confidence: Confidence, bags: Bags, marked: Sequence[bool]) -> Confidence:
    """Lower any threshold at which a species' own training examples, given as `bags`, would go unnamed.

    `marked` says for each species whether a person chose stretches or boxes of it.
    """
    logits, thresholds = bags.logits(confidence.weights), confidence.thresholds.copy()
    for species in np.unique(bags.species[bags.present]):
        share = _UNNAMED_MARKED if marked[species] else _UNNAMED_WHOLE
        weakest = np.quantile(logits[bags.present & (bags.species == species)], share, method="lower")
        most = max(_MIN_THRESHOLD, round(float(logistic(weakest - _EXAMPLE_MARGIN)), 2))
        thresholds[species] = min(thresholds[species], most)
    return Confidence(confidence.weights, thresholds)
