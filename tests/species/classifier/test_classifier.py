import numpy as np
import pytest

from birdhmm.core.config import load_settings
from birdhmm.eval.accuracy import calibration_error
from birdhmm.species.classifier import features, patches
from birdhmm.species.classifier.training import sized_for

SETTINGS = load_settings()


@pytest.mark.parametrize("patch", [(1, 16, 12, 2), (0, 5, 5, 1), (2, 128, 16, 3), (4, 48, 8, 6), (5, 16, 32, 2)])
def test_patches_equal_plain_slices_with_zeros_beyond_the_edges(patch):
    level, steps, rows, pooled = patch
    values = np.random.default_rng(0).random((640, 64), np.float32)
    frame, band = np.arange(0, 640, 20), np.arange(0, 64, 2)
    found = patches.Pyramid(values).patches(patches.Patch(*patch), frame, band)
    coarse = np.pad(values.reshape(-1, 2**level, 64).mean(axis=1), 64)
    for n in range(32):
        plain = coarse[64 + (frame[n] >> level) - steps // 2 :, 64 + band[n] - rows * pooled // 2 :]
        plain = plain[:steps, : rows * pooled].reshape(steps, rows, pooled).mean(axis=2)
        np.testing.assert_allclose(found[..., n], plain, rtol=1e-5)


@pytest.mark.parametrize(("patch", "time_bins", "band_bins"), features._MODULATIONS)
def test_modulations_equal_a_plain_two_dimensional_fft(patch, time_bins, band_bins):
    pyramid = patches.Pyramid(np.random.default_rng(0).random((900, 64), np.float32))
    place, (_, steps, rows, _) = (np.arange(100, 900, 25), np.arange(0, 64, 2)), patch
    window = np.outer(np.hanning(steps + 2)[1:-1], np.hanning(rows + 2)[1:-1])
    size = np.abs(np.fft.fft2(pyramid.patches(patch, *place)[..., 21] * window))[: steps // 2 + 1]
    by_rate, by_scale = patches._axis(steps, time_bins).pooling, patches._axis(rows, band_bins).pooling
    rising, falling = (by_rate @ size[:, sign * np.arange(rows // 2 + 1)] @ by_scale.T for sign in (-1, 1))
    pooled = np.hstack([rising, falling[:, 1:]]).ravel()
    found = pyramid.modulations(patch, *place, time_bins, band_bins)[:, 21]
    np.testing.assert_allclose(found, np.log(pooled / pooled[0] + 0.003) / 3 + 1, atol=1e-4)


def test_features_ignore_level_and_the_edges_of_blocks():
    bands = np.random.default_rng(0).integers(60, 110, (9000, 64)).astype(np.uint8)
    frame, hz = np.array([0, 4090, 4100, 8999]), np.array([200.0, 3000, 5000, 11_900])
    whole = features.features_at(features.LOUDNESS[bands], frame, hz, SETTINGS)
    np.testing.assert_allclose(features.note_features(bands - 40, frame, hz, SETTINGS), whole, atol=1e-3)


def test_calibration_error_by_hand():
    confidence, right = np.array([0.95, 0.95, 0.25, 0.25]), np.array([True, False, False, False])
    assert calibration_error(confidence, right)["value"] == pytest.approx(100 * (0.45 + 0.25) / 2)


@pytest.mark.parametrize(("classes", "song_s", "hidden"), [(2, 25, 128), (2, 100, 192), (2, 900, 384), (31, 25, 384)])
def test_the_network_is_narrow_only_for_few_species_with_little_song(classes, song_s, hidden):
    assert sized_for(SETTINGS.classifier, classes, song_s).hidden == hidden
