"""From samples to tracks, on signals whose truth is known."""

import numpy as np
import pytest
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view

from birdhmm.core.config import load_settings
from birdhmm.dsp.spectrum import plan_dft, power_spectra
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.frontend.detector_training import train_detector
from birdhmm.frontend.sinusoids import CandidateFinder, peak_features
from birdhmm.frontend.spans import spans
from birdhmm.stages.front_end import load_front_end
from tests.helpers import RATE, scene, tracks_of

SONG = [(0.1 + 0.23 * n, 0.15, 3000 + 200 * n, 6000 - 150 * n, 0.2) for n in range(12)]


@pytest.mark.parametrize(
    ("length_s", "start_hz", "end_hz"),
    [(0.2, 4000, 6000), (0.05, 8000, 3000), (0.3, 2530, 2530), (0.1, 11000, 14000), (2.5, 4444, 4444)],
)
def test_a_chirp_is_tracked_within_30_hz_at_the_right_times(paper, length_s, start_hz, end_hz):
    tracks = tracks_of(scene([(0.95, length_s, start_hz, end_hz, 0.1)], duration_s=4, noise=0.01), paper)
    assert len(tracks) == 1
    time_s = tracks.times_s(paper.settings.detect) - 0.95
    assert time_s[0] == pytest.approx(0, abs=0.004)
    assert time_s[-1] == pytest.approx(length_s, abs=0.004)
    error_hz = tracks.frequency_hz - (start_hz + (end_hz - start_hz) * time_s / length_s)
    assert np.abs(error_hz[4:-4]).max() < 30  # the end frames hold only part of the chirp
    assert np.median(tracks.level_db) == pytest.approx(-20, abs=3)  # a fast sweep spreads over several bins


@pytest.mark.parametrize("gate_db", [0, 12])
@pytest.mark.parametrize("pole", [0, 0.98])
def test_no_tracks_in_white_or_rumbling_noise(gate_db, pole):
    noise = scipy.signal.lfilter([1], [1, -pole], scene([], duration_s=20, noise=0.01)).astype(np.float32)
    assert len(tracks_of(noise, load_front_end(load_settings("paper", [f"detect.gate_db={gate_db}"])))) == 0


@pytest.mark.parametrize("samples", [1, 255, 304, RATE])
def test_no_tracks_in_digital_silence(paper, samples):
    assert len(tracks_of(np.zeros(samples, np.float32), paper)) == 0


def test_two_voices_at_once_give_two_tracks(paper):
    tracks = tracks_of(scene([(0.2, 0.3, 3000, 3500, 0.2), (0.3, 0.3, 7000, 6000, 0.1)]), paper)
    np.testing.assert_allclose([tracks.sequences[n][:, 0].mean() for n in range(len(tracks))], [3250, 6500], atol=20)


@pytest.mark.parametrize("preset", ["paper", "default"])
@pytest.mark.parametrize("block", [47, 1000, 49_152, 100_003])
def test_the_same_tracks_whatever_the_block_size(preset, block):
    front_end, samples = load_front_end(load_settings(preset)), scene(SONG, duration_s=3)
    whole, pieces = tracks_of(samples, front_end, len(samples)), tracks_of(samples, front_end, block)
    assert len(whole) == len(SONG)
    for name in ("first_frame", "offsets", "features", "level_db"):
        np.testing.assert_array_equal(getattr(whole, name), getattr(pieces, name))


def test_the_gate_loses_nothing_of_clear_song(paper):
    samples = scene(SONG, duration_s=3, noise=0.03)
    ungated = tracks_of(samples, load_front_end(load_settings("paper", ["detect.gate_db=0"])))
    np.testing.assert_array_equal(tracks_of(samples, paper).features, ungated.features)


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1)])
def test_a_dead_or_inverted_channel_does_not_hide_the_bird(paper, gains):
    samples = scene(SONG, duration_s=3)
    stereo = tracks_of(samples[:, None] * np.float32(gains), paper)
    np.testing.assert_allclose(stereo.features, tracks_of(samples, paper).features, atol=0.01)


@pytest.mark.parametrize(
    ("frame", "hop", "size", "hann"), [(256, 48, 512, False), (101, 7, 128, False), (64, 64, 64, True)]
)
def test_the_transform_equals_numpys(frame, hop, size, hann):
    samples = scene([], duration_s=0.1, noise=1)
    frames = sliding_window_view(samples, frame)[::hop] * (np.hanning(frame + 2)[1:-1] if hann else 1)
    power = power_spectra(samples, plan_dft(frame, size, hann=hann), hop=hop, frames=len(frames))
    np.testing.assert_allclose(power.T, np.abs(np.fft.rfft(frames, size)) ** 2, rtol=1e-3, atol=1e-3)


def test_without_the_gate_every_maximum_is_a_candidate_with_the_features_of_the_definition():
    samples = scene([(0, 0.05, 4000, 5000, 0.1)], duration_s=0.05)
    settings = load_settings("paper", ["detect.gate_db=0"]).detect
    spectrum = np.fft.rfft(sliding_window_view(samples.astype(float), 256)[::48], 512)
    size = np.abs(spectrum)
    places = [(t, k) for t in range(1, len(size)) for k in range(6, 251) if size[t, k] == size[t, k - 1 : k + 2].max()]
    rows, bins = np.array(places).T
    near = bins + np.arange(-6, 7)[:, None]
    turn = spectrum[rows, near] / spectrum[rows - 1, near] * np.exp(-2j * np.pi * near * 48 / 512)

    found = CandidateFinder(settings, top_hz=RATE / 2).find(samples)
    order = np.argsort(found.frame, kind="stable")
    np.testing.assert_array_equal(found.frame[order], rows)
    for features in (found.features[:, order], peak_features(spectrum, rows, bins, settings)):
        np.testing.assert_allclose(features[:12], np.delete(size[rows, near] / size[rows, bins], 6, axis=0), atol=1e-3)
        np.testing.assert_allclose(np.exp(1j * features[12:]), turn / np.abs(turn), atol=0.01)


def test_the_high_pass_filter_is_a_fourth_order_butterworth():
    samples = scene([], duration_s=0.1, noise=0.1)
    samples[0] = 0
    [[filtered]] = spans([samples[:, None]], load_settings(None, ["detect.highpass_hz=700"]).detect)
    sections = scipy.signal.butter(4, 700, "highpass", fs=RATE, output="sos")
    np.testing.assert_allclose(filtered, scipy.signal.sosfilt(sections, samples), atol=1e-6)


def test_a_retrained_detector_is_repeatable_and_works_at_another_frame_size():
    sizes = ["detect.frame_samples=384", "detect.dft_size=1024", "detector_training.max_sweep_hz_per_s=60000"]
    settings = load_settings("paper", [*sizes, "detector_training.examples=3000", "detector_training.components=8"])
    first, second = (train_detector(settings.detect, settings.detector_training) for _ in range(2))
    np.testing.assert_allclose(first.means, second.means)
    assert len(tracks_of(scene(SONG, duration_s=3), FrontEnd(settings, first))) == len(SONG)
