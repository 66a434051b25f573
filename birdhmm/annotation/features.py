"""The annotator's features: band powers over the noise floor, and their logs in a context of a few frames."""

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from math import ceil

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.core.config import AnnotatorSettings
from birdhmm.core.errors import InputError
from birdhmm.core.intervals import Interval
from birdhmm.dsp.blocks import extended, framed
from birdhmm.dsp.filterbank import hz_to_scale, scale_to_hz, triangular_filters
from birdhmm.dsp.highpass import high_passed
from birdhmm.dsp.spectrum import plan_dft, power_spectra
from birdhmm.frontend.analysis import USABLE_BAND

FRAME_RATE_HZ = 250  # frame t stands for the time from t to t + 1 of these steps
BANDS = 40
CONTEXT = (-4, -2, 0, 2, 4)  # the frames around each one that make up its features
SPAN_FRAMES = 4000  # analysed at once, with their own noise floor
_RATE_OVER_BAND = 2.4  # the sample rate beside the band's top, which keeps clear of the resampler's roll-off
_WINDOW_HOPS = 8 / 3  # about 11 ms: short enough for the gaps in a trill, and long enough to show harmonics
_KNEE = 0.3  # of the frequency scale, as a fraction of the band's top
_HIGHPASS_SHARE = 0.6  # the cutoff against offset and hum, beside the band's bottom
_FLOOR_QUANTILE = 0.05  # of the frames' levels; even unbroken song has this much of gaps
_PEAK_QUANTILE, _MAX_RANGE = 0.99, 1e-6  # the floor is at most 60 dB under the loud frames


def sample_rate_for(settings: AnnotatorSettings) -> int:
    """The rate at which audio is analysed. A frame step is a whole number of samples."""
    return FRAME_RATE_HZ * max(16, ceil(_RATE_OVER_BAND * settings.max_hz / FRAME_RATE_HZ))


def top_hz_at(sample_rate_hz: int) -> int:
    """The highest frequency that a recording at this rate holds."""
    return int(USABLE_BAND * sample_rate_hz / 2)


def within_rate(settings: AnnotatorSettings, sample_rate_hz: int) -> AnnotatorSettings:
    """The settings, with the band cut to what audio at this rate holds. Raises InputError if nothing is left."""
    if (top_hz := top_hz_at(sample_rate_hz)) <= settings.min_hz:
        raise InputError(
            f"audio sampled at {sample_rate_hz} Hz holds nothing above annotator.min_hz={settings.min_hz:g}"
        )
    return settings.model_copy(update={"max_hz": min(settings.max_hz, float(top_hz))})


def frames_of(interval: Interval) -> slice:
    """The frames that an interval covers, and one at least."""
    first = max(0, round(interval.start_s * FRAME_RATE_HZ))
    return slice(first, max(first + 1, round(interval.end_s * FRAME_RATE_HZ)))


def band_powers(blocks: Iterable[FloatArray], settings: AnnotatorSettings) -> Iterator[FloatArray]:
    """From blocks of shape (samples, channels) at `sample_rate_for`, yield spans of shape (frames, BANDS).

    The channels' powers are added. Spans have SPAN_FRAMES whatever the blocks' size, except that the last takes up
    to half as many again, so that none is too short to show its noise floor.
    """
    rate_hz = sample_rate_for(settings)
    hop = rate_hz // FRAME_RATE_HZ
    window = round(_WINDOW_HOPS * hop)
    dft = plan_dft(window, 1 << (window - 1).bit_length(), hann=True)
    filters = _filters(settings.min_hz, settings.max_hz, rate_hz / len(dft.window))
    lead, step = (window - hop) // 2, SPAN_FRAMES * hop
    stream = extended((block.T for block in blocks), before=lead)
    filtered = high_passed(
        (own.T for own in stream), cutoff_hz=_HIGHPASS_SHARE * settings.min_hz, sample_rate_hz=rate_hz
    )
    for channels, last in framed(filtered, size=step + window, step=step, ahead=step // 2):
        if frames := (channels.shape[1] - lead) // hop if last else SPAN_FRAMES:
            spectra = (power_spectra(own, dft, hop=hop, frames=frames, bins=filters.shape[1]) for own in channels)
            yield (filters @ reduce(np.add, spectra)).T


@cache
def _filters(min_hz: float, max_hz: float, bin_hz: float) -> FloatArray:
    """Shape (BANDS, bins). Each gives the mean power of its bins, and none is so narrow that it misses them all."""
    lowest = hz_to_scale(np.array(min_hz), top_hz=max_hz, knee=_KNEE)
    edges_hz = scale_to_hz(np.linspace(lowest, 1, BANDS + 2), top_hz=max_hz, knee=_KNEE)
    widths_hz = np.maximum(np.diff(edges_hz), bin_hz)
    bins_hz = bin_hz * np.arange(ceil(max_hz / bin_hz) + 1)
    filters = triangular_filters(bins_hz, edges_hz[1:-1], below_hz=widths_hz[:-1], above_hz=widths_hz[1:])
    return single(filters / filters.sum(axis=1, keepdims=True))


def over_floor(powers: FloatArray) -> FloatArray:
    """A span's powers as multiples of its noise floor, so that the level of the recording does not matter.

    Digital silence takes no part in the floor.
    """
    with np.errstate(divide="ignore"):
        level = np.log(powers).mean(axis=1)
    if not len(level := level[np.isfinite(level)]):
        return powers
    quiet, loud = np.quantile(level, (_FLOOR_QUANTILE, _PEAK_QUANTILE))
    return powers / np.float32(max(np.exp(quiet), _MAX_RANGE * np.exp(loud)))


def analyse(blocks: Iterable[FloatArray], settings: AnnotatorSettings) -> Iterator[FloatArray]:
    """The spans of `band_powers`, each `over_floor`."""
    return map(over_floor, band_powers(blocks, settings))


def in_context(ratios: FloatArray) -> FloatArray:
    """Log levels of the CONTEXT of each frame, shape (frames, len(CONTEXT) * BANDS). The end frames are repeated."""
    reach = max(CONTEXT)
    levels = np.pad(np.log(ratios.T + 1), ((0, 0), (reach, reach)), "edge")  # a band's frames lie side by side
    return np.concatenate([levels[:, reach + step :][:, : len(ratios)] for step in CONTEXT]).T


def stream_in_context(spans: Iterable[FloatArray]) -> Iterator[FloatArray]:
    """`in_context` of consecutive spans, as if they were one."""
    reach = max(CONTEXT)
    held, lead = None, 0
    for span in spans:
        if held is not None:
            yield in_context(np.concatenate([held, span[:reach]]))[lead : len(held)]
            span, lead = np.concatenate([held[-reach:], span]), reach
        held = span
    if held is not None:
        yield in_context(held)[lead:]
