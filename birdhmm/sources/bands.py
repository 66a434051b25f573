"""Mel power spectrograms, the input of every method of source enumeration."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.core.config import SOURCE_RATE_HZ
from birdhmm.dsp.blocks import framed
from birdhmm.dsp.filterbank import scale_to_hz, triangular_filters
from birdhmm.dsp.spectrum import plan_dft, power_spectra

SAMPLE_RATE_HZ = SOURCE_RATE_HZ
_FRAME_SAMPLES, _DFT_SIZE = 400, 512  # 25 ms, zero-padded
_MEL_KNEE_HZ = 700  # as in HTK's mel scale
_SPAN_FRAMES = 512  # computed at once when streaming


@dataclass(frozen=True)
class MelBands:
    """A mel filterbank on 25 ms Hann windows. A frame's band powers sum to about the signal's mean square."""

    count: int
    hop: int  # samples

    @property
    def hop_s(self) -> float:
        """The time between frames."""
        return self.hop / SAMPLE_RATE_HZ

    @cached_property
    def edges_hz(self) -> FloatArray:
        """Shape (count + 2,). Band b rises from edge b, peaks at edge b + 1 and ends at edge b + 2."""
        top_hz = SAMPLE_RATE_HZ / 2
        return scale_to_hz(np.linspace(0, 1, self.count + 2), top_hz=top_hz, knee=_MEL_KNEE_HZ / top_hz)

    @property
    def centres_hz(self) -> FloatArray:
        """Shape (count,)."""
        return self.edges_hz[1:-1]

    @cached_property
    def weights(self) -> FloatArray:
        """The filterbank, shape (bands, DFT bins), scaled to give power."""
        bins_hz = np.fft.rfftfreq(_DFT_SIZE, 1 / SAMPLE_RATE_HZ)
        gaps_hz = np.diff(self.edges_hz)
        triangles = triangular_filters(bins_hz, self.centres_hz, below_hz=gaps_hz[:-1], above_hz=gaps_hz[1:])
        return single(triangles * 2 / _DFT_SIZE / np.sum(plan_dft(_FRAME_SAMPLES, _DFT_SIZE, hann=True).window ** 2))

    def power(self, samples: FloatArray) -> FloatArray:
        """The mel power spectrogram of mono audio, shape (bands, frames). Audio under a frame is padded to one."""
        frames = max(1, (len(samples) - _FRAME_SAMPLES) // self.hop + 1)
        dft = plan_dft(_FRAME_SAMPLES, _DFT_SIZE, hann=True)
        return self.weights @ power_spectra(samples, dft, hop=self.hop, frames=frames)

    def stream(self, blocks: Iterable[FloatArray]) -> Iterator[FloatArray]:
        """`power` of a stream of blocks (channels, samples). Channels' powers are averaged, so none cancel."""
        step = _SPAN_FRAMES * self.hop
        for number, (channels, _) in enumerate(framed(blocks, size=step + _FRAME_SAMPLES - self.hop, step=step)):
            if channels.shape[1] >= _FRAME_SAMPLES or not number:
                yield np.mean([self.power(channel) for channel in channels], axis=0)


PAPER_BANDS = MelBands(count=23, hop=200)  # for the methods `signature` and `gmm`
FINE_BANDS = MelBands(count=48, hop=125)  # for the method `network`: 128 frames a second

_ABOVE_HUM = FINE_BANDS.centres_hz > 300  # the bands that set the reference level, which mains hum should not
_MIN_REFERENCE = 1e-4  # but the reference is at least this share of the power in all bands

BANDS_APART = np.abs(np.subtract.outer(*[np.arange(FINE_BANDS.count)] * 2))
_AROUND = (BANDS_APART >= 2) & (BANDS_APART <= 4)
# The spectral contrast is this times the levels: a band's level less the mean of those 2 to 4 bands away.
CONTRAST = single(np.eye(FINE_BANDS.count) - _AROUND / _AROUND.sum(axis=1, keepdims=True))


def reference_power(power: FloatArray) -> FloatArray:
    """The power that levels are relative to, from powers in FINE_BANDS along the last axis: that above 300 Hz."""
    return np.maximum(power[..., _ABOVE_HUM].sum(axis=-1), np.maximum(_MIN_REFERENCE * power.sum(axis=-1), 1e-30))
