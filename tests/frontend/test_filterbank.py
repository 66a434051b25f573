import numpy as np
import pytest

from birdhmm.core.config import load_settings
from birdhmm.dsp.filterbank import hz_to_scale, scale_to_hz, triangular_filters
from birdhmm.frontend.bands import band_weights


def test_a_knee_at_700_hz_gives_the_mel_scale_on_which_1000_hz_is_1000_mel():
    scale = {"top_hz": 8000, "knee": 700 / 8000}  # 8 kHz is 2840 mel
    assert 2840 * hz_to_scale(np.array([0, 1000, 8000]), **scale) == pytest.approx([0, 1000, 2840], abs=0.1)
    assert scale_to_hz(np.array([1000 / 2840]), **scale) == pytest.approx([1000], abs=0.1)


def test_a_triangle_has_its_own_slope_on_each_side():
    [weights] = triangular_filters(np.arange(9.0), np.array([3]), below_hz=np.array([2]), above_hz=np.array([4]))
    assert weights.tolist() == [0, 0, 0.5, 1, 0.75, 0.5, 0.25, 0, 0]


@pytest.mark.parametrize("count", [64, 128])
def test_a_flat_spectrum_gives_flat_bands_even_where_they_are_narrower_than_a_bin(count):
    weights = band_weights(load_settings().detect, count)
    np.testing.assert_allclose(weights @ np.full(weights.shape[1], 3.0), 3, rtol=1e-6)
