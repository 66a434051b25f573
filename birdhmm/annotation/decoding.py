"""Transcribe a stream of features, by Viterbi through all the HMMs under the grammar."""

from collections.abc import Iterable, Iterator

import numpy as np

from birdhmm.annotation.features import FRAME_RATE_HZ, stream_in_context
from birdhmm.annotation.model import NO_TYPE, Annotator
from birdhmm.annotation.syllables import Syllable
from birdhmm.core.arrays import FloatArray
from birdhmm.hmm.connected import Arc, StateNetwork, best_path

_ACOUSTIC_SCALE = 0.1  # frames overlap and share their context, so each is only this much new evidence
_SYLLABLE_COST = 1.0  # of entering any type, so that a syllable is not cut in two
_SONG_COST = 6.0  # of leaving a pause, so that a lone call or knock needs more evidence than a syllable in a song
_GAP_STAY = 0.98  # within a song, so that a long silence passes to the pause, where the last type is forgotten
_LAG_FRAMES = 4 * FRAME_RATE_HZ  # a frame is decided after so many more


class Transcriber:
    """An annotator with its network built, ready for any number of recordings."""

    def __init__(self, annotator: Annotator, grammar_weight: float) -> None:
        self._annotator, self._network = annotator, _network(annotator, grammar_weight)

    def __call__(self, spans: Iterable[FloatArray]) -> Iterator[Syllable]:
        """The syllables in consecutive spans from `over_floor`. They never overlap, and times count from frame 0.

        A score is the mean log-likelihood ratio a frame, of the syllable's states over the background. A syllable
        that the end of the audio cuts off is left out.
        """
        reached_s = 0.0
        for kind, first, end, total in self._runs(spans):
            start_s, end_s = (np.array([first, end]) / FRAME_RATE_HZ + self._annotator.shifts_s[kind]).tolist()
            start_s = max(start_s, reached_s)
            reached_s = max(end_s, start_s + 1 / FRAME_RATE_HZ)
            yield Syllable(start_s, reached_s, self._annotator.repertoire.labels[kind], total / (end - first))

    def _runs(self, spans: Iterable[FloatArray]) -> Iterator[tuple[int, int, int, float]]:
        """Each syllable's type, first frame, end frame, and sum of log-likelihood ratios."""
        acoustics = self._annotator.acoustics
        pending = np.empty((acoustics.other + 1, 0), np.float32)  # the ratios of frames that are not yet decided

        def densities() -> Iterator[FloatArray]:
            nonlocal pending
            for features in stream_in_context(spans):
                chunk = acoustics.log_densities(features @ acoustics.projection)
                chunk -= chunk[acoustics.silence :].max(axis=0)
                pending = np.concatenate([pending, chunk], axis=1)
                yield chunk * np.float32(_ACOUSTIC_SCALE)

        frame, kind, first, total = 0, NO_TYPE, 0, 0.0  # the last three are of the run in progress
        for nodes in best_path(self._network, densities(), lag=_LAG_FRAMES):
            states = self._network.emission[nodes]
            types, ratios = acoustics.type_of[states], pending[states, np.arange(len(states))]
            changes = np.flatnonzero(np.diff(types, prepend=kind)).tolist()
            *sums, rest = (float(part.sum()) for part in np.split(ratios, changes))
            for change, part in zip(changes, sums, strict=True):
                if kind != NO_TYPE:
                    yield kind, first, frame + change, total + part
                kind, first, total = types[change], frame + change, 0.0
            frame, total, pending = frame + len(states), total + rest, pending[:, len(states) :]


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
    return StateNetwork.of_arcs(emission, arcs, start=pause, ends=range(len(emission)))
