"""Forced alignment of HMMs joined end to end: the expectation step of embedded Viterbi training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.hmm.connected import Arc, StateNetwork, best_path

_STRAYING_COST = 1000.0  # of each frame by which a state lies outside its window; finite, so a path always exists


@dataclass(frozen=True)
class Link:
    """One left-to-right model in a chain, with the window of frames that it should keep to."""

    states: range  # rows of the log densities
    first: int
    end: int
    optional: bool = False  # as a pause between words is


def align(chain: Sequence[Link], densities: FloatArray, stay: FloatArray) -> tuple[IntArray, IntArray] | None:
    """Each frame's link and state on the best path through the chain, or None if there are too few frames.

    `densities` are logs with shape (states, frames), and `stay` is each state's probability of a self-transition.
    """
    frames = np.arange(densities.shape[1])
    if len(frames) < sum(len(link.states) for link in chain if not link.optional):
        return None
    state = np.array([state for link in chain for state in link.states])
    owner = np.repeat(np.arange(len(chain)), [len(link.states) for link in chain])
    log_stay, log_move = np.log(stay[state]).tolist(), [*np.log1p(-stay[state]).tolist(), 0.0]
    arcs: list[Arc] = []
    node, exits = 0, [len(state)]  # a last node, which no arc enters, stands for the start
    for link in chain:
        entries = exits
        for _ in link.states:
            arcs += [(node, node, log_stay[node]), *((other, node, log_move[other]) for other in entries)]
            entries, node = [node], node + 1
        exits = entries + exits if link.optional else entries
    network = StateNetwork.of_arcs([*range(len(state)), 0], arcs, start=len(state), ends=exits)
    first, end = np.array([(link.first, link.end) for link in chain]).T[:, :, None]
    costs = np.float32(_STRAYING_COST) * np.maximum(0, np.maximum(first - frames, frames + 1 - end), dtype=np.float32)
    [path] = best_path(network, [densities[state] - costs[owner]], lag=len(frames))
    return owner[path], state[path]
