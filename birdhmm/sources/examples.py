"""Training data for the network: random mixtures of augmented copies of the user's clips."""

from collections.abc import Sequence

import numpy as np
import scipy.fft

from birdhmm.core.arrays import FloatArray, single
from birdhmm.dsp.highpass import high_passed
from birdhmm.simulate.sounds import machine, shaped_noise
from birdhmm.sources.activity import ACTIVITY_HOP, real_activity
from birdhmm.sources.bands import FINE_BANDS
from birdhmm.sources.bands import SAMPLE_RATE_HZ as RATE
from birdhmm.sources.texture import CONTEXT_FRAMES, STEP_FRAMES, relative_level, step_features, texture

OFFSET_CUTOFF_HZ = 20  # the high-pass filter that removes DC offset, in training and in use
COPIES = 24  # augmented copies of each class, shared by one batch of mixtures
_CONTEXT_SAMPLES = CONTEXT_FRAMES * FINE_BANDS.hop

# Augmentation of a clip. Pairs are the limits of a uniform draw.
_SPEED_OCTAVES = 0.45  # the largest change of speed, and so of pitch, either way
_EQ_POINTS, _EQ_KNEE_HZ = 8, 100  # a random equaliser has a gain at each whole value of log2(1 + f / knee)
_EQ_GAIN_DB, _EQ_TILT_DB = 5.5, 2  # standard deviations: of each gain, and of the slope an octave
_ECHO_CHANCE = 0.3
_ECHO_DECAY_S = (0.03, 0.2)  # the time constant of its amplitude
_ECHO_GAIN = (0.1, 1)  # relative to the direct sound

# Mixing. Gains are relative to a source of unit power.
_SOURCE_COUNT_CHANCES = (0.16, 0.27, 0.27, 0.26, 0.04)  # of 0 to 4 classes; with 0, a machine sounds instead
_SPREADS_DB = (1, 4, 9)  # each mixture takes one, and its sources' gains vary by up to that either way
_FULL_LENGTH_CHANCE = 0.9  # other mixtures last from 1 s up, as short recordings do
_PAIR_CHANCE = 0.3  # that a source is two individuals of its class
_ONSET_CHANCE = 0.3  # that a source starts or stops within the mixture,
_MIN_KEPT_POWER = 0.2  # provided that what remains has this share of its mean power
_MIN_PRESENT_POWER = 0.05  # a source with less of its mean power within a short mixture is left out
_MAX_BACKGROUND_CLASSES, _BACKGROUND_GAIN_DB = 2, (-30, -3)  # unlabelled classes behind a machine
_NOISE_COPIES = 4  # of hiss and of hum, shared by one batch
_HISS_CHANCE, _HISS_GAIN_DB = 0.5, (-60, -25)
_HISS_KNEE_HZ, _HISS_EXPONENT = 50, (0, 0.6)  # its amplitude is (f + knee) ** -exponent
_HUM_CHANCE, _HUM_GAIN_DB = 0.15, (-15, 30)
_MAINS_HZ = (50, 60)  # one or the other
_HUM_OVERTONES, _HUM_OVERTONE_GAIN = 4, (0, 0.6)  # relative to the fundamental


