import numpy as np
import pytest

from birdhmm.core.config import load_settings
from birdhmm.frontend.snr import STEP_DB, snr_frequency_of, snr_from_bands
from birdhmm.stages.front_end import load_front_end
from tests.helpers import RATE, scene

FRONT_END = load_front_end(load_settings())


@pytest.mark.parametrize("hz", [400, 3000, 8000])
def test_a_tone_stands_out_at_its_time_and_pitch_and_also_in_the_estimate_from_bands(hz):
    _, bands, snr = FRONT_END.analyse(scene([(1.0, 0.4, hz, hz, 0.03)], duration_s=4)[:, None], RATE)
    for found, tolerance_hz in ((snr, 30), (snr_from_bands(bands), 100)):
        band = found.mean(axis=0).argmax()
        assert snr_frequency_of(band, FRONT_END.settings.detect) == pytest.approx(hz, rel=0.03, abs=tolerance_hz)
        loud = np.flatnonzero(found[:, band] * STEP_DB > found.max() * STEP_DB - 6)
        assert (loud[[0, -1]] + 0.5) * 0.016 == pytest.approx([1.0, 1.4], abs=0.025)
    assert snr_from_bands(bands).max() * STEP_DB == pytest.approx(snr.max() * STEP_DB, abs=8)


def test_level_does_not_matter_and_silence_is_the_floor():
    samples = scene([(5.0, 0.4, 2000, 4000, 0.03)], duration_s=9)[:, None]
    loud, quiet = (FRONT_END.analyse(samples * gain, RATE)[2].astype(int) for gain in (1, np.float32(0.01)))
    assert len(loud) == 562
    assert np.abs(loud - quiet).max() <= 1
    assert not FRONT_END.analyse(0 * samples, RATE)[2].any()
