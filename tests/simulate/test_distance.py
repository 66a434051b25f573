import numpy as np
import pytest
import soxr

from birdhmm.core.config import load_settings
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.simulate.distance import Voice, at_distance, passage_of
from birdhmm.species.classifier.features import notes_of
from birdhmm.stages.front_end import load_front_end
from tests.helpers import RATE, scene


def copies(hz, snr_db, count, interferer=None, site=None):
    """Of a clip of half a second."""
    front_end = load_front_end(load_settings(None, [f"distance.{end}_snr_db={snr_db}" for end in ("min", "max")]))
    clip, rng = scene([(0.1, 0.3, hz, hz, 0.1)], duration_s=0.5, noise=1e-5), np.random.default_rng(0)
    item = AnalysedRecording(Recording("clip"), *front_end.analyse(clip[:, None], RATE))

    def read(_recording, start_s, end_s, rate):
        return soxr.resample(clip[round(start_s * RATE) : round(end_s * RATE)], RATE, rate)

    bird = passage_of(rng, [Voice(item, notes_of(item, front_end.settings))], read, front_end.settings)
    return [at_distance(rng, bird, interferer, site, front_end) for _ in range(count)]


@pytest.mark.parametrize("hz", [500, 8000])
def test_the_noise_is_set_by_the_birds_own_pitch_so_the_gate_loses_it_only_when_faint(hz):
    def frames(snr_db):
        return np.median([len(own.tracks.level_db) for _, own in copies(hz, snr_db, 5)])

    assert frames(20) > 300  # a short clip is repeated to fill the copy
    assert frames(-2) < 30


def test_another_birds_tracks_are_not_taken_for_its_own():
    interferer = soxr.resample(
        scene([(k, 0.5, 6000, 7000, 1) for k in range(6)], duration_s=6.144, noise=0), RATE, 24_000
    )
    for whole, own in copies(3000, 30, 3, interferer):
        assert np.sum(whole.tracks.frequency_hz > 5500) > 300
        assert np.abs(own.tracks.frequency_hz - 3000).max() < 1000


def test_background_with_nothing_at_the_birds_pitch_does_not_drown_it():
    site = soxr.resample(scene([], duration_s=6.144, rate=8000), 8000, 24_000)
    assert np.median([len(own.tracks.level_db) for _, own in copies(7800, 20, 3, site=site)]) > 300