def augmented(rng: np.random.Generator, clip: FloatArray) -> FloatArray:
    """A 5 s excerpt of a clip at unit power, with a random speed, a random equaliser, and sometimes reverberation."""
    length = scipy.fft.next_fast_len(round(_CONTEXT_SAMPLES * 2 ** (rng.uniform(-1, 1) * _SPEED_OCTAVES)), real=True)
    loud = np.flatnonzero(real_activity(clip))
    # The excerpt holds an active frame somewhere in its first nine tenths.
    start = (rng.choice(loud) * ACTIVITY_HOP if len(loud) else 0) - rng.integers(length * 9 // 10)
    spectrum = scipy.fft.rfft(clip.take(np.arange(start, start + length), mode="wrap"))[: _CONTEXT_SAMPLES // 2 + 1]
    octave = np.log2(1 + np.arange(len(spectrum)) * RATE / _CONTEXT_SAMPLES / _EQ_KNEE_HZ)
    points = np.arange(_EQ_POINTS)
    gain_db = np.interp(octave, points, rng.normal(0, _EQ_GAIN_DB, _EQ_POINTS) + points * rng.normal(0, _EQ_TILT_DB))
    spectrum *= single(10 ** (gain_db / 20))
    if rng.random() < _ECHO_CHANCE:
        response = rng.standard_normal(RATE) * np.exp(-np.arange(RATE) / RATE / rng.uniform(*_ECHO_DECAY_S))
        response *= rng.uniform(*_ECHO_GAIN) / np.linalg.norm(response)
        spectrum *= 1 + scipy.fft.rfft(single(response), _CONTEXT_SAMPLES)[: len(spectrum)]
    if len(spectrum) <= _CONTEXT_SAMPLES // 2:  # a slowed copy has an empty top band; its own highest sounds fill it
        spectrum = np.pad(spectrum, (0, _CONTEXT_SAMPLES // 2 + 1 - len(spectrum)), mode="reflect")
    copy = scipy.fft.irfft(spectrum, _CONTEXT_SAMPLES)
    return copy / max(copy.std(), np.float32(1e-20))


def make_examples(
    clips: Sequence[Sequence[FloatArray]], count: int, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Simulate `count` mixtures of `clips`, which holds each class's mono audio at 16 kHz.

    Returns:
        The `step_features` of one random step of each mixture, shape (count, bands, features), in float16.
        The targets, 0 or 1, shape (count, 2 * (classes + 1)). The first half says whether each class, and then
        `other`, is anywhere in the mixture. The second half says whether it is active in that step.
    """
    classes = len(clips)
    copies = [
        [augmented(rng, own[k % len(own)]) for k in rng.permutation(max(COPIES, len(own)))[:COPIES]] for own in clips
    ]
    machines = [single(machine(rng, _CONTEXT_SAMPLES)) for _ in range(COPIES)]
    hisses = [
        shaped_noise(rng, _CONTEXT_SAMPLES, lambda hz: (hz + _HISS_KNEE_HZ) ** -rng.uniform(*_HISS_EXPONENT))
        for _ in range(_NOISE_COPIES)
    ]
    hums = [_hum(rng) for _ in range(_NOISE_COPIES)]

    def pick(choices: Sequence[FloatArray], gain_db: float) -> FloatArray:
        sound = choices[int(rng.integers(len(choices)))]
        return np.roll(sound, rng.integers(_CONTEXT_SAMPLES)) * np.float32(10 ** (gain_db / 20))

    features, targets = [], np.zeros((count, 2, classes + 1), np.float32)
    for target in targets:
        sources = min(classes, rng.choice(len(_SOURCE_COUNT_CHANCES), p=_SOURCE_COUNT_CHANCES))
        length = _CONTEXT_SAMPLES if rng.random() < _FULL_LENGTH_CHANCE else int(rng.integers(RATE, _CONTEXT_SAMPLES))
        centre = int(rng.integers(length // FINE_BANDS.hop - 3))  # a frame is over 3 hops long
        first, last = (max(0, centre + side * STEP_FRAMES // 2) * FINE_BANDS.hop // ACTIVITY_HOP for side in (-1, 1))
        spread_db = rng.choice(_SPREADS_DB)
        mixture = np.zeros(_CONTEXT_SAMPLES, np.float32) if sources else pick(machines, 0)
        if not sources:
            target[:, classes] = 1
            # Real machines are recorded outdoors too, and the sounds behind them should not count as a class.
            for index in rng.permutation(classes)[: rng.integers(_MAX_BACKGROUND_CLASSES + 1)]:
                mixture += pick(copies[index], rng.uniform(*_BACKGROUND_GAIN_DB))
        for index in rng.permutation(classes)[:sources]:
            source = pick(copies[index], rng.uniform(-spread_db, spread_db))
            if rng.random() < _PAIR_CHANCE:
                source = (source + pick(copies[index], rng.uniform(-spread_db, spread_db))) * np.float32(0.5**0.5)
            if rng.random() < _ONSET_CHANCE:
                edge = rng.integers(length // 10, length * 9 // 10)
                kept = slice(edge, None) if rng.random() < 0.5 else slice(edge)
                if source[:length][kept].var() > _MIN_KEPT_POWER * source.var():
                    whole, source = source, np.zeros_like(source)
                    source[kept] = whole[kept]
            if source[:length].var() > _MIN_PRESENT_POWER * source.var():
                target[:, index] = 1, real_activity(source[:length])[first : last + 1].any()
                mixture += source
        for chance, choices, gains_db in ((_HISS_CHANCE, hisses, _HISS_GAIN_DB), (_HUM_CHANCE, hums, _HUM_GAIN_DB)):
            if rng.random() < chance:
                mixture += pick(choices, rng.uniform(*gains_db))
        [filtered] = np.hstack(
            [*high_passed([mixture[:length, None]], cutoff_hz=OFFSET_CUTOFF_HZ, sample_rate_hz=RATE)]
        )
        level = relative_level(FINE_BANDS.power(filtered))
        features.append(step_features(level, texture(level), centre).astype(np.float16))
    return np.array(features), targets.reshape(count, -1)


def _hum(rng: np.random.Generator) -> FloatArray:
    """Mains hum, with a fundamental of amplitude 1."""
    phase = single(2 * np.pi * (rng.choice(_MAINS_HZ) * np.arange(_CONTEXT_SAMPLES) / RATE % 1))
    amplitudes = [1, *(rng.random(_HUM_OVERTONES) ** 2 * rng.uniform(*_HUM_OVERTONE_GAIN))]
    return single(np.sum([amplitude * np.sin(k * phase) for k, amplitude in enumerate(amplitudes, 1)], axis=0))
