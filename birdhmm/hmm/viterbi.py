"""Viterbi scores of many sequences on many models (Rabiner, Proc. IEEE 77(2), 1989).

For single-Gaussian models, each SIMD lane holds a model. A mixture model's time goes into its emissions, so there
each lane holds a frame.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.hmm.model import Hmm, Sequences
from birdhmm.jit.kernels import IMPOSSIBLE, kernel
from birdhmm.jit.vectors import LANES, aligned, load, maximum, padded, splat, store


class _Bank:
    """Single-Gaussian models with the same number of states, packed to be scored LANES at a time."""

    def __init__(self, hmms: Sequence[Hmm]) -> None:
        tables = []
        for hmm in hmms:
            log_peaks, means, scales = hmm.emissions.terms
            tables.append(np.column_stack([*hmm.log_transitions, log_peaks, (means * scales)[:, 0], scales[:, 0]]))
        stacked = padded(np.stack(tables, axis=-1))
        # Shape (vectors, states, 3 + 2 * dimensions, LANES): each vector's models fit the first-level cache.
        self._tables = padded(np.moveaxis(stacked.reshape(*stacked.shape[:2], -1, LANES), 2, 0))
        self._count = len(hmms)

    def scores(self, frames: FloatArray, offsets: IntArray) -> FloatArray:
        out = np.empty((len(offsets) - 1, len(self._tables) * LANES), np.float32)
        _viterbi_lanes(frames, offsets, self._tables, (0,) * frames.shape[1], out)
        return out[:, : self._count]


class ViterbiScorer:
    """A set of HMMs, prepared once for scoring."""

    def __init__(self, hmms: Sequence[Hmm]) -> None:
        self._states = np.array([hmm.states for hmm in hmms])
        self._mixtures = {index: hmm for index, hmm in enumerate(hmms) if hmm.components > 1}
        groups: defaultdict[int, list[int]] = defaultdict(list)
        for index, hmm in enumerate(hmms):
            if hmm.components == 1:
                groups[hmm.states].append(index)
        self._banks = [(indices, _Bank([hmms[index] for index in indices])) for indices in groups.values()]

    def scores(self, data: Sequences) -> FloatArray:
        """Log-likelihood of the best path, shape (sequences, models); -inf where a sequence is too short."""
        frames, columns = single(data.frames), single(data.frames.T)
        out = np.empty((len(self._states), len(data)))
        for indices, bank in self._banks:
            out[indices] = bank.scores(frames, data.offsets).T
        for index, hmm in self._mixtures.items():
            _viterbi(hmm.emissions.log_densities(columns), data.offsets, *hmm.log_transitions, out[index])
        return np.where(data.lengths[:, None] < self._states, -np.inf, out.T)


@kernel
def _viterbi(
    emissions: FloatArray, offsets: IntArray, log_stay: FloatArray, log_move: FloatArray, out: FloatArray
) -> None:
    best = np.empty(len(emissions))
    for sequence in range(len(out)):
        for s in range(len(best)):
            best[s] = IMPOSSIBLE
        best[0] = emissions[0, offsets[sequence]]
        for t in range(offsets[sequence] + 1, offsets[sequence + 1]):
            for s in range(len(best) - 1, 0, -1):
                best[s] = max(best[s] + log_stay[s], best[s - 1] + log_move[s - 1]) + emissions[s, t]
            best[0] += log_stay[0] + emissions[0, t]
        out[sequence] = best[-1] + log_move[-1]


@kernel
def _viterbi_lanes(
    frames: FloatArray, offsets: IntArray, tables: FloatArray, axes: tuple[int, ...], out: FloatArray
) -> None:
    """Best-path scores on a `_Bank`. Its rows are log stay, log move, log peak, scaled means and scales.

    Only the length of `axes` is used. It is part of the tuple's type, so the loop over dimensions is unrolled.
    """
    vectors, states, rows, _ = tables.shape
    dimensions = len(axes)
    best = aligned(states * LANES)
    for vector in range(vectors):
        for sequence in range(len(offsets) - 1):
            for s in range(states):
                store(best, s * LANES, IMPOSSIBLE)
            for t in range(offsets[sequence], offsets[sequence + 1]):
                frame = frames[t]
                entering = splat(0 if t == offsets[sequence] else IMPOSSIBLE)
                for s in range(states):
                    at = (vector * states + s) * rows * LANES
                    emission = load(tables, at + 2 * LANES)
                    for d in range(dimensions):
                        z = frame[d] * load(tables, at + (3 + dimensions + d) * LANES) - load(
                            tables, at + (3 + d) * LANES
                        )
                        emission -= z * z
                    before = load(best, s * LANES)
                    store(best, s * LANES, maximum(before + load(tables, at), entering) + emission)
                    entering = before + load(tables, at + LANES)
            last = ((vector + 1) * states - 1) * rows * LANES
            store(
                out,
                (sequence * vectors + vector) * LANES,
                load(best, (states - 1) * LANES) + load(tables, last + LANES),
            )
