"""Checks that every entry of DETECTORS must pass."""

import numpy as np
import pytest

from birdhmm.core.errors import UsageError
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.frontend.bands import BANDS
from birdhmm.frontend.peaks import DETECTORS
from birdhmm.frontend.spans import SPAN_FRAMES
from tests.helpers import RATE, scene


@pytest.fixture(params=DETECTORS)
def front_end(request, paper):
    """The paper's frame sizes suit any detector, and are those that the shipped GMMs were trained with."""
    return FrontEnd(paper.settings.with_values("detect", method=request.param), paper.detector)


def peaks_of(front_end, samples, recorded_at_hz=RATE):
    return np.concatenate([found.peaks for found in front_end.detect(lambda _: [samples[:, None]], recorded_at_hz)])


def test_a_chirp_across_two_spans_gives_one_peak_a_frame_at_its_frequency_and_level(front_end):
    settings = front_end.settings.detect
    start_s = SPAN_FRAMES * settings.hop_s - 0.1
    peaks = peaks_of(front_end, scene([(start_s, 0.2, 4000, 6000, 0.1)], duration_s=2))
    peaks = peaks[(np.abs(peaks["frame"] - SPAN_FRAMES) <= 80) & (peaks["level_db"] > -35)]
    assert peaks["frame"].tolist() == list(range(SPAN_FRAMES - 80, SPAN_FRAMES + 81))
    time_s = settings.first_centre_s + peaks["frame"] * settings.hop_s - start_s
    np.testing.assert_allclose(peaks["frequency_hz"], 4000 + 10_000 * time_s, atol=30)
    np.testing.assert_allclose(peaks["level_db"], -20, atol=1)


def test_peaks_are_in_order_of_frame_and_frequency_and_under_the_top_frequency(front_end):
    samples = scene([(0.2, 0.2, hz, hz, 0.1) for hz in (3000, 6000, 9000)])
    peaks = peaks_of(front_end, samples, recorded_at_hz=14_000)
    np.testing.assert_array_equal(peaks, np.sort(peaks, order=["frame", "frequency_hz"]))
    assert peaks["frequency_hz"].max() < 7000
    assert set(np.rint(peaks["frequency_hz"][peaks["level_db"] > -25] / 1000)) == {3, 6}


@pytest.mark.parametrize("samples", [400, RATE])
def test_digital_silence_gives_no_peaks(front_end, samples):
    assert not len(peaks_of(front_end, np.zeros(samples, np.float32)))


def test_bands_are_given_for_every_frame_or_for_none_as_declared(front_end):
    found = list(front_end.detect(lambda _: [scene([], duration_s=2)[:, None]], RATE))
    frames = found[-1].end_frame if DETECTORS[front_end.settings.detect.method].keeps_bands else 0
    assert np.concatenate([span.bands for span in found]).shape == (frames, BANDS)


def test_an_unknown_method_is_refused_before_any_audio_is_read(paper):
    with pytest.raises(UsageError, match=r"detect\.method should be one of .*ridge.*, not rigde"):
        FrontEnd(paper.settings.with_values("detect", method="rigde"), paper.detector)
