"""Cut an SNR spectrogram into sounds: boxes round whatever stands out from the noise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from birdhmm.core.config import Settings
from birdhmm.frontend.snr import SNR_BANDS, STEP_DB, Snr, slice_seconds, snr_band_of

_POOL = 2  # slices, and bands, that are averaged first; the sizes below count these larger cells
_SMOOTHING = (3, 3)
_NEARBY, _RANGE_DB = (47, 21), 13  # cells this far under the loudest nearby are echo, or a quieter sound
_BROADBAND_QUANTILE, _NOISE_DB = 0.4, 2  # a gust raises most bands at once; steady noise has about this SNR
_HYSTERESIS_DB = 1.2  # a sound whose peak reaches `min_snr_db` extends over cells so much fainter
_JOINED_BANDS = 3
_LEAST_CELLS = 8  # a smaller sound is a click, or noise
_MARGIN_SLICES, _MARGIN_BANDS = 12, 8  # kept round a sound, so that a match can slide


@dataclass(frozen=True)
class Sound:
    """A song or call, with the part of the SNR spectrogram round it."""

    slices: tuple[int, int]  # the first and the end, in the spectrogram that it was found in
    bands: tuple[int, int]
    corner: tuple[int, int]  # the slice and band at which `snr` begins
    snr: Snr  # (slices, bands), with margins
    clarity: float  # the root of its summed squared SNR in dB; a long, loud sound has the most


def find_sounds(snr: Snr, settings: Settings) -> Iterator[Sound]:
    """The connected regions above `discover.min_snr_db`, joined across short pauses and divided if they are long."""
    wanted, cell_s = settings.discover, _POOL * slice_seconds(settings.detect)
    if len(snr) < _POOL:
        return
    even = snr[: len(snr) // _POOL * _POOL].astype(np.float32)
    level_db = sum(even[t::_POOL, b::_POOL] for t in range(_POOL) for b in range(_POOL)) * (STEP_DB / _POOL**2)
    level_db = ndimage.uniform_filter(level_db, _SMOOTHING)
    level_db -= np.maximum(0, np.quantile(level_db, _BROADBAND_QUANTILE, axis=1, keepdims=True) - _NOISE_DB)
    sounding = level_db > np.maximum(
        wanted.min_snr_db - _HYSTERESIS_DB, ndimage.maximum_filter(level_db, _NEARBY) - _RANGE_DB
    )
    sounding[:, : max(0, int(snr_band_of(np.array(wanted.min_hz), settings.detect))) // _POOL] = False
    joined = ndimage.maximum_filter(sounding, (1 + round(wanted.max_pause_s / cell_s), _JOINED_BANDS))
    labels = ndimage.label(joined)[0] * sounding
    for label, region in enumerate(ndimage.find_objects(labels), 1):
        own = np.where(labels[region] == label, level_db[region], 0)
        pieces = int(np.ceil(len(own) * cell_s / wanted.max_song_s))
        for rows in np.array_split(np.arange(len(own)), pieces):
            times, bands = np.nonzero(piece := own[rows])
            if len(times) >= _LEAST_CELLS and piece.max() >= wanted.min_snr_db:
                first, end = (_POOL * int(region[0].start + rows[0] + t) for t in (times.min(), times.max() + 1))
                low, high = (_POOL * int(region[1].start + b) for b in (bands.min(), bands.max() + 1))
                t, b = max(0, first - _MARGIN_SLICES), max(0, low - _MARGIN_BANDS)
                patch = snr[t : end + _MARGIN_SLICES, b : min(SNR_BANDS, high + _MARGIN_BANDS)].copy()
                yield Sound((first, end), (low, high), (t, b), patch, float(np.linalg.norm(piece)))
