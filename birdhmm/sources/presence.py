"""The default method: judge each class every half second, then smooth each with a two-state HMM."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.core.config import EnumerateSettings
from birdhmm.jit.kernels import kernel
from birdhmm.nn.network import Network
from birdhmm.sources.activity import across_pauses
from birdhmm.sources.bands import FINE_BANDS
from birdhmm.sources.texture import CONTEXT_FRAMES, STEP_FRAMES, describe_step, relative_level, texture

STEP_S = STEP_FRAMES * FINE_BANDS.hop_s
_BATCH_STEPS = 64
_DOUBT, _DOUBT_BESIDE_MACHINE = 0.3, 2.5  # the log odds that a class needs
_MACHINE_LEAD = 5.5  # real machines are less plain than the synthetic ones that the network has heard
_HISS_RIPPLE_DB = 5
_HISS_SLOPE_DB = (-4.5, 1.5)  # an octave: white or pink, give or take
_DEAD_DB = 24  # this far under the self-noise floor, even a sound with structure is rounding


@dataclass(frozen=True)
class PresenceModel:
    networks: list[Network]

    def decide(self, stream: Iterable[FloatArray], settings: EnumerateSettings, *, top_hz: float) -> BoolArray:
        """Shape (steps, classes + 1), from a stream of FINE_BANDS powers. The last column is `other`."""
        logits, silent, batch = [], [], []
        for features, power in _steps(stream):
            batch.append(features)
            silent.append(is_silent(power, settings.self_noise_db, top_hz=top_hz))
            if len(batch) == _BATCH_STEPS:
                logits.append(self._logits(batch))
                batch = []
        if batch:
            logits.append(self._logits(batch))
        around, now = np.split(np.concatenate(logits).T.astype(np.float64), 2)
        return smooth(around, now, ~np.array(silent), settings.switch_cost)

    def _logits(self, batch: list[FloatArray]) -> FloatArray:
        return np.mean([network.logits(np.array(batch)) for network in self.networks], axis=0)


def smooth(around: FloatArray, now: FloatArray, sounding: BoolArray, switch_cost: float) -> BoolArray:
    """`around` and `now`, shape (classes + 1, steps), are log odds of a sound within the context, and just then.

    The first decides whether a class is there, and the second when. Classes are independent, so the
    best path over all subsets is simply each class's own best path. The last row is that of machines.
    """

    def path(log_odds: FloatArray) -> BoolArray:
        on = np.empty(len(log_odds), bool)
        _best_path(np.where(sounding, log_odds, 0.0), switch_cost, on)
        return on

    active = np.zeros(around.shape, bool)
    machine = path(around[-1] - np.maximum(0, around[:-1].max(axis=0)) + _MACHINE_LEAD)
    explained = np.zeros(len(sounding), bool)
    for index in range(len(around) - 1):
        present = path(around[index] - np.where(machine, _DOUBT_BESIDE_MACHINE, _DOUBT))
        explained |= present
        for run in np.split(np.arange(len(present)), np.flatnonzero(np.diff(present)) + 1):
            if present[run[0]] and len(heard := run[sounding[run]]):
                active[index, heard] = now[index, heard] >= min(0, now[index, heard].max())
    active[-1] = sounding & (machine | ~explained)
    active = np.array([across_pauses(row, step_s=STEP_S) for row in active])
    active[-1] &= machine | ~active[:-1].any(axis=0)
    return active.T


def is_silent(power: FloatArray, self_noise_db: float, *, top_hz: float) -> bool:
    """Whether a step, shape (bands, frames), holds nothing, or only faint hiss with a smooth spectrum."""
    centres_hz, bands = FINE_BANDS.edges_hz[1:-1], power.mean(axis=1)
    level_db = 10 * np.log10(bands.sum() + 1e-30)
    if not self_noise_db - _DEAD_DB <= level_db < self_noise_db:
        return bool(level_db < self_noise_db)
    judged = (centres_hz > 150) & (FINE_BANDS.edges_hz[2:] < min(top_hz, 7500))
    octave = np.log2(centres_hz[judged])
    density_db = 10 * np.log10(bands[judged] / FINE_BANDS.weights[judged].sum(axis=1) + 1e-30)
    slope, offset = np.polyfit(octave, density_db, 1)
    ripple_db = np.abs(density_db - slope * octave - offset).max()
    return bool(_HISS_SLOPE_DB[0] < slope < _HISS_SLOPE_DB[1] and ripple_db < _HISS_RIPPLE_DB)


def _steps(stream: Iterable[FloatArray]) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Each step's features, and its own frames. Two steps share a context, which stays inside the recording."""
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
            if start + step and start + step + STEP_FRAMES // 2 > total:  # a scrap at the end joins the step before
                return
            yield describe_step(level, context, step + STEP_FRAMES // 2), power[:, step : step + STEP_FRAMES]
        first += 2 * STEP_FRAMES


@kernel
def _best_path(log_odds: FloatArray, switch_cost: float, on: BoolArray) -> None:
    """Viterbi with two states, which needs only the lead of `on` over `off`."""
    lead = np.empty(len(log_odds))
    for t in range(len(log_odds)):
        lead[t] = log_odds[t] + (min(switch_cost, max(-switch_cost, lead[t - 1])) if t else 0.0)
    for t in range(len(log_odds) - 1, -1, -1):
        on[t] = lead[t] > (0.0 if t == len(log_odds) - 1 else -switch_cost if on[t + 1] else switch_cost)
