"""Transcribe a stream of features, by Viterbi through all the HMMs under the grammar."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from birdhmm.annotation.features import FRAME_RATE_HZ, stream_in_context
from birdhmm.annotation.model import NO_TYPE, Annotator
from birdhmm.annotation.syllables import SONG_SYLLABLES, Syllable, songs_in
from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.hmm.connected import Arc, StateNetwork, best_path

_ACOUSTIC_SCALE = 0.1  # frames overlap and share their context, so each is only this much new evidence
_SYLLABLE_COST = 1.0  # of entering any type, so that a syllable is not cut in two
_SONG_COST = 6.0  # of leaving a pause, so that a call or a knock needs more evidence than a syllable in a song
_LEAST_FIT = 0.45  # a syllable fits its type if it has this share of the type's usual score
_HELD_SYLLABLES = 100  # of a run are judged at once, so that hours of noise take no memory
_GAP_STAY = 0.98  # within a song, so that a long silence passes to the pause, where the last type is forgotten
_LAG_FRAMES = 4 * FRAME_RATE_HZ  # a frame is decided after so many more


class Transcriber:
    """An annotator with its network built, ready for any number of recordings."""

    def __init__(self, annotator: Annotator, grammar_weight: float) -> None:
        self._annotator, self._network = annotator, _network(annotator, grammar_weight)
        self._least = dict(zip(annotator.repertoire.labels, _LEAST_FIT * annotator.usual_scores, strict=True))

    def __call__(self, spans: Iterable[FloatArray]) -> Iterator[Syllable]:
        """The syllables in consecutive spans from `over_floor`. They never overlap, and times count from frame 0.

        A score is the mean log-likelihood ratio a frame, of the syllable's states over the background. A syllable
        that the end of the audio cuts off is left out.
        """
        return chain.from_iterable(map(self._credible, songs_in(self._syllables(spans))))

    def _credible(self, run: Iterator[Syllable]) -> Iterator[Syllable]:
        """All of a run in which enough syllables fit their types for it to be song, and otherwise only those."""
        while held := list(islice(run, _HELD_SYLLABLES)):
            fitting = [syllable for syllable in held if (syllable.score or 0) >= self._least[syllable.label]]
            yield from chain(held, run) if len(fitting) >= SONG_SYLLABLES else fitting

    def _syllables(self, spans: Iterable[FloatArray]) -> Iterator[Syllable]:
        labels, shifts_s, reached_s = self._annotator.repertoire.labels, self._annotator.shifts_s.tolist(), 0.0
        for kind, first, end, total in self._runs(spans):
            start_s = max(first / FRAME_RATE_HZ + shifts_s[kind][0], reached_s)
            reached_s = max(end / FRAME_RATE_HZ + shifts_s[kind][1], start_s + 1 / FRAME_RATE_HZ)
            yield Syllable(start_s, reached_s, labels[kind], total / (end - first))

    def _runs(self, spans: Iterable[FloatArray]) -> Iterator[tuple[int, int, int, float]]:
        """Each syllable's type, first frame, end frame, and sum of log-likelihood ratios."""
        acoustics = self._annotator.acoustics
        pending: deque[FloatArray] = deque()  # the log densities of frames that are not yet decided

        def densities() -> Iterator[FloatArray]:
            for features in stream_in_context(spans):
                pending.append(acoustics.log_densities(features @ acoustics.projection))
                yield pending[-1]

        def ratios_of(states: IntArray) -> Iterator[FloatArray]:
            while len(states):
                chunk = pending.popleft()
                own, states = states[: chunk.shape[1]], states[chunk.shape[1] :]
                yield chunk[own, np.arange(len(own))] - chunk[acoustics.silence :, : len(own)].max(axis=0)
                pending.extendleft([chunk[:, len(own) :]] * (len(own) < chunk.shape[1]))

        frame, kind, first, total = 0, NO_TYPE, 0, 0.0  # the last three are of the run in progress
        for nodes in best_path(self._network, densities(), lag=_LAG_FRAMES):
            states = self._network.emission[nodes]
            types, running = acoustics.type_of[states], np.concatenate([[0.0], *ratios_of(states)]).cumsum()
            changes = np.flatnonzero(np.diff(types, prepend=kind)).tolist()
            *sums, rest = np.diff(running[[0, *changes, -1]]).tolist()
            for change, part in zip(changes, sums, strict=True):
                if kind != NO_TYPE:
                    yield kind, first, frame + change, total + part
                kind, first, total = types[change], frame + change, 0.0
            frame, total = frame + len(states), total + rest


def _network(annotator: Annotator, grammar_weight: float) -> StateNetwork:
    """A node for each state, and one more for the silence after each type, which remembers that type for the grammar.

    The node of the silence state itself is the pause between songs, and only there can other sound come.
    """
    acoustics = annotator.acoustics
    pause, other, firsts = acoustics.silence, acoustics.other, acoustics.offsets[:-1].tolist()
    order = grammar_weight * np.log(annotator.repertoire.bigram)
    stay, move = _ACOUSTIC_SCALE * np.log([acoustics.stay, 1 - acoustics.stay])

    def onward(node: int, row: int, weight: float) -> list[Arc]:
        return [(node, first, weight + order[row, kind] - _SYLLABLE_COST) for kind, first in enumerate(firsts)]

    arcs = [(source, target, 0.0) for source in (pause, other) for target in (pause, other)]
    arcs += onward(pause, -1, -_SONG_COST) + [(state, state, stay[state]) for state in range(pause)]
    for kind, (first, end) in enumerate(zip(firsts, acoustics.offsets[1:].tolist(), strict=True)):
        gap, quiet = end - 1, other + 1 + kind
        arcs += [(state, state + 1, move[state]) for state in range(first, gap)]
        arcs += [(gap, quiet, move[gap]), (quiet, quiet, np.log(_GAP_STAY)), (quiet, pause, order[kind, -1])]
        arcs += onward(gap, kind, move[gap]) + onward(quiet, kind, 0)
    emission = [*range(other + 1), *[pause] * len(firsts)]
    # Dividing the arcs gives the same path as scaling every density, for less work.
    scaled = ((source, target, weight / _ACOUSTIC_SCALE) for source, target, weight in arcs)
    return StateNetwork.of_arcs(emission, scaled, start=pause, ends=range(len(emission)))
