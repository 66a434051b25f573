import numpy as np
import pytest

from birdhmm.core.config import load_settings
from birdhmm.frontend.bands import NO_BANDS
from birdhmm.frontend.tracks import Tracks
from birdhmm.frontend.windows import Window
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.hmm.model import Hmm, Sequences
from birdhmm.species.decoding.decoder import Decoder
from birdhmm.species.model import REST, Model, SpeciesModel, Unit
from birdhmm.species.syllables.scores import TrackLikelihoods
from birdhmm.species.syllables.training import Plan, plan_models, train_units

CLUSTERS = {"varied": np.repeat(np.arange(5), [20, 20, 20, 20, 20]), "plain": np.repeat(np.arange(3), [90, 6, 4])}


def settings(*overrides):
    return load_settings("paper", ["hmm.components=10", "syllables.min_tracks=5", *overrides])


def test_by_count_each_species_spends_the_whole_budget():
    plans = plan_models(CLUSTERS, settings("syllables.select=count", "syllables.count=3"))
    assert plans == {"varied": Plan([0, 1, 2], 7), "plain": Plan([0, 1], 8)}


def test_by_occupancy_the_count_holds_on_average():
    plans = plan_models(CLUSTERS, settings("syllables.select=occupancy", "syllables.count=3"))
    assert plans == {"varied": Plan([0, 1, 2, 3, 4], 7), "plain": Plan([0], 7)}


@pytest.mark.parametrize(("ample", "syllables"), [(25, 1), (6, 2)])
def test_by_occupancy_a_cluster_needs_a_share_of_the_tracks_or_ample_ones(ample, syllables):
    plans = plan_models(
        CLUSTERS, settings("syllables.count=9", "syllables.min_occupancy=0.1", f"syllables.ample_tracks={ample}")
    )
    assert len(plans["plain"].syllables) == syllables


def flat(*levels_hz, frames=20):
    return Sequences.stack([np.tile(np.float32([hz, 0, 0]), (frames, 1)) for hz in levels_hz])


def test_the_rest_gets_no_more_components_than_its_tracks_support():
    hmm_settings = settings("hmm.min_component_frames=10", "hmm.species_tracks=0").hmm
    tracks = flat(*[3000] * 6, *[6000] * 10, frames=26)
    syllable, rest = train_units(tracks, np.repeat([0, 1, 2], [6, 5, 5]), Plan([0], 9), hmm_settings)
    assert (syllable.cluster, syllable.tracks, syllable.hmm.components) == (0, 6, 1)
    assert (rest.cluster, rest.tracks, rest.hmm.components) == (REST, 10, 2)
    np.testing.assert_allclose(syllable.hmm.emissions.means[..., 0], 3000)


@pytest.mark.parametrize("others", [0, 2])
def test_a_rest_adapted_from_the_species_covers_its_syllables_too_and_exists_without_tracks(others):
    tracks, cluster = flat(*[3000] * 6, *[6000] * others), np.repeat([0, 1], [6, others])
    _, rest = train_units(tracks, cluster, Plan([0], 1), settings("hmm.species_tracks=8", "hmm.states=1").hmm)
    assert (rest.cluster, rest.tracks) == (REST, others)
    # The species' mean is 3750 Hz, and counts as 8 tracks beside the 2 at 6000 Hz.
    assert rest.hmm.emissions.means[0, 0, 0] == pytest.approx(4200 if others else 3000)


def unit(hz, tracks=1):
    emissions = Mixtures(np.ones((1, 1)), np.array([[[hz, 0.0, 0]]]), np.array([[[1e4, 1, 1]]]))
    return Unit(Hmm(np.array([0.5]), emissions), 0, tracks)


def decoder(*overrides):
    models = [SpeciesModel("two notes", [], [unit(3000), unit(5000)]), SpeciesModel("between", [], [unit(4000)])]
    return Decoder(Model(models), settings(*overrides))


def decide(sequences, *overrides):
    tracks = Tracks(np.zeros(len(sequences), int), sequences.offsets, sequences.frames, sequences.frames[:, 1])
    own = decoder(*overrides)
    return own.decide([[own.statistics(Window(0, 100, tracks, NO_BANDS))]])


def test_each_track_takes_its_species_best_model_and_the_scores_add():
    decision = decide(flat(3000, 5000, 4000))
    assert (decision.best_guess, decision.tracks, decision.detected_s) == ("two notes", 3, pytest.approx(0.06))
    assert decide(flat(3000, 4000, 4000)).best_guess == "between"


def test_an_even_contest_gives_even_confidence():
    assert decide(flat(3500)).confidence == pytest.approx(0.5, abs=1e-4)


def test_tracks_that_fit_no_model_can_be_left_out():
    assert decide(flat(4000, 9000)).best_guess == "two notes"
    assert decide(flat(4000, 9000), "decode.min_frame_score=-20").best_guess == "between"
    assert decide(flat(9000), "decode.min_frame_score=-20").best_guess == ""


def test_with_posteriors_one_stray_track_cannot_outweigh_two_that_fit():
    tracks = flat(4000, 4000, 9000)
    assert decide(tracks).best_guess == "two notes"
    assert decide(tracks, "decode.track_score=posterior").best_guess == "between"


def test_in_a_mixture_an_hmm_counts_by_its_share_of_the_species_tracks():
    species = [[unit(3000)], [unit(3000, 2)] * 5, [unit(3000, 1), unit(8000, 9)]]
    [fit] = TrackLikelihoods([SpeciesModel("", [], units) for units in species]).mixed(flat(3050))
    np.testing.assert_allclose(fit - fit[0], np.log([1, 1, 0.1]), atol=1e-5)
