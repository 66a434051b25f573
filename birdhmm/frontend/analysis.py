"""The front end as one object, and its output for a recording."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import Section, Settings
from birdhmm.core.errors import UsageError
from birdhmm.core.recording import Recording
from birdhmm.dsp.halving import halved
from birdhmm.dsp.resampling import resampled_blocks
from birdhmm.frontend.bands import NO_BANDS, BandRows, Bands
from birdhmm.frontend.peaks import Detected, detect_peaks, detector_for
from birdhmm.frontend.snr import NO_SNR, Snr
from birdhmm.frontend.tracks import Tracks
from birdhmm.frontend.windows import link_windows
from birdhmm.hmm.gaussians import Mixtures

# The fraction of a file's Nyquist frequency that is analysed. Above it, anti-aliasing filters roll off.
USABLE_BAND = 0.95


@dataclass(frozen=True)
class AnalysedRecording:
    """A recording with its tracks, band spectrogram and SNR spectrogram. The last two may be empty."""

    recording: Recording
    tracks: Tracks
    bands: BandRows = field(default_factory=lambda: NO_BANDS)  # (frames, BANDS)
    snr: BandRows = field(default_factory=lambda: NO_SNR)  # (slices, SNR_BANDS)


@dataclass(frozen=True)
class FrontEnd:
    """The settings and the trained detector that turn audio into tracks and spectrograms.

    Every archive stores one, so a model still decodes as it was trained if the shipped detector changes.
    """

    settings: Settings
    detector: Mixtures  # the sinusoid detector's two GMMs: sinusoids, then noise

    def __post_init__(self) -> None:
        settings = self.settings  # refuse a wrong choice once, and not for every recording
        needs_bands = settings.cluster.method == "texture" or settings.classifier.epochs
        if not detector_for(settings.detect).keeps_bands and needs_bands:
            raise UsageError(
                f"detect.method={settings.detect.method} keeps no bands, "
                "so it needs cluster.method=dtw and classifier.epochs=0"
            )

    def with_sections(self, **sections: Section) -> "FrontEnd":
        """A copy with whole sections of the settings replaced, such as `track=...`."""
        return FrontEnd(self.settings.model_copy(update=sections), self.detector)

    def detect(self, blocks_at: Callable[[int], Iterable[FloatArray]], recorded_at_hz: float) -> Iterator[Detected]:
        """`detect_peaks` in the band that the audio's own rate, and any decimation, leave usable.

        `blocks_at` gives the audio at the sample rate that it is asked for.
        """
        settings, usable_hz = self.settings.detect.in_effect, recorded_at_hz
        if decimated := settings != self.settings.detect:
            usable_hz = min(usable_hz, settings.sample_rate_hz)
        if decimated and recorded_at_hz == 2 * settings.sample_rate_hz:
            blocks: Iterable[FloatArray] = halved(blocks_at(2 * settings.sample_rate_hz))
        else:
            blocks = blocks_at(settings.sample_rate_hz)
        return detect_peaks(blocks, self.detector, settings, top_hz=USABLE_BAND * usable_hz / 2)

    def analyse(self, samples: FloatArray, sample_rate_hz: float) -> tuple[Tracks, Bands, Snr]:
        """Tracks, bands and SNR spectrogram of audio in memory, shape (samples, channels), at any rate."""
        found = self.detect(partial(resampled_blocks, samples, sample_rate_hz), sample_rate_hz)
        windows = list(link_windows(found, self.settings))
        tracks = Tracks.join([window.own_tracks(self.settings.track.min_frames) for window in windows])
        bands = np.concatenate([NO_BANDS, *(window.own_bands() for window in windows)])
        return tracks, bands, np.concatenate([NO_SNR, *(window.own_snr() for window in windows)])
