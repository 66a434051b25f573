"""Analyse audio in steps of half a second, at three resolutions.

Frames of 25 ms give each mel band's level and modulation. Frames of 128 ms resolve tones, harmonics and the lowest
rumble. Frames of 4 ms resolve drops, clicks and fast pulses.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.dsp.filterbank import triangular_filters
from birdhmm.dsp.highpass import high_passed
from birdhmm.dsp.spectrum import plan_dft, power_spectra
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, load, log, store
from birdhmm.sources.bands import BANDS_APART, CONTRAST, FINE_BANDS, SAMPLE_RATE_HZ
from birdhmm.sources.harmonicity import harmonicity
from birdhmm.sources.modulation import modulation

STEP_SAMPLES, WINDOW_STEPS = SAMPLE_RATE_HZ // 2, 10  # a step is one decision, and a window is the 5 s that inform it
STEP_S, WINDOW_SAMPLES = STEP_SAMPLES / SAMPLE_RATE_HZ, WINDOW_STEPS * STEP_SAMPLES
_HOP_STEPS = 2  # between windows
_CUTOFF_HZ = 8  # of the high-pass filter, which removes an offset but keeps the buffeting of wind
_FULL_BAND_HZ = 7000  # audio that reaches this is used as it is
_EDGE_BANDS = 4  # under the top of other audio, whose contrast the empty bands disturb
_MARGIN = 1024  # samples that frames may reach beyond either end of a window
_FLOOR = 1e-8  # added to band powers before the log, as a share of the step's power
_BIN_FLOOR = 1e-5  # the same for the bins of the long and the short frames, which are not scaled

_BANDS, _MEL_SAMPLES, _MEL_SCALES = FINE_BANDS.count, 400, 4
_ENVELOPE_FRAMES = 16  # in a step, each the mean level of four frames

_LONG_SAMPLES, _LONG_FRAMES = 2048, 8  # frames in a step
_RIPPLE_BINS = 4  # the ripple is a bin's level less the mean of the two that are this far away, which is 31 Hz
_LOW_EDGES = (0, 2, 4, 7, 11, 16)  # in bins: five bands under 120 Hz
_LONG_BINS_HZ = np.fft.rfftfreq(_LONG_SAMPLES, 1 / SAMPLE_RATE_HZ)
_BAND_OF_BIN = np.abs(_LONG_BINS_HZ[:, None] - FINE_BANDS.centres_hz).argmin(axis=1)

_SHORT_SAMPLES, _SHORT_HOP, _SHORT_SCALES = 64, 32, 2
_SHORT_GROUP = 3  # mel bands that share one band of the short frames


def _ripple_weights() -> tuple[FloatArray, FloatArray]:
    """Matrices that average over a band and its two neighbours: from the sums of bands, and from bins."""
    members = np.arange(_BANDS)[:, None] == _BAND_OF_BIN
    members[:, :_RIPPLE_BINS] = members[:, -_RIPPLE_BINS - 1 :] = False
    smooth = np.maximum(0, 2 - BANDS_APART)
    smooth = smooth / (smooth @ members).sum(axis=1, keepdims=True)
    return single(smooth), single(smooth @ members)


def _short_weights() -> FloatArray:
    """Shape (bins, short bands). No band is narrower than a bin."""
    bins_hz, centres_hz = np.fft.rfftfreq(_SHORT_SAMPLES, 1 / SAMPLE_RATE_HZ), FINE_BANDS.centres_hz[1::_SHORT_GROUP]
    gaps_hz = np.maximum(np.diff([0, *centres_hz, bins_hz[-1]]), bins_hz[1])
    triangles = triangular_filters(bins_hz, centres_hz, below_hz=gaps_hz[:-1], above_hz=gaps_hz[1:])
    return single((triangles / triangles.sum(axis=1, keepdims=True)).T)


def _averaging(groups: int, size: int) -> FloatArray:
    """A matrix, shape (groups, groups * size), that averages consecutive rows. It is quicker than `mean`."""
    return single(np.eye(groups).repeat(size, axis=1) / size)


_SMOOTH_BANDS, BINS_TO_BANDS = _ripple_weights()
_SHORT_WEIGHTS = _short_weights()
_STEP_MEAN, _ENVELOPE_MEAN = _averaging(1, 64)[0], _averaging(_ENVELOPE_FRAMES, 4)
_LONG_MEAN = single(_averaging(WINDOW_STEPS, _LONG_FRAMES).T)


class Steps(NamedTuple):
    """The analysis of consecutive steps. The first axis of each array is the step."""

    power: FloatArray  # (steps, bands): the mean in each of FINE_BANDS
    low_power: FloatArray  # (steps, 5): the same in narrower bands under 120 Hz
    envelope: FloatArray  # (steps, 16, bands): log power, every 31 ms
    ripple: FloatArray  # (steps, bins): the mean of the long frames' ripple, in which steady tones stand out
    texture: FloatArray  # (steps, statistics, bands), which do not depend on level
    harmonicity: FloatArray  # (steps, long frames, parts of the spectrum, ranges of pitch)

    def filled_above(self, top_hz: float) -> "Steps":
        """For audio that ends at `top_hz`, the highest intact band stands in for those above it.

        Otherwise the edge of the empty bands would look like a steady, narrow source.
        """
        if top_hz >= _FULL_BAND_HZ:
            return self
        last = max(0, int(np.searchsorted(FINE_BANDS.centres_hz, top_hz)) - _EDGE_BANDS)
        bands = np.minimum(np.arange(_BANDS), last)
        ripple = self.ripple * (last >= _BAND_OF_BIN)
        filled = {name: getattr(self, name)[..., bands] for name in ("power", "envelope", "texture")}
        return self._replace(ripple=ripple, **filled)


def analyse_clip(samples: FloatArray) -> Steps:
    """The steps of exactly one window of mono audio, as `windows_of` gives them."""
    return next(_analyse_stream([samples[:, None]]))[0]


def windows_of(blocks: Iterable[FloatArray]) -> Iterator[tuple[int, int, Steps]]:
    """Overlapping windows of a recording, given as blocks of shape (samples, channels). The last ends with it.

    Yields each one's first step, the end of its real steps, and its analysis.
    """
    before, total = None, 0
    for part, real in _analyse_stream(blocks):
        if before is None:
            yield 0, real, part
        else:
            both = Steps(*map(np.concatenate, zip(before, part, strict=True)))
            for shift in sorted({*range(_HOP_STEPS, real, _HOP_STEPS), real}):
                start = total - WINDOW_STEPS + shift
                yield start, start + WINDOW_STEPS, Steps(*(own[shift : shift + WINDOW_STEPS] for own in both))
        before, total = part, total + real


def _analyse_stream(blocks: Iterable[FloatArray]) -> Iterator[tuple[Steps, int]]:
    """Yield WINDOW_STEPS steps at a time, and how many of them are real.

    A last part of a step counts if it is half of one, or the whole recording. A recording that is shorter than a
    window is repeated to fill it.
    """
    held, started = np.zeros((0, 0), np.float32), False
    for block in high_passed(blocks, cutoff_hz=_CUTOFF_HZ, sample_rate_hz=SAMPLE_RATE_HZ):
        held = np.hstack([held, block]) if held.size else block
        if not started and held.shape[1] >= WINDOW_SAMPLES:
            held, started = np.hstack([held[:, _MARGIN:0:-1], held]), True
        while held.shape[1] >= WINDOW_SAMPLES + 2 * _MARGIN:
            yield _analyse(_mono(held[:, : WINDOW_SAMPLES + 2 * _MARGIN])), WINDOW_STEPS
            held = held[:, WINDOW_SAMPLES:]
    steps = (held.shape[1] - _MARGIN * started + STEP_SAMPLES // 2) // STEP_SAMPLES
    if not started:
        repeated = np.resize(_mono(held) if held.size else single([0]), WINDOW_SAMPLES)
        yield _analyse(np.pad(repeated, _MARGIN, mode="reflect")), max(1, steps)
    elif steps:
        yield _analyse(np.pad(_mono(held), (0, WINDOW_SAMPLES + 2 * _MARGIN - held.shape[1]), mode="reflect")), steps


def _mono(channels: FloatArray) -> FloatArray:
    """The mean of the channels, each inverted if it would otherwise cancel the loudest."""
    if len(channels) == 1:
        return channels[0]
    products = channels @ channels.T
    return single(np.where(products[products.diagonal().argmax()] < 0, -1, 1) / len(channels)) @ channels


def _analyse(samples: FloatArray) -> Steps:
    """The steps of one window, given with a margin at each end."""

    def centred(frame_samples: int, hop: int) -> FloatArray:
        return samples[_MARGIN - (frame_samples - hop) // 2 :][: WINDOW_SAMPLES + frame_samples - hop]

    def spectra(frame_samples: int, hop: int) -> FloatArray:
        dft = plan_dft(frame_samples, frame_samples, hann=True)
        return power_spectra(centred(frame_samples, hop), dft, hop=hop, frames=WINDOW_SAMPLES // hop)

    frames = single(FINE_BANDS.power(centred(_MEL_SAMPLES, FINE_BANDS.hop)).T).reshape(WINDOW_STEPS, -1, _BANDS)
    power = _STEP_MEAN @ frames
    total = power.sum(axis=1, keepdims=True) + np.float32(1e-22)
    power += _FLOOR * total
    level = np.log(frames + _FLOOR * total[:, None])
    envelope = _ENVELOPE_MEAN @ level

    long = spectra(_LONG_SAMPLES, STEP_SAMPLES // _LONG_FRAMES)
    low = np.add.reduceat(long[: _LOW_EDGES[-1]] @ _LONG_MEAN, _LOW_EDGES[:-1]).T
    low *= 16 / 3 / _LONG_SAMPLES**2  # to power: a Hann window's mean square is 3 / 8, and the spectrum is one-sided
    ripple, tonality = _tonality(long, _BIN_FLOOR * total[:, 0])
    pitch = harmonicity(long)  # which `_tonality` has turned into levels

    short = (spectra(_SHORT_SAMPLES, _SHORT_HOP).T @ _SHORT_WEIGHTS).reshape(WINDOW_STEPS, -1, _BANDS // _SHORT_GROUP)
    fast = modulation(np.log(short + _BIN_FLOOR * total[:, None]), scales=_SHORT_SCALES).repeat(_SHORT_GROUP, axis=2)
    parts = [_shape(power, envelope), tonality, modulation(level, scales=_MEL_SCALES), fast]
    texture, pitch = np.concatenate(parts, axis=1), pitch.reshape(WINDOW_STEPS, _LONG_FRAMES, *pitch.shape[1:])
    return Steps(power, low + _FLOOR * total, envelope, ripple, texture, pitch)


def _shape(power: FloatArray, envelope: FloatArray) -> FloatArray:
    """Shape (steps, 6, bands): how uneven each envelope is, and the peak, mean and variance of its contrast.

    The constants keep the logarithms finite for a level that is constant.
    """
    mean, contrast = envelope.mean(axis=1), envelope @ CONTRAST.T
    uneven = [np.log(power) - mean + 0.03, envelope.max(axis=1) - mean + 0.1, mean - envelope.min(axis=1) + 0.1]
    peaks = [contrast.max(axis=1), contrast.mean(axis=1)]
    return np.stack([*np.log(uneven), *np.arcsinh(peaks), np.log(contrast.var(axis=1) + 0.01)], axis=1)


def _tonality(long: FloatArray, floor: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each step's mean ripple, and statistics of shape (steps, 4, bands), from long frames' powers (bins, frames).

    They are the ripple's log mean square, its correlation with that of one and of two frames before, and the log
    mean square of the step's mean ripple.
    """
    ripple, products = np.zeros(long.shape, np.float32), np.zeros((3, _BANDS, long.shape[1]), np.float32)
    _ripple(long, floor.repeat(_LONG_FRAMES), _BAND_OF_BIN, ripple, products)
    for lag in (1, 2):  # the first frames have none before them
        products[lag, :, :lag] = products[lag, :, lag : 2 * lag]
    mean, (square, one, two) = ripple @ _LONG_MEAN, _SMOOTH_BANDS @ (products @ _LONG_MEAN)
    square += 0.01
    statistics = [np.log(square), one / square, two / square, np.log(BINS_TO_BANDS @ mean**2 + 0.01)]
    return mean.T, np.transpose(statistics, (2, 0, 1))


@kernel
def _ripple(power: FloatArray, floor: FloatArray, band: IntArray, ripple: FloatArray, products: FloatArray) -> None:
    """Fill `ripple`, and add its products at each lag to `products[lag, band]`. `power` becomes log power."""
    bins, frames = power.shape
    for k in range(bins - 1):
        for t in range(0, frames, LANES):  # summing two bins fills the deep nulls of noise
            at = k * frames + t
            store(power, at, log(load(power, at) + load(power, at + frames) + load(floor, t)))
    reach = _RIPPLE_BINS * frames
    for k in range(_RIPPLE_BINS, bins - _RIPPLE_BINS - 1):
        for at in range(k * frames, (k + 1) * frames, LANES):
            store(ripple, at, load(power, at) - (load(power, at - reach) + load(power, at + reach)) * 0.5)
        for t in range(0, frames, LANES):
            for lag in range(len(products)):
                at, to = k * frames + t, (lag * products.shape[1] + band[k]) * frames + t
                store(products, to, load(products, to) + load(ripple, at) * load(ripple, at - lag))
