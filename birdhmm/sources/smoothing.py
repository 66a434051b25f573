"""From a source's log odds at each step to the steps in which it is active."""

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.jit.kernels import kernel
from birdhmm.sources.activity import across_pauses


def best_path(log_odds: FloatArray, sounding: BoolArray, switch_cost: float) -> BoolArray:
    """The Viterbi path of a two-state HMM, shape (steps,). Steps that are not `sounding` give no evidence."""
    on = np.empty(len(log_odds), bool)
    _best_path(np.where(sounding, log_odds, 0).astype(np.float64), switch_cost, on)
    return on


def active_sources(
    present: BoolArray, timing: FloatArray, out_of_set: BoolArray, sounding: BoolArray, *, step_s: float
) -> BoolArray:
    """When each class and then `other` is active, shape (classes + 1, steps), with short pauses filled.

    `timing` has the log odds that a class which is `present` sounds in a step. `other` is an out-of-set source, or
    sound in which no class is present.
    """
    rows = [_active_while(*own, sounding) for own in zip(present, timing, strict=True)]
    rows.append(sounding & (out_of_set | ~present.any(axis=0)))
    active = np.array([across_pauses(row, step_s=step_s) for row in rows])
    active[-1] &= out_of_set | ~active[:-1].any(axis=0)
    return active


def _active_while(present: BoolArray, log_odds: FloatArray, sounding: BoolArray) -> BoolArray:
    """In each run of `present`, the sounding steps whose `log_odds` of activity are positive, or else the best one."""
    active = np.zeros(len(present), bool)
    for run in np.split(np.arange(len(present)), np.flatnonzero(np.diff(present)) + 1):
        if present[run[0]] and len(audible := run[sounding[run]]):
            active[audible] = log_odds[audible] >= min(0, log_odds[audible].max())
    return active


@kernel
def _best_path(log_odds: FloatArray, switch_cost: float, on: BoolArray) -> None:
    """Fill `on`. Only the score of on less that of off is needed."""
    margin = np.empty(len(log_odds))
    for t in range(len(log_odds)):
        margin[t] = log_odds[t] + (min(switch_cost, max(-switch_cost, margin[t - 1])) if t else 0.0)
    for t in range(len(log_odds) - 1, -1, -1):
        on[t] = margin[t] > (0.0 if t == len(log_odds) - 1 else -switch_cost if on[t + 1] else switch_cost)
