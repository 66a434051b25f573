"""Synthetic sounds that are none of a user's classes: distinct sources, and the steady ambience of a site.

They are negative examples for `train-sources`. The ranges are wide on purpose, and are not measurements of real sounds.
"""

import numpy as np
import scipy.fft

from birdhmm.core.arrays import FloatArray, single
from birdhmm.simulate.acoustics import OCTAVES, bins_hz, equaliser, log_uniform, reverberation, unit_power
from birdhmm.simulate.sounds import RATE, Maker, wander

_TOP_HZ = 7800  # of harmonics and partials
_TABLE = 4096  # samples in one period of a harmonic tone
_RESONANCES = 24  # points of a source's equaliser


def ambience(rng: np.random.Generator, samples: int) -> FloatArray:
    """Steady noise at unit power, with a smooth spectrum that mostly falls. It may have rumble, a low cut or hum."""
    hz, gains_db = bins_hz(samples), np.cumsum(rng.normal(-rng.uniform(1, 7), 3.5, OCTAVES + 1))
    gain = equaliser(gains_db - gains_db.max(), samples)
    if rng.random() < 0.5:
        gain *= 1 + log_uniform(rng, 1, 30) / (1 + (hz / log_uniform(rng, 15, 100)) ** 2)
    if rng.random() < 0.4:
        gain /= 1 + (log_uniform(rng, 20, 200) / (hz + 1)) ** 2
    noise = unit_power(scipy.fft.irfft(rng.standard_normal(2 * len(hz), np.float32).view(np.complex64) * gain, samples))
    noise *= _swell(rng, samples, per_s=0.5, most=0.06)
    return unit_power(noise + log_uniform(rng, 0.1, 5) * hum(rng, samples)) if rng.random() < 0.25 else noise


