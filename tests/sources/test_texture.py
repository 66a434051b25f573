"""The features of the default method."""

import numpy as np
import pytest

from birdhmm.sources.bands import FINE_BANDS
from birdhmm.sources.modulation import STATISTICS, modulation
from birdhmm.sources.steps import STEP_SAMPLES, WINDOW_SAMPLES, analyse_clip, windows_of
from birdhmm.sources.texture import _gusts, features_of


def noise(samples, seed=0):
    return np.random.default_rng(seed).standard_normal(samples, np.float32)


def windows(samples, block=10**6):
    return list(windows_of(samples[start : start + block, None] for start in range(0, len(samples), block)))


def test_modulation_equals_a_plain_reference():
    level = np.random.default_rng(0).gamma(2, size=(2, 50, 32))
    found = modulation(level, scales=2).reshape(2, 2, STATISTICS, 32)
    for scale in range(2):
        change = np.diff(level, axis=1)
        size = (change**2).mean(axis=1) + 1e-3
        unit = change / np.sqrt(size)[:, None]
        beyond = np.pad(unit, ((0, 0), (0, 0), (6, 6)))
        across = [(unit * (beyond[..., 6 - k :][..., :32] + beyond[..., 6 + k :][..., :32])).mean(1) for k in (2, 6)]
        period = np.max([(unit[:, k:] * unit[:, :-k]).sum(axis=1) for k in range(3, 13)], axis=0) / unit.shape[1]
        moments = [np.log(size), np.arcsinh((unit**3).mean(axis=1)), np.log((unit**4).mean(axis=1) + 1)]
        np.testing.assert_allclose(found[:, scale], np.stack([*moments, *across, period], axis=1), atol=1e-4)
        level = (level[:, :-1:2] + level[:, 1::2]) / 2


def test_the_lowest_bands_are_not_paired_with_the_highest():
    level = np.random.default_rng(0).normal(size=(1, 64, 48))
    changed = level.copy()
    changed[..., -8:] = level[..., :8]
    np.testing.assert_array_equal(modulation(level, scales=2)[..., :16], modulation(changed, scales=2)[..., :16])


@pytest.mark.parametrize("gain", [1e-5, 3e4])
def test_features_do_not_depend_on_level(gain):
    samples = noise(WINDOW_SAMPLES) * np.linspace(0, 1, WINDOW_SAMPLES, dtype=np.float32) ** 2
    for usual, scaled in zip(*(features_of([analyse_clip(samples * g)]) for g in (1, gain)), strict=True):
        np.testing.assert_allclose(scaled, usual, atol=0.02)


def test_digital_silence_has_finite_features():
    samples = np.concatenate([noise(4000), np.zeros(3 * WINDOW_SAMPLES, np.float32)])
    assert all(np.isfinite(own).all() for own in features_of([window for _, _, window in windows(samples)]))


def test_a_tone_stands_out_in_the_ripple_and_the_powers_of_its_band():
    time_s = np.arange(WINDOW_SAMPLES, dtype=np.float32) / 16_000
    steps = analyse_clip(
        0.01 * noise(WINDOW_SAMPLES) + np.sin(2 * np.pi * 2000 * time_s) + np.sin(140 * np.pi * time_s)
    )
    assert steps.ripple[:, 20:].mean(axis=0).argmax() + 20 in (255, 256)
    assert steps.power[5, np.abs(FINE_BANDS.centres_hz - 2000) < 200].sum() == pytest.approx(0.5, rel=0.02)
    assert steps.low_power[5].sum() == pytest.approx(0.5, rel=0.02)


@pytest.mark.parametrize("block", [1000, 70_001])
def test_features_do_not_depend_on_the_block_size(block):
    parts, whole = (features_of([window for *_, window in windows(noise(200_000), size)]) for size in (block, 10**6))
    np.testing.assert_array_equal(parts.window, whole.window)


@pytest.mark.parametrize(
    ("samples", "steps"), [(5, 1), (24_000, 3), (79_000, 10), (80_500, 10), (84_000, 11), (160_000, 20), (187_000, 23)]
)
def test_windows_cover_every_step_in_its_place(samples, steps):
    gains = 2.0 ** (np.arange(samples) // STEP_SAMPLES % 3)
    found = windows(np.float32(noise(samples) * gains))
    assert {step for start, end, _ in found for step in range(start, end)} == set(range(steps))
    for start, end, window in found if steps > 1 else ():
        expected = 4.0 ** (np.arange(start, end) % 3)
        np.testing.assert_allclose(window.power[: end - start].sum(axis=1), expected, rtol=0.3)


@pytest.mark.parametrize(("pitch_hz", "pitch_range"), [(100, 0), (250, 1), (640, 2)])
def test_harmonics_are_found_in_their_range_of_pitch_and_unrelated_tones_are_not(pitch_hz, pitch_range):
    rng, phase = np.random.default_rng(0), 2 * np.pi * np.arange(WINDOW_SAMPLES)[:, None] / 16_000
    harmonics_hz = np.arange(pitch_hz, 5000, pitch_hz)

    def found(tones_hz):
        samples = np.sin(phase * tones_hz).sum(axis=1) + rng.normal(size=WINDOW_SAMPLES)
        return np.median(analyse_clip(samples.astype(np.float32)).harmonicity[:, :, 1, pitch_range])

    assert found(harmonics_hz) > 0.6 > found(rng.uniform(100, 5000, len(harmonics_hz)))


def test_gusts_move_the_floors_of_bands_together_and_steady_noise_does_not():
    steady = np.random.default_rng(0).normal(size=WINDOW_SAMPLES).astype(np.float32)
    gusty = steady * (1 + 0.4 * np.sin(np.linspace(0, 15, WINDOW_SAMPLES, dtype=np.float32)))
    correlation = _gusts(np.array([analyse_clip(own).envelope.reshape(-1, 48) for own in (steady, gusty)]))[5]
    assert correlation[0].mean() < 0.2 < 0.8 < correlation[1].mean()
