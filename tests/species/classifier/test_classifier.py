import numpy as np
import pytest

from birdhmm.core.config import load_settings
from birdhmm.eval.accuracy import calibration_error
from birdhmm.species.classifier import features

SETTINGS = load_settings()


@pytest.mark.parametrize(("steps", "rows", "pooled"), [(16, 12, 2), (5, 5, 1), (128, 16, 3), (48, 8, 6)])
def test_patches_equal_plain_slices(steps, rows, pooled):
    level = np.random.default_rng(0).random((300, 128), np.float32)
    step, band, out = np.arange(70, 198, 4), np.arange(32, 96, 2), np.empty((steps, rows, 32), np.float32)
    features._patches(level, step, band, pooled, out)
    for n in range(32):
        plain = level[step[n] - steps // 2 :][:steps, band[n] - rows * pooled // 2 :][:, : rows * pooled]
        np.testing.assert_allclose(out[..., n], plain.reshape(steps, rows, pooled).mean(axis=2), rtol=1e-5)


def test_modulations_equal_a_plain_two_dimensional_fft():
    patch = np.random.default_rng(0).random((64, 32), np.float32)
    size = np.abs(np.fft.fft2(patch * np.outer(np.hanning(66)[1:-1], np.hanning(34)[1:-1])))[:33]
    by_rate, by_scale = features._transform(64, 10)[1], features._transform(32, 6)[1]
    rising, falling = (by_rate @ size[:, sign * np.arange(17)] @ by_scale.T for sign in (-1, 1))
    pooled = np.hstack([rising, falling[:, 1:]]).ravel()
    found = features._modulations(patch[..., None].repeat(16, axis=2), 10, 6)[:, 0]
    np.testing.assert_allclose(found, np.log(pooled / pooled[0] + 0.003) / 3 + 1, atol=1e-4)


def test_features_ignore_level_and_the_edges_of_blocks():
    bands = np.random.default_rng(0).integers(60, 110, (9000, 64)).astype(np.uint8)
    frame, hz = np.array([0, 4090, 4100, 8999]), np.array([200.0, 3000, 5000, 11_900])
    whole = features.BandPyramid(features.LOUDNESS[bands], SETTINGS).features(frame, hz)
    np.testing.assert_allclose(features.note_features(bands - 40, frame, hz, SETTINGS), whole, atol=1e-3)


def test_calibration_error_by_hand():
    confidence, right = np.array([0.95, 0.95, 0.25, 0.25]), np.array([True, False, False, False])
    assert calibration_error(confidence, right)["value"] == pytest.approx(100 * (0.45 + 0.25) / 2)
