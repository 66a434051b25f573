"""The default front end."""

from itertools import pairwise

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from birdhmm.core.config import load_settings
from birdhmm.dsp.highpass import high_passed
from birdhmm.frontend import ridges, windows
from birdhmm.frontend.bands import NO_BANDS, QUIETEST_DB, band_of, band_weights
from birdhmm.frontend.linking import find_tracks
from birdhmm.frontend.notes import find_notes
from birdhmm.frontend.peaks import PEAK, Detected
from birdhmm.frontend.tracks import Tracks
from birdhmm.stages.front_end import load_front_end
from tests.helpers import RATE, scene

FRONT_END = load_front_end(load_settings())
SETTINGS = FRONT_END.settings


@pytest.mark.parametrize(("start_hz", "end_hz"), [(4000, 6000), (9000, 3000), (350, 500)])
def test_a_chirp_is_tracked_at_the_right_times_and_frequencies(start_hz, end_hz):
    tracks, bands, _ = FRONT_END.analyse(scene([(0.3, 0.3, start_hz, end_hz, 0.1)])[:, None], RATE)
    assert len(tracks) == 1
    times_s = tracks.times_s(SETTINGS.detect)
    assert times_s[[0, -1]] == pytest.approx([0.3, 0.6], abs=0.006)
    assert np.abs(tracks.frequency_hz - np.interp(times_s, [0.3, 0.6], [start_hz, end_hz]))[2:-2].max() < 30
    assert np.median(tracks.level_db) == pytest.approx(-20, abs=1)
    assert bands[112].argmax() == pytest.approx(band_of((start_hz + end_hz) / 2, SETTINGS.detect), abs=1)


def test_steady_noise_and_an_offset_give_no_tracks():
    assert not len(FRONT_END.analyse(scene([], duration_s=30, noise=0.1)[:, None], RATE)[0])
    assert not len(FRONT_END.analyse(np.full((5 * RATE, 1), 0.3, np.float32), RATE)[0])


def test_a_quiet_bird_is_kept_unless_a_loud_one_sings_at_that_moment():
    chirps = [(0.2, 0.1, 3000, 3500, 0.5), (0.2, 0.1, 8000, 8500, 0.005), (1.5, 0.1, 6000, 6500, 0.005)]
    tracks = FRONT_END.analyse(scene(chirps, duration_s=2, noise=0.0003)[:, None], RATE)[0]
    assert tracks.range_hz()[1] == pytest.approx([3500, 6500], abs=50)


@pytest.mark.parametrize(
    ("delay_s", "quiet_hz", "expected_hz"),
    [(0.05, 4500, [4000]), (0.12, 4500, [4000, 4500]), (0.05, 9000, [4000, 9000])],
)
def test_a_note_is_a_level_maximum_with_no_louder_one_nearby(delay_s, quiet_hz, expected_hz):
    samples, time_s = scene([]), np.arange(RATE) / RATE
    for centre_s, hz, amplitude in ((0.5, 4000, 0.2), (0.5 + delay_s, quiet_hz, 0.1)):
        samples += amplitude * np.exp(-(((time_s - centre_s) / 0.012) ** 2)) * np.sin(2 * np.pi * hz * time_s)
    notes = find_notes(FRONT_END.analyse(samples[:, None], RATE)[0], SETTINGS.detect)
    assert notes.frequency_hz == pytest.approx(expected_hz, abs=20)
    assert SETTINGS.detect.first_centre_s + notes.frame[0] * SETTINGS.detect.hop_s == pytest.approx(0.5, abs=0.004)


def test_the_band_kernel_gives_a_plain_product_to_the_nearest_decibel():
    weights = band_weights(SETTINGS.detect)
    power = np.float32(10) ** np.random.default_rng(0).uniform(-18, 0, (weights.shape[1], 48)).astype(np.float32)
    floor, bands = np.full(len(weights), 1e-9, np.float32), np.empty((48, len(weights)), np.uint8)
    ridges._bands(power, weights, floor, bands)
    level_db = 10 * np.log10(np.maximum(weights.astype(float) @ power - floor[:, None], 1e-30))
    assert np.abs(bands.T - np.clip(level_db - QUIETEST_DB, 0, 255)).max() < 0.501


@given(st.lists(st.integers(0, 5000), max_size=6))
def test_the_filter_equals_scipys_butterworth_however_it_is_fed(cuts):
    samples = np.random.default_rng(0).normal(0.3, 0.1, (5000, 2)).astype(np.float32)

    def filtered(edges):
        blocks = (samples[a:b] for a, b in pairwise([0, *sorted(edges), 5000]))
        return np.hstack(list(high_passed(blocks, cutoff_hz=150, sample_rate_hz=RATE)))

    plain = scipy.signal.sosfilt(
        scipy.signal.butter(4, 150, "highpass", fs=RATE, output="sos"), (samples - samples[0]).T
    )
    np.testing.assert_allclose(filtered(cuts), plain, atol=2e-6)
    np.testing.assert_array_equal(filtered(cuts), filtered([]))


def streamed(runs, pieces):
    """Each run has its own frequency."""
    rows = sorted(
        (t, 1000.0 + 1000 * k, -30.0) for k, (first, size) in enumerate(runs) for t in range(first, first + size)
    )
    peaks = np.array(rows, PEAK)
    stream = [Detected(part, NO_BANDS, int(part["frame"][-1])) for part in np.array_split(peaks, pieces) if len(part)]
    stream[-1] = stream[-1]._replace(end_frame=stream[-1].end_frame + 1)
    return peaks, Tracks.join([window.own_tracks(4) for window in windows.link_windows(stream, SETTINGS)])


NEAR_EDGES = st.builds(
    lambda k, shift: max(0, k * windows.WINDOW_FRAMES + shift), st.integers(0, 3), st.integers(-1200, 1200)
)


@given(st.lists(st.tuples(NEAR_EDGES, st.integers(1, 1000)), min_size=1, max_size=8), st.integers(1, 9))
def test_tracks_cross_the_edges_of_windows_unbroken(runs, pieces):
    peaks, found = streamed(runs, pieces)
    whole = find_tracks([peaks], SETTINGS)
    for name in ("first_frame", "offsets", "features"):
        np.testing.assert_array_equal(getattr(found, name), getattr(whole, name))


def test_a_tone_that_outlasts_several_windows_keeps_every_frame_once():
    peaks, found = streamed([(500, 150_000)], 7)
    np.testing.assert_array_equal(found.frames(), peaks["frame"])