def hum(rng: np.random.Generator, samples: int) -> FloatArray:
    """Mains hum at 50 or 60 Hz, with a fundamental of amplitude 1 and four overtones."""
    phase = 2 * np.pi * np.arange(RATE // 10) * rng.choice([50, 60]) / RATE  # whole periods of either
    amplitudes = np.array([1, *rng.random(4) ** 2 / 2])
    return np.resize(single(amplitudes @ np.sin(np.outer(np.arange(1, 6), phase))), samples)


def out_of_set(rng: np.random.Generator, samples: int) -> FloatArray:
    """A random source at unit power, through random resonances and perhaps reverberation, without any ambience."""
    make, colour = _SOURCES[rng.integers(len(_SOURCES))]
    octave = np.linspace(0, OCTAVES, _RESONANCES)
    gains_db = rng.normal(0, rng.uniform(2, 7), _RESONANCES) + np.interp(octave, octave[::4], rng.normal(0, 5, 6))
    if colour == "low":
        gains_db -= octave * rng.uniform(1, 10)
    elif colour == "formant":
        gains_db -= np.abs(octave - rng.uniform(2.5, 5)) * rng.uniform(0, 12)
    spectrum = scipy.fft.rfft(single(make(rng, samples))) * equaliser(gains_db, samples)
    if rng.random() < 0.6:
        spectrum *= reverberation(rng, samples, gain=rng.uniform(0.2, 2), decay_s=rng.uniform(0.03, 0.3))
    return unit_power(scipy.fft.irfft(spectrum, samples))


def _noise(rng: np.random.Generator, samples: int) -> FloatArray:
    return rng.standard_normal(samples, np.float32)


def _swell(rng: np.random.Generator, samples: int, *, per_s: float, most: float) -> FloatArray:
    """A gain whose log wanders, with a deviation of up to `most`."""
    return np.exp(single(wander(rng, samples, per_s=per_s)) * rng.uniform(0, most))


def _waver(rng: np.random.Generator, samples: int, per_s: float, octaves: tuple[float, float]) -> FloatArray:
    """A factor for a pitch, which wanders with a deviation between these limits."""
    return np.exp2(single(wander(rng, samples, per_s=per_s)) * log_uniform(rng, *octaves))


def _cycles(rate_hz: FloatArray) -> FloatArray:
    """How far each sample is through its period, from 0 to 1."""
    turns = np.cumsum(rate_hz, dtype=np.float64) / RATE
    return single(turns - np.floor(turns))


def _harmonic(rng: np.random.Generator, pitch_hz: FloatArray) -> FloatArray:
    """A tone with every harmonic that fits, at unit power. Their phases are either close, as in pulses, or random."""
    count = int(np.clip(_TOP_HZ / pitch_hz.max(), 1, 400))
    amplitudes = rng.lognormal(0, 0.6, count) / np.arange(1, count + 1) ** rng.uniform(0, 1.4)
    phases = rng.uniform(0, rng.choice([1, 2 * np.pi]), count)
    period = unit_power(scipy.fft.irfft([0, *amplitudes * np.exp(1j * phases)], _TABLE))
    return period.take((_cycles(pitch_hz) * _TABLE).astype(np.int64), mode="wrap")


def _events(
    rng: np.random.Generator, samples: int, *, duration_s: float, gap_s: float, rise: float
) -> tuple[FloatArray, FloatArray]:
    """The envelope of a series of events, and an arched contour for each. `rise` is the share that a fade takes."""
    envelope, contour = np.zeros((2, samples), np.float32)
    start = int(rng.integers(samples // 5))
    while start < samples:
        length = int(duration_s * log_uniform(rng, 0.6, 1.6) * RATE)
        at = np.linspace(0, 1, length, dtype=np.float32)[: samples - start]
        envelope[start : start + length] = np.minimum(1, np.minimum(at, 1 - at) / rise) * log_uniform(rng, 0.5, 1)
        contour[start : start + length] = np.sin(np.pi * at) * rng.normal(0.6, 0.5) + at * rng.normal(0, 0.5)
        start += length + int(gap_s * log_uniform(rng, 0.5, 2) * RATE)
    return envelope, contour


def _drone(rng: np.random.Generator, samples: int) -> FloatArray:
    """A low tone that wavers, as of a small motor or wings."""
    slow = _waver(rng, samples, log_uniform(rng, 0.3, 5), (0.005, 0.2))
    pitch_hz = log_uniform(rng, 50, 400) * slow * _waver(rng, samples, 60, (0.001, 0.02))
    sound = _harmonic(rng, pitch_hz) + log_uniform(rng, 0.02, 1) * _noise(rng, samples)
    return sound * _swell(rng, samples, per_s=log_uniform(rng, 0.5, 4), most=0.7)


def _sweep(rng: np.random.Generator, samples: int) -> FloatArray:
    """A tone that rises and falls without a break."""
    phase = np.arange(samples, dtype=np.float32) * (2 * np.pi * log_uniform(rng, 0.08, 5) / RATE) + rng.uniform(0, 7)
    pitch_hz = log_uniform(rng, 400, 1200) * np.exp2(rng.uniform(0.1, 0.6) * np.sin(phase))
    return _harmonic(rng, pitch_hz) * _swell(rng, samples, per_s=1, most=0.4)


def _voice(rng: np.random.Generator, samples: int) -> FloatArray:
    """Long, breathy calls."""
    duration_s, gap_s = log_uniform(rng, 0.4, 1.6), log_uniform(rng, 0.1, 0.7)
    envelope, contour = _events(rng, samples, duration_s=duration_s, gap_s=gap_s, rise=rng.uniform(0.05, 0.4))
    pitch_hz = log_uniform(rng, 130, 650) * np.exp2(contour * rng.uniform(0.05, 0.4))
    pitch_hz *= _waver(rng, samples, log_uniform(rng, 5, 80), (0.005, 0.05))
    return envelope * (_harmonic(rng, pitch_hz) + log_uniform(rng, 0.01, 0.4) * _noise(rng, samples))


def _signal(rng: np.random.Generator, samples: int) -> FloatArray:
    """One or two steady tones that switch on and off, as of a horn or an alarm."""
    envelope, _ = _events(
        rng, samples, duration_s=log_uniform(rng, 0.15, 2), gap_s=log_uniform(rng, 0.1, 10), rise=0.03
    )
    pitch_hz = log_uniform(rng, 250, rng.choice([550, 550, 1500])) * _waver(rng, samples, 10, (0.001, 0.003))
    ratios = [1, rng.uniform(1.1, 1.4)][: rng.integers(1, 3)]
    return envelope * np.sum([_harmonic(rng, ratio * pitch_hz) for ratio in ratios], axis=0)


def _ringing(rng: np.random.Generator, samples: int) -> FloatArray:
    """Up to three objects with inharmonic partials, struck again and again."""
    sound, period_s = np.zeros(samples, np.float32), log_uniform(rng, 0.4, 3)
    for _ in range(rng.integers(1, 4)):
        partials_hz = log_uniform(rng, 120, 900) * np.cumsum(rng.uniform(0.2, 1.2, 12))
        bins = (partials_hz[partials_hz < _TOP_HZ] * samples / RATE).astype(int)
        spectrum = np.zeros(samples // 2 + 1, np.complex64)
        spectrum[bins] = rng.lognormal(0, 0.8, len(bins)) / bins**0.7
        since_s = np.arange(int(period_s * rng.uniform(0.8, 1.2) * RATE), dtype=np.float32) / RATE
        strike = np.roll(np.exp(-since_s / log_uniform(rng, 0.2, 2)), rng.integers(len(since_s)))
        sound += unit_power(scipy.fft.irfft(spectrum, samples)) * np.resize(strike, samples)
    return sound


def _engine(rng: np.random.Generator, samples: int) -> FloatArray:
    """Noise in regular pulses, with the harmonics of their rate."""
    rate_hz = log_uniform(rng, 8, 70) * _waver(rng, samples, 1, (0.001, 0.1))
    pulses = unit_power(_noise(rng, samples) * np.exp(-_cycles(rate_hz) * rng.uniform(0, 6)))
    return pulses + log_uniform(rng, 0.3, 3) * _harmonic(rng, rate_hz)


def _impacts(rng: np.random.Generator, samples: int) -> FloatArray:
    """Bursts of noise that die away, from many knocks to one long rumble."""
    envelope, decay_s = np.zeros(samples, np.float32), log_uniform(rng, 0.02, 1.2)
    decay = np.exp(-np.minimum(np.arange(samples, dtype=np.float32) / (RATE * decay_s), 30))
    for start in rng.integers(samples * 3 // 4, size=int(log_uniform(rng, 1, 3 + 0.5 / decay_s))):
        envelope[start:] += decay[: samples - start] * log_uniform(rng, 0.3, 1)
    return _noise(rng, samples) * envelope * _swell(rng, samples, per_s=log_uniform(rng, 4, 30), most=0.6)


def _rattle(rng: np.random.Generator, samples: int) -> FloatArray:
    """Calls that are trains of fast pulses, as in a croak or a creak."""
    duration_s, gap_s = log_uniform(rng, 0.12, 0.8), log_uniform(rng, 0.15, 1.2)
    envelope, contour = _events(rng, samples, duration_s=duration_s, gap_s=gap_s, rise=rng.uniform(0.1, 0.5))
    pulses = np.exp(-_cycles(log_uniform(rng, 15, 150) * np.exp2(0.2 * contour)) * rng.uniform(3, 12))
    tone = _harmonic(rng, log_uniform(rng, 300, 2500) * np.exp2(0.05 * contour))
    return envelope * pulses * (tone + rng.random() * _noise(rng, samples))


def _rumble(rng: np.random.Generator, samples: int) -> FloatArray:
    """Low noise that breaks out and rolls unevenly as it dies away."""
    since_s = (np.arange(samples, dtype=np.float32) - rng.integers(samples // 2)) / RATE
    fade = np.exp(
        -np.minimum(np.maximum(since_s / log_uniform(rng, 0.7, 4), -since_s / log_uniform(rng, 0.02, 0.6)), 5)
    )
    gain = 1 / (1 + (bins_hz(samples) / log_uniform(rng, 80, 500)) ** 2)
    low = scipy.fft.irfft(scipy.fft.rfft(_noise(rng, samples)) * gain, samples)
    return low * fade * np.exp(single(wander(rng, samples, per_s=log_uniform(rng, 3, 12))) * rng.uniform(0.15, 0.6))


def _whine(rng: np.random.Generator, samples: int) -> FloatArray:
    """The roar of a fan or a turbine, with a few tones that glide together as it passes."""
    glide = np.exp2(np.linspace(0, rng.normal(0, 0.08), samples, dtype=np.float32))
    sound = _noise(rng, samples)
    for _ in range(rng.integers(1, 3)):
        sound += log_uniform(rng, 0.05, 0.6) * _harmonic(rng, log_uniform(rng, 40, 1500) * glide)
    return sound * _swell(rng, samples, per_s=0.3, most=0.4)


# Each source, and where its spectrum is strongest: anywhere, at the low end, or round one formant.
_SOURCES: tuple[tuple[Maker, str], ...] = (
    (_drone, "any"),
    (_sweep, "any"),
    (_ringing, "any"),
    (_rumble, "any"),
    (_whine, "low"),
    (_engine, "low"),
    (_impacts, "low"),
    (_voice, "formant"),
    (_signal, "formant"),
    (_rattle, "formant"),
)
