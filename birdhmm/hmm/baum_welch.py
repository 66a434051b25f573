"""The expectation step of Baum-Welch, in the log domain (Rabiner, Proc. IEEE 77(2), 1989)."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.core.errors import UsageError
from birdhmm.hmm.model import Hmm, Sequences
from birdhmm.jit.kernels import IMPOSSIBLE, kernel

_MAX_LOG_GAP = 20  # of two log probabilities this far apart, the smaller is left out of their sum
_MIN_OCCUPANCY = 1e-20  # smaller occupancies become 0


@dataclass(frozen=True)
class Statistics:
    """The sufficient statistics of one pass over the data. Sums are about the model's current means."""

    log_likelihoods: FloatArray  # (sequences,): summed over all paths
    counts: FloatArray  # (states, components): occupancy, in frames
    first: FloatArray  # (states, components, dimensions): occupancy-weighted sums of (x - mean)
    second: FloatArray  # the same for (x - mean)^2


Engine = Callable[[Hmm, Sequences], Statistics]  # an implementation of the expectation step


def expectations(hmm: Hmm, data: Sequences) -> Statistics:
    """Run forward-backward on every sequence. Each needs at least as many frames as the model has states."""
    if data.lengths.min() < hmm.states:
        raise ValueError(f"a sequence is too short to pass through {hmm.states} states")
    columns = single(data.frames.T)
    cells = hmm.emissions.log_densities(columns)
    log_likelihoods = np.empty(len(data))
    _forward_backward(cells, data.offsets, *hmm.log_transitions, log_likelihoods)
    return Statistics(log_likelihoods, *hmm.emissions.moments(columns, cells))


@kernel
def _forward_backward(
    cells: FloatArray,
    offsets: IntArray,
    log_stay: FloatArray,
    log_move: FloatArray,
    log_likelihoods: FloatArray,
) -> None:
    """Turn `cells`, shape (states, frames), from log emission densities into state occupancies.

    The forward pass leaves in each cell the share of its probability that came by staying. The backward
    pass hands occupancy back along those shares, so it needs no logarithms and cannot underflow.
    """
    states = len(cells)
    alpha = np.empty(states)
    gamma = np.empty(states)
    for sequence in range(len(offsets) - 1):
        start, end = offsets[sequence], offsets[sequence + 1]
        for s in range(states):
            alpha[s] = IMPOSSIBLE
            gamma[s] = 0.0
        alpha[0] = cells[0, start]
        for t in range(start + 1, end):
            for s in range(states - 1, -1, -1):
                stayed = alpha[s] + log_stay[s]
                moved = alpha[s - 1] + log_move[s - 1] if s else IMPOSSIBLE
                gap = abs(stayed - moved)
                lesser = np.exp(-gap) if gap < _MAX_LOG_GAP else 0.0
                alpha[s] = max(stayed, moved) + (np.log(1 + lesser) if gap < _MAX_LOG_GAP else 0.0) + cells[s, t]
                cells[s, t] = (1.0 if stayed >= moved else lesser) / (1 + lesser)
        log_likelihoods[sequence] = alpha[-1] + log_move[-1]
        gamma[-1] = 1.0
        for t in range(end - 1, start - 1, -1):
            for s in range(states):
                here, share = gamma[s], cells[s, t]
                cells[s, t] = here if here > _MIN_OCCUPANCY else 0.0
                if s and t > start:
                    gamma[s] = here * share
                    gamma[s - 1] += here * (1 - share)


def load_engine(name: str) -> Engine:
    """The expectation step that `--engine` names: `numba`, or `pomegranate` if that extra is installed."""
    if name == "numba":
        return expectations
    if find_spec("pomegranate") is None:
        raise UsageError(
            "--engine pomegranate needs the extra birdhmm[pomegranate]: "
            "in the birdhmm checkout, run pip install '.[pomegranate]'"
        )
    from birdhmm.hmm import pomegranate_engine

    return pomegranate_engine.expectations
