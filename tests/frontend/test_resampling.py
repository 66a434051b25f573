import numpy as np
import pytest
import soxr

from birdhmm.core.config import load_settings
from birdhmm.dsp.halving import halved
from birdhmm.dsp.resampling import resampled_blocks
from birdhmm.stages.front_end import load_front_end
from tests.helpers import RATE, scene, tracks_of


def halve(samples, block):
    return np.concatenate([*halved(samples[k : k + block] for k in range(0, len(samples), block))])


@pytest.mark.parametrize(("hz", "gain"), [(300, 1), (10_500, 1), (13_500, 0), (20_000, 0)])
def test_a_tone_keeps_its_level_and_time_unless_it_would_fold_back(hz, gain):
    tone = np.sin(2 * np.pi * hz / RATE * np.arange(9000, dtype=np.float32)[:, None] + 1)
    np.testing.assert_allclose(halve(tone, 9000)[50:-50], gain * tone[::2][50:-50], atol=5e-3)


def test_blocks_change_nothing_and_an_offset_makes_no_click():
    samples = np.random.default_rng(0).normal(size=(9001, 2)).astype(np.float32)
    np.testing.assert_array_equal(halve(samples, 37), halve(samples, 9001))
    np.testing.assert_allclose(halve(np.full((500, 1), 0.25, np.float32), 64), np.full((250, 1), 0.25), atol=1e-6)


@pytest.mark.parametrize("from_hz", [24_000, 44_100, 17_654.3])
def test_an_array_in_blocks_is_resampled_as_it_would_be_whole(from_hz):
    samples = np.random.default_rng(0).normal(size=(600_000, 2)).astype(np.float32)
    blocks = [*resampled_blocks(samples, from_hz, 24_000)]
    assert len(blocks) > 1
    np.testing.assert_allclose(np.concatenate(blocks), soxr.resample(samples, from_hz, 24_000), atol=1e-6)


def test_tracks_are_the_same_at_half_the_rate_and_a_higher_band_keeps_the_whole_rate():
    samples = scene([(0.2, 0.2, 900, 1500, 0.1), (0.5, 0.3, 9000, 7000, 0.1), (0.1, 0.2, 15_000, 15_000, 0.1)])

    def loud(*settings):
        tracks = tracks_of(samples, load_front_end(load_settings(None, settings)))
        return np.column_stack([tracks.frames(), tracks.frequency_hz, tracks.level_db])[tracks.level_db > -21]

    np.testing.assert_allclose(loud(), loud("detect.decimate=false"), rtol=2e-3, atol=0.05)
    assert loud()[:, 1].max() < 9100 < 14_900 < loud("detect.max_hz=20000")[:, 1].max()
