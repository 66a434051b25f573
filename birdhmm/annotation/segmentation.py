"""Cut song into sounds by its level alone, as a start for training without marks."""

from itertools import pairwise

import numpy as np
from scipy.signal import find_peaks

from birdhmm.annotation.features import FRAME_RATE_HZ
from birdhmm.annotation.syllables import Syllable
from birdhmm.core.arrays import FloatArray

_QUIET_SHARE = 0.2  # of the frames, whose spectrum is that of the noise
_MIN_LEVEL_DB = 5.0  # over the noise, for a frame to sound
_MIN_PEAK_DB = 8.0  # and for the loudest frame of a sound
# A dip in the level parts two syllables if it has this share of the usual depth, which echo and noise make shallower.
_DIP_SHARE, _DIP_DB = 0.7, (6.0, 15.0)  # and the limits of the depth that it needs
_RANGE_DB = 28.0  # a sound ends this far under its own peak
_MIN_FRAMES = 4


def find_sounds(ratios: FloatArray) -> list[Syllable]:
    """The sounds in band powers from `over_floor`, with no labels."""
    totals = ratios.sum(axis=1)
    quiet = ratios[totals <= np.quantile(totals, _QUIET_SHARE)].mean(axis=0) + 1
    level_db = 10 * np.log10(((ratios + 1) / quiet).mean(axis=1))
    runs = np.flatnonzero(np.diff(level_db > _MIN_LEVEL_DB, prepend=False, append=False)).reshape(-1, 2)
    depths_db = find_peaks(-level_db, prominence=_DIP_DB[0])[1]["prominences"]
    dip_db = np.clip(_DIP_SHARE * np.median(depths_db) if len(depths_db) else 0, *_DIP_DB)
    sounds = []
    for first, end in runs[np.diff(runs)[:, 0] >= _MIN_FRAMES].tolist():
        dips = first + find_peaks(-level_db[first:end], prominence=dip_db)[0]
        for low, high in pairwise([first - 1, *dips, end]):
            own = level_db[low + 1 : high]
            loud = low + 1 + np.flatnonzero(own > own.max() - _RANGE_DB)
            if own.max() >= _MIN_PEAK_DB and len(loud) >= _MIN_FRAMES:
                sounds.append(Syllable(int(loud[0]) / FRAME_RATE_HZ, int(loud[-1] + 1) / FRAME_RATE_HZ, ""))
    return sounds
