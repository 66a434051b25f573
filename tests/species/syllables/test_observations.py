"""The features of the preset `extended`, and a model that uses them."""

from dataclasses import replace

import numpy as np
import pytest

from birdhmm.core.arrays import offsets_of
from birdhmm.core.config import load_settings
from birdhmm.core.errors import UsageError
from birdhmm.frontend.tracks import NO_TRACKS, Tracks, resampled, track_features
from birdhmm.hmm.model import Sequences
from birdhmm.io.archives.models import read_model
from birdhmm.species.syllables.observations import deviations, observations
from birdhmm.species.syllables.scores import TrackLikelihoods
from tests.conftest import birdhmm
from tests.helpers import rows

SETTINGS = load_settings("extended")


def whistles(*notes):
    """From each one's first frame, length and frequency. They fade by 0.1 dB a frame."""
    first, lengths, hz = map(np.array, zip(*notes, strict=True))
    offsets = offsets_of(lengths)
    level_db = np.float32(np.concatenate([-30 - 0.1 * np.arange(length) for length in lengths]))
    return Tracks(first, offsets, track_features(np.repeat(1.0 * hz, lengths), offsets, SETTINGS.track), level_db)


def test_resampling_averages_or_repeats_within_each_sequence():
    data = Sequences.stack([np.float32(values)[:, None] for values in ([1, 3, 5, 7, 9, 11], [20, 30], [40])])
    assert resampled(data, np.array([2, 4, 2])).frames.ravel().tolist() == [3, 9, 20, 20, 30, 30, 40, 40]


def test_tracks_of_any_length_give_ten_points_with_their_durations_pauses_and_intervals():
    found = observations(whistles((100, 20, 4000), (5000, 14, 3000), (0, 70, 2000)), SETTINGS)
    assert found.lengths.tolist() == [10, 10, 10]
    second, alone, first = (found[k][0, 5:] for k in range(3))
    pause, endless, octave = np.log(1 + 3), np.log(1 + 100), np.arcsinh(np.log(2) / 0.05)
    np.testing.assert_allclose(first, [np.log(70), endless, pause, 0, octave], rtol=1e-5)
    np.testing.assert_allclose(second, [np.log(20), pause, endless, octave, 0], rtol=1e-5)
    np.testing.assert_allclose(alone, [np.log(14), endless, endless, 0, 0], rtol=1e-5)


def test_the_shape_of_the_level_counts_but_not_the_gain():
    tracks = whistles((0, 100, 4000))
    found = observations(tracks, SETTINGS).frames
    np.testing.assert_allclose(found[:, 3], -0.45 - np.arange(10), atol=1e-4)
    louder = replace(tracks, level_db=tracks.level_db + 20)
    np.testing.assert_allclose(observations(louder, SETTINGS).frames, found, atol=1e-4)


@pytest.mark.parametrize("preset", ["paper", "extended"])
def test_every_feature_has_a_floor_and_a_broader_prior_even_without_tracks(preset):
    settings = load_settings(preset)
    floor, prior = deviations(settings.hmm, 4000)
    assert observations(NO_TRACKS, settings).frames.shape == (0, len(floor))
    assert (prior > floor).all()


def test_the_preset_builds_on_the_papers_and_its_features_do_not_go_with_the_default_system():
    assert SETTINGS.detect == load_settings("paper").detect
    with pytest.raises(UsageError, match="start from --config extended"):
        load_settings(None, ["hmm.features=extended"])


def test_an_extended_model_names_new_birds_and_is_refused_where_three_features_are_assumed(corpus, tmp_path):
    manifest, model = corpus / "manifest.csv", tmp_path / "m.h5"
    birdhmm("train", manifest, "--where", "fold=1", "--config", "extended", "-j1", "-o", model)
    found = rows(birdhmm("decode", model, manifest, "--where", "fold=3", "-j1").out)
    assert found
    assert all(f"/{row['best_guess']}/" in row["path"] for row in found)
    with pytest.raises(UsageError, match="take 10 features"):
        TrackLikelihoods(read_model([model]).species)(whistles((0, 20, 4000)).sequences)
    assert "hmm.features=plain" in birdhmm("export", model, "-o", tmp_path / "m.mmf", status=2).err
