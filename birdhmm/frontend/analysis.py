"""All that it takes to hear a recording in the same way again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import soxr

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import Section, Settings
from birdhmm.core.recording import Recording
from birdhmm.frontend.bands import NO_BANDS, BandRows, Bands
from birdhmm.frontend.peaks import Detected, detect_peaks
from birdhmm.frontend.snr import NO_SNR, Snr
from birdhmm.frontend.tracks import Tracks
from birdhmm.frontend.windows import link_windows
from birdhmm.hmm.gaussians import Mixtures

# Above this share of a file's own band lies only what the recorder's and our resampler's filters let through.
USABLE_BAND = 0.95


@dataclass(frozen=True)
class AnalysedRecording:
    recording: Recording
    tracks: Tracks
    bands: BandRows = field(default_factory=lambda: NO_BANDS)
    snr: BandRows = field(default_factory=lambda: NO_SNR)


@dataclass(frozen=True)
class FrontEnd:
    """Every archive carries one, so a model still decodes as it was trained if the shipped detector changes."""

    settings: Settings
    detector: Mixtures

    def with_sections(self, **sections: Section) -> "FrontEnd":
        return FrontEnd(self.settings.model_copy(update=sections), self.detector)

    def detect(self, blocks: Iterable[FloatArray], *, top_hz: float) -> Iterator[Detected]:
        return detect_peaks(blocks, self.detector, self.settings.detect, top_hz=top_hz)

    def analyse(self, samples: FloatArray, sample_rate_hz: float) -> tuple[Tracks, Bands, Snr]:
        """Detect and link audio that is in memory, with shape (samples, channels)."""
        resampled = soxr.resample(samples, sample_rate_hz, self.settings.detect.sample_rate_hz)
        windows = list(link_windows(self.detect([resampled], top_hz=USABLE_BAND * sample_rate_hz / 2), self.settings))
        tracks = Tracks.join([window.own_tracks(self.settings.track.min_frames) for window in windows])
        bands = np.concatenate([NO_BANDS, *(window.own_bands() for window in windows)])
        return tracks, bands, np.concatenate([NO_SNR, *(window.own_snr() for window in windows)])
