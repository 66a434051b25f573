"""The default method of enumeration: classify every half second, then smooth each class with a two-state HMM."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.core.config import EnumerateSettings
from birdhmm.jit.kernels import kernel
from birdhmm.nn.network import Network
from birdhmm.sources.activity import across_pauses
from birdhmm.sources.bands import FINE_BANDS
from birdhmm.sources.texture import CONTEXT_FRAMES, STEP_FRAMES, relative_level, step_features, texture

STEP_S = STEP_FRAMES * FINE_BANDS.hop_s
_BATCH_STEPS = 64  # given to the networks at once
# The log odds that a class needs while a machine sounds. A larger value reports fewer classes.
_THRESHOLD_WITH_MACHINE = 2.5
# Added to the log odds of a machine, since real ones are less distinct than the synthetic ones in training.
# A larger value reports `other` more often.
_MACHINE_BIAS = 5.5
# A recorder's self-noise is hiss whose spectrum, in dB against log frequency, is nearly a straight line.
_HISS_RANGE_HZ = (150, 7500)  # where the line is fitted
_HISS_SLOPE_DB = (-4.5, 1.5)  # its slope an octave: white or pink noise, give or take 1.5
_HISS_DEVIATION_DB = 5  # the most that any band may differ from it
_SILENCE_UNDER_NOISE_DB = 24  # this far under `self_noise_db`, any sound is taken for quantisation noise


@dataclass(frozen=True)
class PresenceModel:
    """An ensemble of networks, whose logits are averaged."""

    networks: list[Network]

    def decide(self, stream: Iterable[FloatArray], settings: EnumerateSettings, *, top_hz: float) -> BoolArray:
        """Which sources are active, shape (steps, classes + 1), in a stream of FINE_BANDS powers.

        The last column is `other`. `top_hz` is the highest frequency that the recording holds.
        """
        logits, silent, batch = [], [], []
        for features, power in _steps(stream):
            batch.append(features)
            silent.append(is_silent(power, settings.self_noise_db, top_hz=top_hz))
            if len(batch) == _BATCH_STEPS:
                logits.append(self._logits(batch))
                batch = []
        if batch:
            logits.append(self._logits(batch))
        in_context, in_step = np.split(np.concatenate(logits).T.astype(np.float64), 2)
        return smooth(in_context, in_step, ~np.array(silent), settings)

    def _logits(self, batch: list[FloatArray]) -> FloatArray:
        return np.mean([network.logits(np.array(batch)) for network in self.networks], axis=0)


def smooth(in_context: FloatArray, in_step: FloatArray, sounding: BoolArray, settings: EnumerateSettings) -> BoolArray:
    """Turn the networks' log odds into activity, shape (steps, classes + 1). The last column is `other`.

    Classes are independent, so the Viterbi path over all subsets is simply each class's own path. `other` is active
    where a machine is, or where there is sound that no class explains.

    Args:
        in_context: log odds, shape (classes + 1, steps), that a class is anywhere in the 5 s around a step. They
            decide whether it is present. The last row is for machines.
        in_step: the same for the step alone. They decide when a present class is active.
        sounding: shape (steps,), false where a step is silent.
    """

    def path(log_odds: FloatArray) -> BoolArray:
        on = np.empty(len(log_odds), bool)
        _best_path(np.where(sounding, log_odds, 0.0), settings.switch_cost, on)
        return on

    active = np.zeros(in_context.shape, bool)
    machine = path(in_context[-1] - np.maximum(0, in_context[:-1].max(axis=0)) + _MACHINE_BIAS)
    thresholds = np.where(machine, max(_THRESHOLD_WITH_MACHINE, settings.min_log_odds), settings.min_log_odds)
    explained = np.zeros(len(sounding), bool)
    for index in range(len(in_context) - 1):
        present = path(in_context[index] - thresholds)
        explained |= present
        for run in np.split(np.arange(len(present)), np.flatnonzero(np.diff(present)) + 1):
            if present[run[0]] and len(audible := run[sounding[run]]):
                active[index, audible] = in_step[index, audible] >= min(0, in_step[index, audible].max())
    active[-1] = sounding & (machine | ~explained)
    active = np.array([across_pauses(row, step_s=STEP_S) for row in active])
    active[-1] &= machine | ~active[:-1].any(axis=0)
    return active.T


def is_silent(power: FloatArray, self_noise_db: float, *, top_hz: float) -> bool:
    """Whether a step's band power (bands, frames) is silence, or only smooth hiss under `self_noise_db`."""
    centres_hz, bands = FINE_BANDS.edges_hz[1:-1], power.mean(axis=1)
    level_db = 10 * np.log10(bands.sum() + 1e-30)
    if not self_noise_db - _SILENCE_UNDER_NOISE_DB <= level_db < self_noise_db:
        return bool(level_db < self_noise_db)
    fitted = (centres_hz > _HISS_RANGE_HZ[0]) & (FINE_BANDS.edges_hz[2:] < min(top_hz, _HISS_RANGE_HZ[1]))
    octave = np.log2(centres_hz[fitted])
    density_db = 10 * np.log10(bands[fitted] / FINE_BANDS.weights[fitted].sum(axis=1) + 1e-30)
    slope, offset = np.polyfit(octave, density_db, 1)
    deviation_db = np.abs(density_db - slope * octave - offset).max()
    return bool(_HISS_SLOPE_DB[0] < slope < _HISS_SLOPE_DB[1] and deviation_db < _HISS_DEVIATION_DB)


def _steps(stream: Iterable[FloatArray]) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Yield each step's features and its band power. Two steps share a context, which stays inside the recording."""
    blocks = iter(stream)
    held, dropped, ended, first = next(blocks), 0, False, 0
    while True:
        start = max(0, first + STEP_FRAMES - CONTEXT_FRAMES // 2)
        while not ended and dropped + held.shape[1] < start + CONTEXT_FRAMES + STEP_FRAMES:
            if (block := next(blocks, None)) is None:
                ended = True
            else:
                spare = max(0, start - CONTEXT_FRAMES - dropped)
                held, dropped = np.hstack([held[:, spare:], block]), dropped + spare
        total = dropped + held.shape[1]
        start = max(0, min(start, total - CONTEXT_FRAMES))
        power = held[:, start - dropped :][:, :CONTEXT_FRAMES]
        level = relative_level(power)
        context = texture(level)
        for step in (first - start, first - start + STEP_FRAMES):
            if start + step and start + step + STEP_FRAMES // 2 > total:  # under half a step is left
                return
            yield step_features(level, context, step + STEP_FRAMES // 2), power[:, step : step + STEP_FRAMES]
        first += 2 * STEP_FRAMES


@kernel
def _best_path(log_odds: FloatArray, switch_cost: float, on: BoolArray) -> None:
    """Fill `on` with the Viterbi path of a two-state HMM. Only the score of on less that of off is needed."""
    margin = np.empty(len(log_odds))
    for t in range(len(log_odds)):
        margin[t] = log_odds[t] + (min(switch_cost, max(-switch_cost, margin[t - 1])) if t else 0.0)
    for t in range(len(log_odds) - 1, -1, -1):
        on[t] = margin[t] > (0.0 if t == len(log_odds) - 1 else -switch_cost if on[t + 1] else switch_cost)
