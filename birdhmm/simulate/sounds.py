"""Synthetic environmental sounds: rough imitations of five natural classes, and of machines.

They serve as demonstration data and as negative examples in training, so changing a number here changes trained
models. The ranges are not measurements of real sounds.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.fft

from birdhmm.core.arrays import FloatArray, single
from birdhmm.core.config import SOURCE_RATE_HZ
from birdhmm.dsp.tones import tone

RATE = SOURCE_RATE_HZ
Maker = Callable[[np.random.Generator, int], FloatArray]  # gives that many samples of one kind of sound
_TOP_HZ = 7500  # whistles and bell partials stay under this, clear of the Nyquist frequency
_MAX_FIRST_CALL_S = 0.5  # the latest start of a series of calls


class _Harmonic(NamedTuple):
    """The parameters of a machine that makes a harmonic tone."""

    low_hz: float  # the fundamental is log-uniform between these
    high_hz: float
    harmonics: int
    drift_octaves: float  # the most by which it wanders
    pulsed: bool  # whether it may switch on and off


_HARMONIC_MACHINES = {
    "siren": _Harmonic(500, 1200, harmonics=6, drift_octaves=0.1, pulsed=False),
    "motor": _Harmonic(25, 220, harmonics=40, drift_octaves=0.1, pulsed=False),
    "alarm": _Harmonic(300, 2000, harmonics=12, drift_octaves=0.002, pulsed=True),
    "voice": _Harmonic(110, 550, harmonics=20, drift_octaves=0.3, pulsed=True),
}


def shaped_noise(rng: np.random.Generator, samples: int, gain: Callable[[FloatArray], FloatArray]) -> FloatArray:
    """Noise of unit power, whose amplitude at each frequency is gain(Hz)."""
    spectrum = scipy.fft.rfft(rng.standard_normal(samples, np.float32))
    noise = scipy.fft.irfft(spectrum * single(gain(np.arange(len(spectrum)) * RATE / samples)), samples)
    return noise / noise.std()


def wander(rng: np.random.Generator, samples: int, *, per_s: float) -> FloatArray:
    """A random piecewise-linear curve, shape (samples,), through about `per_s` standard normal values a second."""
    knots = rng.normal(size=2 + int(per_s * samples / RATE))
    return np.interp(np.linspace(0, len(knots) - 1, samples), np.arange(len(knots)), knots)


def _harmonics(pitch_hz: FloatArray, amplitudes: FloatArray) -> FloatArray:
    """A harmonic tone with a fundamental for each sample. Harmonics over the Nyquist frequency are left out."""
    cycles = single(np.cumsum(pitch_hz / RATE) % 1 * 2 * np.pi)
    fitting = amplitudes[: max(1, int(RATE / 2 / pitch_hz.max()))]
    return np.sum([np.float32(amplitude) * np.sin(k * cycles) for k, amplitude in enumerate(fitting, 1)], axis=0)


def _repeated(
    rng: np.random.Generator, samples: int, call: Callable[[], FloatArray], gap_s: tuple[float, float]
) -> FloatArray:
    """A series of calls, with gaps drawn uniformly between the limits `gap_s`."""
    out = np.zeros(samples)
    start = int(rng.uniform(0, min(_MAX_FIRST_CALL_S, samples / RATE / 2)) * RATE)
    while start < samples:
        sound = call()[: samples - start]
        out[start : start + len(sound)] = sound
        start += len(sound) + int(rng.uniform(*gap_s) * RATE)
    return out


def _bird(rng: np.random.Generator, samples: int) -> FloatArray:
    """Short whistles that wander around one pitch."""

    def call() -> FloatArray:
        duration_s, depth_octaves = rng.uniform(0.06, 0.2), 0.2
        contour_hz = pitch_hz * 2 ** (depth_octaves * wander(rng, int(duration_s * RATE), per_s=12))
        return tone(np.minimum(contour_hz, _TOP_HZ), sample_rate_hz=RATE, fade_s=0.01)

    pitch_hz = rng.uniform(2500, 4500)
    return _repeated(rng, samples, call, gap_s=(0.05, 0.4))


def _cricket(rng: np.random.Generator, samples: int) -> FloatArray:
    """A high tone in fast pulses, which are grouped into chirps."""
    time_s = np.arange(samples) / RATE
    pulses_per_s, chirps_per_s, duty_cycle = rng.uniform(25, 45), rng.uniform(2, 4), 0.6
    carrier_hz = rng.uniform(4200, 6000)
    pulses = np.maximum(0, np.sin(2 * np.pi * pulses_per_s * time_s)) * (time_s * chirps_per_s % 1 < duty_cycle)
    return pulses * np.sin(2 * np.pi * carrier_hz * time_s)


def _dog(rng: np.random.Generator, samples: int) -> FloatArray:
    """Harmonic barks with a little noise, whose level and pitch rise and fall together."""

    def bark() -> FloatArray:
        duration_s, onset_radians, noise_gain = rng.uniform(0.12, 0.25), 0.3, 0.05
        arch = np.sin(np.linspace(onset_radians, np.pi, int(duration_s * RATE)))
        contour_hz, amplitudes = pitch_hz * (0.7 + 0.3 * arch), 0.7 ** np.arange(8)
        return arch * (_harmonics(contour_hz, amplitudes) + noise_gain * rng.normal(size=len(arch)))

    pitch_hz = rng.uniform(350, 700)
    return _repeated(rng, samples, bark, gap_s=(0.2, 0.9))


def _wind(rng: np.random.Generator, samples: int) -> FloatArray:
    """Low-pass noise in slow gusts."""
    corner_hz, gust_gain = rng.uniform(200, 500), 1.5
    noise = shaped_noise(rng, samples, lambda hz: 1 / (1 + (hz / corner_hz) ** 2))
    return noise * gust_gain ** wander(rng, samples, per_s=1)


def _rain(rng: np.random.Generator, samples: int) -> FloatArray:
    """High-pass noise, with clicks for drops."""
    corner_hz, drop_sizes = rng.uniform(800, 2000), rng.normal(0, 15, samples)
    chance, drops_per_s = rng.random(samples), rng.uniform(20, 80)
    return shaped_noise(rng, samples, lambda hz: hz / (hz + corner_hz)) + drop_sizes * (chance < drops_per_s / RATE)


CLASSES: dict[str, Maker] = {"bird": _bird, "cricket": _cricket, "dog": _dog, "wind": _wind, "rain": _rain}


def machine(rng: np.random.Generator, samples: int) -> FloatArray:
    """A random siren, motor, alarm, bell or voice, at about unit power, over a little coloured noise."""
    kind = rng.choice(["siren", "motor", "alarm", "bell", "voice"])
    sound = _bell(rng, samples) if kind == "bell" else _harmonic_machine(rng, samples, kind)
    noise_exponent, noise_gain, knee_hz = rng.uniform(0.3, 1.2), 10 ** rng.uniform(-2, -0.4), 100
    return sound / sound.std() + noise_gain * shaped_noise(rng, samples, lambda hz: (hz + knee_hz) ** -noise_exponent)


def _bell(rng: np.random.Generator, samples: int) -> FloatArray:
    """Regular strikes of inharmonic partials. Each decays in the same number of cycles, so high ones die first."""
    partials_hz = rng.uniform(150, 900) * np.cumsum(rng.uniform(0.2, 1.2, 8))
    period_s, decay_cycles = rng.uniform(0.5, 3), 1500
    since_s = single(np.arange(samples) / RATE % period_s)
    rings = [
        np.sin(np.float32(2 * np.pi * hz) * since_s) * np.exp(-since_s * hz / decay_cycles)
        for hz in partials_hz[partials_hz < _TOP_HZ]
    ]
    amplitudes = rng.lognormal(0, 0.7, len(rings))
    return amplitudes @ np.array(rings)


def _harmonic_machine(rng: np.random.Generator, samples: int, kind: str) -> FloatArray:
    """One of _HARMONIC_MACHINES, with random amplitudes that tend to fall with the harmonic's number."""
    low_hz, high_hz, count, drift_octaves, pulsed = _HARMONIC_MACHINES[kind]
    time_s = np.arange(samples) / RATE
    octaves = wander(rng, samples, per_s=rng.uniform(0.3, 4)) * rng.uniform(0, drift_octaves)
    if kind == "siren":
        sweeps_per_s, phase, depth_octaves = 10 ** rng.uniform(-1, 0.6), rng.uniform(0, 7), 0.5
        octaves += depth_octaves * np.sin(2 * np.pi * sweeps_per_s * time_s + phase)
    amplitudes, roll_off = rng.lognormal(0, 0.8, count), rng.uniform(0, 1.5)
    pitch_hz = low_hz * (high_hz / low_hz) ** rng.random() * 2**octaves
    sound = _harmonics(pitch_hz, amplitudes / np.arange(1, count + 1) ** roll_off)
    if pulsed:
        period_s, duty_cycle = rng.uniform(0.8, 3), rng.uniform(0.6, 1.1)
        sound *= time_s / period_s % 1 < duty_cycle
    return sound
