"""Power in mel bands, frame by frame."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.dsp.spectrum import plan_dft, power_spectra
from birdhmm.simulate import sounds

SAMPLE_RATE_HZ = sounds.RATE  # the papers', at which the synthetic sounds are made too
_FRAME, _DFT = 400, 512
_SPAN_FRAMES = 512


@dataclass(frozen=True)
class MelBands:
    """Triangular bands over 25 ms Hann windows. Together they sum to about the signal's mean square."""

    count: int
    hop: int

    @property
    def hop_s(self) -> float:
        return self.hop / SAMPLE_RATE_HZ

    @cached_property
    def edges_hz(self) -> FloatArray:
        """Band b rises from edge b, peaks at edge b + 1 and ends at edge b + 2."""
        return 700 * np.expm1(np.linspace(0, np.log1p(SAMPLE_RATE_HZ / 2 / 700), self.count + 2))

    @cached_property
    def weights(self) -> FloatArray:
        bins_hz = np.fft.rfftfreq(_DFT, 1 / SAMPLE_RATE_HZ)
        triangles = [np.interp(bins_hz, self.edges_hz[band : band + 3], [0, 1, 0]) for band in range(self.count)]
        return single(np.array(triangles) * 2 / _DFT / np.sum(plan_dft(_FRAME, _DFT, hann=True).window ** 2))

    def power(self, samples: FloatArray) -> FloatArray:
        """Shape (bands, frames). Audio shorter than a frame is padded to one."""
        frames = max(1, (len(samples) - _FRAME) // self.hop + 1)
        return self.weights @ power_spectra(samples, plan_dft(_FRAME, _DFT, hann=True), hop=self.hop, frames=frames)

    def stream(self, blocks: Iterable[FloatArray]) -> Iterator[FloatArray]:
        """From blocks of (channels, samples), yield (bands, frames). Channels' powers are averaged, so none cancel."""
        step = _SPAN_FRAMES * self.hop
        size = step + _FRAME - self.hop
        waiting, started = None, False
        for block in blocks:
            waiting = block if waiting is None else np.concatenate([waiting, block], axis=1)
            while waiting.shape[1] >= size:
                yield np.mean([self.power(channel[:size]) for channel in waiting], axis=0)
                waiting, started = waiting[:, step:], True
        if waiting is not None and (waiting.shape[1] >= _FRAME or not started):
            yield np.mean([self.power(channel) for channel in waiting], axis=0)


PAPER_BANDS = MelBands(count=23, hop=200)
FINE_BANDS = MelBands(count=48, hop=125)
