"""Synthetic sounds: caricatures of five natural classes, and the tones of machines."""

from collections.abc import Callable

import numpy as np
import scipy.fft

from birdhmm.core.arrays import FloatArray, single
from birdhmm.dsp.tones import tone

RATE = 16_000
Maker = Callable[[np.random.Generator, int], FloatArray]


def shaped_noise(rng: np.random.Generator, samples: int, gain: Callable[[FloatArray], FloatArray]) -> FloatArray:
    """Noise of unit power, whose amplitude at each frequency is gain(Hz)."""
    spectrum = scipy.fft.rfft(rng.standard_normal(samples, np.float32))
    noise = scipy.fft.irfft(spectrum * single(gain(np.arange(len(spectrum)) * RATE / samples)), samples)
    return noise / noise.std()


def wander(rng: np.random.Generator, samples: int, *, per_s: float) -> FloatArray:
    """A random curve of about unit size, which turns `per_s` times a second."""
    knots = rng.normal(size=2 + int(per_s * samples / RATE))
    return np.interp(np.linspace(0, len(knots) - 1, samples), np.arange(len(knots)), knots)


def _harmonics(pitch_hz: FloatArray, amplitudes: FloatArray) -> FloatArray:
    cycles = single(np.cumsum(pitch_hz / RATE) % 1 * 2 * np.pi)
    fitting = amplitudes[: max(1, int(RATE / 2 / pitch_hz.max()))]
    return np.sum([np.float32(amplitude) * np.sin(k * cycles) for k, amplitude in enumerate(fitting, 1)], axis=0)


def _repeated(
    rng: np.random.Generator, samples: int, call: Callable[[], FloatArray], gap_s: tuple[float, float]
) -> FloatArray:
    out = np.zeros(samples)
    start = int(rng.uniform(0, min(0.5, samples / RATE / 2)) * RATE)
    while start < samples:
        sound = call()[: samples - start]
        out[start : start + len(sound)] = sound
        start += len(sound) + int(rng.uniform(*gap_s) * RATE)
    return out


def _bird(rng: np.random.Generator, samples: int) -> FloatArray:
    def call() -> FloatArray:
        contour = pitch_hz * 2 ** (0.2 * wander(rng, int(rng.uniform(0.06, 0.2) * RATE), per_s=12))
        return tone(np.minimum(contour, 7500), sample_rate_hz=RATE, fade_s=0.01)

    pitch_hz = rng.uniform(2500, 4500)
    return _repeated(rng, samples, call, (0.05, 0.4))


def _cricket(rng: np.random.Generator, samples: int) -> FloatArray:
    time_s = np.arange(samples) / RATE
    pulses = np.maximum(0, np.sin(2 * np.pi * rng.uniform(25, 45) * time_s)) * (time_s * rng.uniform(2, 4) % 1 < 0.6)
    return pulses * np.sin(2 * np.pi * rng.uniform(4200, 6000) * time_s)


def _dog(rng: np.random.Generator, samples: int) -> FloatArray:
    def bark() -> FloatArray:
        arch = np.sin(np.linspace(0.3, np.pi, int(rng.uniform(0.12, 0.25) * RATE)))
        return arch * (
            _harmonics(pitch_hz * (0.7 + 0.3 * arch), 0.7 ** np.arange(8)) + 0.05 * rng.normal(size=len(arch))
        )

    pitch_hz = rng.uniform(350, 700)
    return _repeated(rng, samples, bark, (0.2, 0.9))


def _wind(rng: np.random.Generator, samples: int) -> FloatArray:
    corner_hz = rng.uniform(200, 500)
    return shaped_noise(rng, samples, lambda hz: 1 / (1 + (hz / corner_hz) ** 2)) * 1.5 ** wander(rng, samples, per_s=1)


def _rain(rng: np.random.Generator, samples: int) -> FloatArray:
    corner_hz = rng.uniform(800, 2000)
    drops = rng.normal(0, 15, samples) * (rng.random(samples) < rng.uniform(20, 80) / RATE)
    return shaped_noise(rng, samples, lambda hz: hz / (hz + corner_hz)) + drops


CLASSES: dict[str, Maker] = {"bird": _bird, "cricket": _cricket, "dog": _dog, "wind": _wind, "rain": _rain}


def machine(rng: np.random.Generator, samples: int) -> FloatArray:
    """A siren, horn, motor, alarm or bell: long harmonic or ringing tones, over a little noise."""
    time_s = np.arange(samples) / RATE
    kind = rng.choice(["siren", "motor", "alarm", "bell", "voice"])
    if kind == "bell":
        partials_hz = rng.uniform(150, 900) * np.cumsum(rng.uniform(0.2, 1.2, 8))
        since_s = single(time_s % rng.uniform(0.5, 3))
        rings = [
            np.sin(np.float32(2 * np.pi * hz) * since_s) * np.exp(-since_s * hz / 1500)
            for hz in partials_hz[partials_hz < 7500]
        ]
        sound = rng.lognormal(0, 0.7, len(rings)) @ np.array(rings)
    else:
        low_hz, high_hz, count = {
            "siren": (500, 1200, 6),
            "motor": (25, 220, 40),
            "alarm": (300, 2000, 12),
            "voice": (110, 550, 20),
        }[kind]
        octaves = wander(rng, samples, per_s=rng.uniform(0.3, 4)) * rng.uniform(
            0, {"alarm": 0.002, "voice": 0.3}.get(kind, 0.1)
        )
        if kind == "siren":
            octaves += 0.5 * np.sin(2 * np.pi * 10 ** rng.uniform(-1, 0.6) * time_s + rng.uniform(0, 7))
        amplitudes = rng.lognormal(0, 0.8, count) / np.arange(1, count + 1) ** rng.uniform(0, 1.5)
        sound = _harmonics(low_hz * (high_hz / low_hz) ** rng.random() * 2**octaves, amplitudes)
        if kind in ("alarm", "voice"):
            sound *= time_s / rng.uniform(0.8, 3) % 1 < rng.uniform(0.6, 1.1)
    slope = rng.uniform(0.3, 1.2)
    return sound / sound.std() + 10 ** rng.uniform(-2, -0.4) * shaped_noise(
        rng, samples, lambda hz: (hz + 100) ** -slope
    )
