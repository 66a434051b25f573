"""Peaks, by the probabilistic sinusoid detector (Jančovič and Köküer, ICASSP 2011) or as ridges."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.frontend.bands import NO_BANDS, Bands
from birdhmm.frontend.ridges import find_ridges
from birdhmm.frontend.sinusoids import CandidateFinder
from birdhmm.frontend.snr import NO_SNR, Snr, snr_spectrogram
from birdhmm.frontend.spans import SPAN_FRAMES, spans
from birdhmm.hmm.gaussians import Mixtures

PEAK = np.dtype([("frame", np.int64), ("frequency_hz", np.float32), ("level_db", np.float32)])
Peaks = NDArray[np.void]  # PEAK records, in order of frame and then frequency
NO_PEAKS: Peaks = np.empty(0, PEAK)

# The settings that shape a peak's features, and so must be those that the detector was trained with.
DETECTOR_KEYS = ("sample_rate_hz", "frame_samples", "hop_samples", "dft_size", "side_bins")


class Detected(NamedTuple):
    """Consecutive frames of a recording. The sinusoid detector keeps no bands and no SNR spectrogram."""

    peaks: Peaks
    bands: Bands
    end_frame: int = 0  # everything before it has been given
    snr: Snr = NO_SNR


def detect_peaks(
    blocks: Iterable[FloatArray], detector: Mixtures, settings: DetectSettings, *, top_hz: float
) -> Iterator[Detected]:
    """Yield what lies under `top_hz`, SPAN_FRAMES at a time.

    Blocks have shape (samples, channels), at `settings.sample_rate_hz`. The detector's two mixtures are
    those of sinusoids and of noise. Channels are never added, since they can cancel: each span is taken
    from the channel whose peaks are strongest.
    """
    top_hz = min(top_hz, settings.max_hz)
    find: Callable[[FloatArray], Detected]
    if settings.method == "ridge":
        find = partial(_ridges, settings, top_hz)
    else:
        find = partial(_sinusoids, CandidateFinder(settings, top_hz=top_hz), detector, settings)
    for number, channels in enumerate(spans(blocks, settings)):
        found = [find(samples) for samples in channels]
        best = int(np.argmax([np.sum(10 ** (own.peaks["level_db"] / 20)) for own in found]))
        peaks, bands = found[best][:2]
        snr = snr_spectrogram(channels[best], settings, top_hz=top_hz) if len(bands) else NO_SNR
        peaks["frame"] += number * SPAN_FRAMES
        frames = (channels.shape[1] - settings.frame_samples) // settings.hop_samples + 1
        yield Detected(peaks, bands[1:] if number else bands, number * SPAN_FRAMES + frames, snr)


def _sinusoids(finder: CandidateFinder, detector: Mixtures, settings: DetectSettings, samples: FloatArray) -> Detected:
    found = finder.find(samples)
    sinusoid, noise = detector.log_densities(found.features)
    chosen = np.flatnonzero(sinusoid - noise > settings.min_log_ratio)
    return Detected(_in_order(found.frame[chosen], found.frequency_hz[chosen], found.level_db[chosen]), NO_BANDS)


def _ridges(settings: DetectSettings, top_hz: float, samples: FloatArray) -> Detected:
    found, bands = find_ridges(samples, settings, top_hz=top_hz)
    return Detected(_in_order(*found.T), bands)


def _in_order(*columns: NDArray[np.number]) -> Peaks:
    order = np.argsort(columns[0].astype(np.int16), kind="stable")
    peaks = np.empty(len(order), PEAK)
    for name, column in zip(PEAK.names or (), columns, strict=True):
        peaks[name] = column[order]
    return peaks
