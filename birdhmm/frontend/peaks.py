"""Spectral peak detection: the interface of a detector, the table of detectors, and the loop over a recording.

To add a detector, write a class like `ridges.RidgeDetector` and name it in DETECTORS.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.core.errors import chosen
from birdhmm.frontend.bands import Bands
from birdhmm.frontend.ridges import RidgeDetector
from birdhmm.frontend.sinusoids import SinusoidDetector
from birdhmm.frontend.snr import NO_SNR, Snr, snr_spectrogram
from birdhmm.frontend.spans import SPAN_FRAMES, spans
from birdhmm.hmm.gaussians import Mixtures

PEAK = np.dtype([("frame", np.int64), ("frequency_hz", np.float32), ("level_db", np.float32)])
Peaks = NDArray[np.void]  # PEAK records, in order of frame and then frequency
NO_PEAKS: Peaks = np.empty(0, PEAK)


def joined_peaks(parts: Iterable[Peaks]) -> Peaks:
    """One after another. They are copied as bytes, since numpy copies records a field at a time."""
    return np.concatenate([np.ascontiguousarray(part, PEAK).view(np.uint8) for part in parts]).view(PEAK)


class Detector(Protocol):
    """A peak detector. One is made for each recording, and is called on each span of each channel."""

    keeps_bands: bool  # whether it gives the band spectrogram, which the classifier and clustering by texture need
    trained_keys: tuple[str, ...]  # the `detect` settings that must be those that `mixtures` was trained with

    def __init__(self, settings: DetectSettings, mixtures: Mixtures, *, top_hz: float) -> None:
        """`mixtures` holds the GMMs from `train-detector`, and may be ignored. No peak may lie above `top_hz`."""

    def __call__(self, samples: FloatArray) -> tuple[FloatArray, Bands]:
        """Analyse one span of high-passed audio, shape (samples,), in which frame t begins at t * hop_samples.

        Returns:
            The peaks, shape (peaks, 3): frame, frequency in Hz, and level in dB relative to a full-scale sine.
            Those of one frame come in order of frequency. Frame 0 has none, as it belongs to the span before.
            Then the bands of every frame, or NO_BANDS.
        """


DETECTORS: dict[str, type[Detector]] = {"ridge": RidgeDetector, "sinusoid": SinusoidDetector}


def detector_for(settings: DetectSettings) -> type[Detector]:
    """The detector that `detect.method` names."""
    return chosen(DETECTORS, settings.method, "detect.method")


class Detected(NamedTuple):
    """The peaks and spectrograms of consecutive frames. Without bands, there is no SNR spectrogram either."""

    peaks: Peaks  # frames count from the start of the recording
    bands: Bands
    end_frame: int = 0  # the stream is complete up to this frame
    snr: Snr = NO_SNR


def detect_peaks(
    blocks: Iterable[FloatArray], mixtures: Mixtures, settings: DetectSettings, *, top_hz: float
) -> Iterator[Detected]:
    """Yield a recording's peaks and spectrograms under `top_hz`, a span at a time.

    Blocks have shape (samples, channels), at `settings.sample_rate_hz`. Channels are never added, since they can
    cancel: each span is taken from the channel whose peaks have the largest total amplitude.
    """
    top_hz = min(top_hz, settings.max_hz)
    detector = detector_for(settings)(settings, mixtures, top_hz=top_hz)
    for number, channels in enumerate(spans(blocks, settings)):
        found = [(_as_peaks(rows), bands) for rows, bands in map(detector, channels)]
        best = strongest_channel(peaks["level_db"] for peaks, _ in found) if len(found) > 1 else 0
        peaks, bands = found[best]
        snr = snr_spectrogram(channels[best], settings, top_hz=top_hz) if detector.keeps_bands else NO_SNR
        peaks["frame"] += number * SPAN_FRAMES
        frames = (channels.shape[1] - settings.frame_samples) // settings.hop_samples + 1
        yield Detected(peaks, bands[1:] if number else bands, number * SPAN_FRAMES + frames, snr)


def strongest_channel(levels_db: Iterable[FloatArray]) -> int:
    """The channel with the largest total amplitude, given the levels of each one's peaks."""
    return int(np.argmax([np.sum(10 ** (level_db / 20)) for level_db in levels_db]))


def _as_peaks(rows: FloatArray) -> Peaks:
    """A detector's rows as records, in order of frame."""
    order = np.argsort(rows[:, 0].astype(np.int16), kind="stable")  # numpy sorts 16-bit keys by radix
    peaks = np.empty(len(order), PEAK)
    for name, column in zip(PEAK.names or (), rows.T, strict=True):
        peaks[name] = column[order]
    return peaks
