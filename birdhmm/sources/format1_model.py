"""Decode with the networks of format 1, which judge each class apart. They keep their answers; nothing trains them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar, Self

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.core.config import EnumerateSettings, SourceSettings
from birdhmm.dsp.highpass import high_passed
from birdhmm.nn.layers import Dense, Patches, Pool, Relu
from birdhmm.nn.network import Network
from birdhmm.sources.activity import Activity
from birdhmm.sources.bands import FINE_BANDS, SAMPLE_RATE_HZ
from birdhmm.sources.format1_features import STEP_FRAMES, stream_features
from birdhmm.sources.method import Arrays
from birdhmm.sources.silence import is_silent
from birdhmm.sources.smoothing import active_sources, best_path

_LAYERS = (Patches(4, 2), Dense(1), Relu(), Dense(2), Relu(), Pool(), Dense(3), Relu(), Dense(4))
_STEP_S = STEP_FRAMES * FINE_BANDS.hop_s
_CUTOFF_HZ = 20  # of the high-pass filter
_BATCH_STEPS = 64  # given to the networks at once
_THRESHOLD_WITH_MACHINE = 2.5  # the log odds that a class needs while a machine sounds
_MACHINE_BIAS = 5.5  # added to the log odds of a machine


@dataclass(frozen=True)
class Format1Model:
    """An ensemble. Its logits say whether each source is in the 5 s around a step, and then in the step itself."""

    networks: list[Network]
    group: ClassVar[str] = "networks"
    gives_confidence: ClassVar[bool] = False

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: SourceSettings) -> Self:
        """The inverse of `arrays`."""
        return cls([Network(_LAYERS, {name: arrays[name][k] for name in arrays}) for k in range(settings.networks)])

    def arrays(self) -> Arrays:
        """The weights, with the network as the first axis of each array."""
        return {name: np.array([own.weights[name] for own in self.networks]) for name in self.networks[0].weights}

    def find(self, blocks: Iterable[FloatArray], settings: EnumerateSettings, *, top_hz: float) -> Activity:
        """The classes and `other` in each half second."""
        filtered = high_passed(blocks, cutoff_hz=_CUTOFF_HZ, sample_rate_hz=SAMPLE_RATE_HZ)
        steps, logits, silent = stream_features(FINE_BANDS.stream(filtered)), [], []
        while batch := list(islice(steps, _BATCH_STEPS)):
            features = np.array([values for values, _ in batch])
            logits.append(np.mean([network.logits(features) for network in self.networks], axis=0))
            silent += [is_silent(power.mean(axis=1), settings.self_noise_db, top_hz=top_hz) for _, power in batch]
        in_context, in_step = np.split(np.concatenate(logits).T.astype(np.float64), 2)
        active = _smooth(in_context, in_step, ~np.array(silent), settings)
        return Activity(active, _STEP_S, np.any(active, axis=0))


def _smooth(in_context: FloatArray, in_step: FloatArray, sounding: BoolArray, settings: EnumerateSettings) -> BoolArray:
    """Activity, shape (steps, classes + 1), from log odds of shape (classes + 1, steps)."""
    classes, cost = in_context[:-1], settings.switch_cost
    machine = best_path(in_context[-1] - np.maximum(0, classes.max(axis=0)) + _MACHINE_BIAS, sounding, cost)
    thresholds = np.where(machine, max(_THRESHOLD_WITH_MACHINE, settings.min_log_odds), settings.min_log_odds)
    present = np.array([best_path(row - thresholds, sounding, cost) for row in classes])
    return active_sources(present, in_step[:-1], machine, sounding, step_s=_STEP_S).T
