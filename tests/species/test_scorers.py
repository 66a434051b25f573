"""Checks that every entry of SCORERS must pass, on synthetic song."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import birdhmm
from birdhmm.core.errors import UsageError
from birdhmm.frontend.windows import cut_windows
from birdhmm.species.decoding.decoder import SCORERS, Decoder
from tests.conftest import birdhmm as command
from tests.helpers import RATE

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"


def decoder_of(recogniser, scorer):
    return Decoder(recogniser.model, recogniser.front_end.settings.with_values("decode", scorer=scorer))


def statistics(decoder, recogniser, samples, rate):
    analysed = recogniser.front_end.analyse(samples.astype(np.float32)[:, None], rate)
    return [decoder.statistics(window) for window in cut_windows(*analysed, decoder.settings)]


@pytest.fixture(params=SCORERS)
def case(request, model, corpus):
    """A decoder with the scorer, on the newest model that it accepts; and a new bird of the second species."""
    for path, song in ((model, corpus / "synthetic-02/bird-03.wav"), (FORMAT_1 / "model.h5", FORMAT_1 / "song.flac")):
        try:
            return decoder_of(recogniser := birdhmm.load(path), request.param), recogniser, *soundfile.read(song)
        except UsageError:
            continue
    pytest.fail("the scorer accepts no model")


def test_it_names_a_new_bird_from_statistics_that_can_be_sent_between_processes(case):
    decision = case[0].decide([pickle.loads(pickle.dumps(statistics(*case)))])
    assert decision.best_guess == "synthetic-02"
    assert decision.confidences.shape == (len(case[0].species),)
    assert 0 <= decision.confidences.min() < decision.confidence == decision.confidences.max() <= 1


def test_it_names_nothing_in_silence(case):
    assert case[0].decide([statistics(*case[:2], np.zeros(2 * RATE), RATE)]).best_guess == ""


def test_a_scorer_without_events_says_so_once(model, corpus):
    refused = command("decode", model, corpus, "--events", "--set", "decode.scorer=tracks", status=2)
    assert refused.err == "error: decode.scorer=tracks gives no events\n"


def test_a_scorer_that_does_not_suit_the_model_or_does_not_exist_is_refused(model):
    recogniser = birdhmm.load(model)
    with pytest.raises(UsageError, match="needs a model with a matcher"):
        decoder_of(replace(recogniser, model=replace(recogniser.model, calibration=None)), "songs")
    with pytest.raises(UsageError, match=r"decode\.scorer should be one of auto, songs"):
        decoder_of(recogniser, "song")
