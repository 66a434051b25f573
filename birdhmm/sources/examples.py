"""Training mixtures for the default method, made from varied copies of a user's clips."""

from collections.abc import Sequence

import numpy as np
import scipy.fft

from birdhmm.core.arrays import FloatArray, single
from birdhmm.dsp.highpass import high_passed
from birdhmm.simulate.sounds import machine, shaped_noise
from birdhmm.sources.activity import ACTIVITY_HOP, real_activity
from birdhmm.sources.bands import FINE_BANDS
from birdhmm.sources.bands import SAMPLE_RATE_HZ as RATE
from birdhmm.sources.texture import CONTEXT_FRAMES, STEP_FRAMES, describe_step, relative_level, texture

OFFSET_CUTOFF_HZ = 20
_SAMPLES = CONTEXT_FRAMES * FINE_BANDS.hop
COPIES = 24  # of each class, shared by one batch of mixtures
_PITCH_OCTAVES = 0.45
_MICROPHONE_DB, _TILT_DB = 5.5, 2  # standard deviations: of each octave's gain, and of the slope an octave


def varied(rng: np.random.Generator, clip: FloatArray) -> FloatArray:
    """Five seconds of a clip: faster or slower, through another microphone, and perhaps with an echo. Unit power."""
    length = scipy.fft.next_fast_len(round(_SAMPLES * 2 ** (rng.uniform(-1, 1) * _PITCH_OCTAVES)), real=True)
    loud = np.flatnonzero(real_activity(clip))
    start = (rng.choice(loud) * ACTIVITY_HOP if len(loud) else 0) - rng.integers(length * 9 // 10)
    spectrum = scipy.fft.rfft(clip.take(np.arange(start, start + length), mode="wrap"))[: _SAMPLES // 2 + 1]
    octave = np.log2(1 + np.arange(len(spectrum)) * RATE / _SAMPLES / 100)
    gain_db = np.interp(octave, np.arange(8), rng.normal(0, _MICROPHONE_DB, 8) + np.arange(8) * rng.normal(0, _TILT_DB))
    spectrum *= single(10 ** (gain_db / 20))
    if rng.random() < 0.3:
        response = rng.standard_normal(RATE) * np.exp(-np.arange(RATE) / RATE / rng.uniform(0.03, 0.2))
        response *= rng.uniform(0.1, 1) / np.linalg.norm(response)
        spectrum *= 1 + scipy.fft.rfft(single(response), _SAMPLES)[: len(spectrum)]
    if len(spectrum) <= _SAMPLES // 2:  # a slowed copy has an empty top band; its own highest sounds fill it
        spectrum = np.pad(spectrum, (0, _SAMPLES // 2 + 1 - len(spectrum)), mode="reflect")
    copy = scipy.fft.irfft(spectrum, _SAMPLES)
    return copy / max(copy.std(), np.float32(1e-20))


def make_examples(
    clips: Sequence[Sequence[FloatArray]], count: int, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Features of one step of each mixture, and its targets: each class and `other` around it, then in it."""
    classes = len(clips)
    copies = [
        [varied(rng, own[k % len(own)]) for k in rng.permutation(max(COPIES, len(own)))[:COPIES]] for own in clips
    ]
    machines = [single(machine(rng, _SAMPLES)) for _ in range(COPIES)]
    hisses = [shaped_noise(rng, _SAMPLES, lambda hz: (hz + 50) ** -rng.uniform(0, 0.6)) for _ in range(4)]
    hums = [_hum(rng) for _ in range(4)]

    def pick(choices: Sequence[FloatArray], gain_db: float) -> FloatArray:
        return np.roll(choices[int(rng.integers(len(choices)))], rng.integers(_SAMPLES)) * np.float32(
            10 ** (gain_db / 20)
        )

    features, targets = [], np.zeros((count, 2, classes + 1), np.float32)
    for target in targets:
        sources = min(classes, rng.choice(5, p=[0.16, 0.27, 0.27, 0.26, 0.04]))
        length = _SAMPLES if rng.random() < 0.9 else int(rng.integers(RATE, _SAMPLES))
        centre = int(rng.integers(length // FINE_BANDS.hop - 3))
        first, last = (max(0, centre + side * STEP_FRAMES // 2) * FINE_BANDS.hop // ACTIVITY_HOP for side in (-1, 1))
        spread_db = rng.choice([1, 4, 9])
        mixture = np.zeros(_SAMPLES, np.float32) if sources else pick(machines, 0)
        if not sources:
            target[:, classes] = 1
            # Real machines are recorded outdoors too, and their backdrop should not pass for a class.
            for index in rng.permutation(classes)[: rng.integers(3)]:
                mixture += pick(copies[index], rng.uniform(-30, -3))
        for index in rng.permutation(classes)[:sources]:
            source = pick(copies[index], rng.uniform(-spread_db, spread_db))
            if rng.random() < 0.3:  # two of a kind
                source = (source + pick(copies[index], rng.uniform(-spread_db, spread_db))) * np.float32(0.5**0.5)
            if rng.random() < 0.3:  # it starts or stops within the context
                edge = rng.integers(length // 10, length * 9 // 10)
                kept = slice(edge, None) if rng.random() < 0.5 else slice(edge)
                if source[:length][kept].var() > 0.2 * source.var():
                    whole, source = source, np.zeros_like(source)
                    source[kept] = whole[kept]
            if source[:length].var() > 0.05 * source.var():
                target[:, index] = 1, real_activity(source[:length])[first : last + 1].any()
                mixture += source
        for chance, choices, gains_db in ((0.5, hisses, (-60, -25)), (0.15, hums, (-15, 30))):
            if rng.random() < chance:
                mixture += pick(choices, rng.uniform(*gains_db))
        [filtered] = np.hstack(
            [*high_passed([mixture[:length, None]], cutoff_hz=OFFSET_CUTOFF_HZ, sample_rate_hz=RATE)]
        )
        level = relative_level(FINE_BANDS.power(filtered))
        features.append(describe_step(level, texture(level), centre).astype(np.float16))
    return np.array(features), targets.reshape(count, -1)


def _hum(rng: np.random.Generator) -> FloatArray:
    phase = single(2 * np.pi * (rng.choice([50, 60]) * np.arange(_SAMPLES) / RATE % 1))
    amplitudes = [1, *(rng.random(4) ** 2 * rng.uniform(0, 0.6))]
    return single(np.sum([amplitude * np.sin(k * phase) for k, amplitude in enumerate(amplitudes, 1)], axis=0))
