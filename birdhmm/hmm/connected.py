"""Viterbi through a network of HMM states, as for connected speech, on input of any length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, offsets_of, single
from birdhmm.jit.kernels import IMPOSSIBLE, kernel

Arc = tuple[int, int, float]  # from a node, to a node, with a log probability


@dataclass(frozen=True)
class StateNetwork:
    """Nodes that each emit one frame, and the arcs between them. Several nodes may share an emission."""

    emission: IntArray  # (nodes,) each node's row of the log densities
    offsets: IntArray  # (nodes + 1,) the arcs into node n are offsets[n]:offsets[n + 1]
    sources: IntArray  # (arcs,)
    log_probabilities: FloatArray  # (arcs,)
    initial: FloatArray  # (nodes,) the log probability of being there just before the first frame
    final: FloatArray  # (nodes,) and of ending there

    @classmethod
    def of_arcs(cls, emission: Sequence[int], arcs: Iterable[Arc], *, start: int, ends: Iterable[int]) -> Self:
        """A network whose paths begin with an arc out of `start`, and end at one of `ends`."""
        sources, targets, log_probabilities = map(np.array, zip(*arcs, strict=True))
        order = np.argsort(targets, kind="stable")
        initial, final = np.full((2, len(emission)), IMPOSSIBLE)
        initial[start], final[list(ends)] = 0, 0
        offsets = offsets_of(np.bincount(targets, minlength=len(emission)))
        return cls(np.array(emission), offsets, sources[order], single(log_probabilities[order]), initial, final)


def best_path(network: StateNetwork, chunks: Iterable[FloatArray], *, lag: int) -> Iterator[IntArray]:
    """Yield the nodes of the best path in pieces, from chunks of log densities with shape (rows, frames).

    A frame is decided once `lag` more have been seen, so memory does not grow with the input. The path is the exact
    one as long as all surviving paths agree that far back.
    """
    scores = network.initial.copy()
    pointers = np.empty((0, len(scores)), np.int32)
    for densities in chunks:
        if len(pointers) > lag:
            yield _traced(pointers, int(scores.argmax()))[: len(pointers) - lag]
            pointers = pointers[len(pointers) - lag :]
        kept, pointers = pointers, np.empty((len(pointers) + densities.shape[1], len(scores)), np.int32)
        pointers[: len(kept)] = kept
        arcs = network.offsets, network.sources, network.log_probabilities
        _advance(np.ascontiguousarray(densities, np.float32), network.emission, *arcs, scores, pointers[len(kept) :])
    yield _traced(pointers, int((scores + network.final).argmax()))


def _traced(pointers: IntArray, node: int) -> IntArray:
    path = np.empty(len(pointers), np.int64)
    _trace(pointers, node, path)
    return path


@kernel
def _trace(pointers: IntArray, node: int, path: IntArray) -> None:
    for t in range(len(path) - 1, -1, -1):
        path[t] = node
        node = pointers[t, node]


@kernel
def _advance(
    densities: FloatArray,
    emission: IntArray,
    offsets: IntArray,
    sources: IntArray,
    log_probabilities: FloatArray,
    scores: FloatArray,
    pointers: IntArray,
) -> None:
    """Carry `scores` over the frames in place, keeping the best at 0 so that they never lose precision."""
    new = np.empty_like(scores)
    for t in range(len(pointers)):
        top = IMPOSSIBLE
        for node in range(len(scores)):
            best, origin = IMPOSSIBLE, np.uint64(node)
            for arc in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
                source = np.uint64(sources[arc])
                score = scores[source] + log_probabilities[arc]
                origin = source if score > best else origin
                best = max(best, score)
            pointers[t, node] = origin
            new[node] = best + densities[np.uint64(emission[node]), t]
            top = max(top, new[node])
        for node in range(len(scores)):
            scores[node] = new[node] - top
