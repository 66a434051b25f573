import numpy as np
import pytest

from birdhmm.core.config import load_settings
from birdhmm.dsp.tones import chirp
from birdhmm.frontend.snr import snr_frequency_of
from birdhmm.species.matcher.candidates import Excerpt, sharpened
from birdhmm.species.matcher.discovery import Discovery
from birdhmm.species.matcher.model import Matcher
from birdhmm.species.matcher.search import search
from birdhmm.stages.front_end import load_front_end
from tests.helpers import RATE

FRONT_END = load_front_end(load_settings())
SETTINGS = FRONT_END.settings


def window(rng, amplitude, *, tempo=1.0):
    """Four seconds of noise, with a loud distractor at a random pitch and perhaps a phrase of four syllables."""
    samples, distractor_hz = rng.normal(0, 0.01, 4 * RATE), rng.uniform(5000, 9000)
    sounds = [
        (
            rng.uniform(0, 3.5),
            0.2 * chirp(distractor_hz, distractor_hz * rng.uniform(0.8, 1.2), duration_s=0.3, sample_rate_hz=RATE),
        )
    ]
    start_s = rng.uniform(0.3, 2.2)
    for k, hz in enumerate([(2500, 2900), (3100, 2700), (2400, 2400), (2600, 3000)]):
        sounds.append((start_s + 0.3 * k * tempo, amplitude * chirp(*hz, duration_s=0.2 * tempo, sample_rate_hz=RATE)))
    for time_s, sound in sounds:
        samples[round(time_s * RATE) :][: len(sound)] += sound
    return FRONT_END.analyse(samples.astype(np.float32)[:, None], RATE)


def discovered(examples, negatives, kept=True):
    excerpts = [Excerpt(analysed[2], number, 0.0) for number, analysed in enumerate(examples)]
    discovery = Discovery(excerpts, [analysed[2] for analysed in negatives], SETTINGS.matcher, 0.016)
    return discovery.choose(np.broadcast_to(kept, len(examples)), np.ones(len(negatives), bool))


def vote(hmms, analysed):
    matcher = Matcher([hmms])
    return matcher.weights @ matcher.z_scores(search(analysed[2], matcher.bank).score).max(axis=1)


def test_what_the_examples_share_is_learnt_and_found_under_the_gate():
    rng = np.random.default_rng(0)
    hmms = discovered([window(rng, 0.01) for _ in range(5)], [window(rng, 0) for _ in range(10)])
    bands_hz = snr_frequency_of(np.array([hmm.extent[2:] for hmm in hmms[:8]]), SETTINGS.detect)
    assert 2000 < bands_hz.min() < bands_hz.max() < 3600
    faint = [window(rng, 0.0022) for _ in range(6)]
    assert all(np.all(tracks.frequency_hz > 3600) for tracks, _, _ in faint)
    assert min(vote(hmms, analysed) for analysed in faint) > max(vote(hmms, window(rng, 0)) for _ in range(12))


def test_slips_cost_less_where_the_examples_differ_in_tempo():
    def cost(tempos):
        rng = np.random.default_rng(1)
        hmms = discovered([window(rng, 0.03, tempo=tempo) for tempo in tempos], [window(rng, 0) for _ in range(10)])
        return np.mean([hmm.slip_costs.mean() for hmm in hmms if hmm.states > 7])

    assert cost([0.85, 0.92, 1, 1.08, 1.16]) < cost([1] * 5)


@pytest.mark.parametrize("kept", [[True, False, True], [False, True, False]])
def test_a_held_out_example_gives_no_hmm(kept):
    rng = np.random.default_rng(2)
    hmms = discovered([window(rng, 0.03) for _ in kept], [], kept)
    assert {hmm.recording for hmm in hmms} == set(np.flatnonzero(kept))


def test_one_example_gives_hmms_of_each_of_its_sounds_and_not_only_of_the_loudest():
    hmms = discovered([window(np.random.default_rng(3), 0.03)], [])
    low_hz = snr_frequency_of(np.array([hmm.extent[2] for hmm in hmms]), SETTINGS.detect)
    assert np.sum(low_hz < 3600) >= 2
    assert np.sum(low_hz > 3600) >= 2


def test_sharpening_removes_the_outline_of_a_loud_song_and_spares_a_faint_one():
    outline = np.outer(np.hanning(40), np.hanning(45))
    detail = np.outer(np.cos(np.arange(40)), np.cos(1.5 * np.arange(45)))

    def kept(gain):
        patch = sharpened(gain * (outline + detail))
        return [np.sum(patch * part) / np.sum(gain * part**2) for part in (outline, detail)]

    assert kept(10) == pytest.approx([0.1, 1], abs=0.15)
    assert kept(0.2) == pytest.approx([1, 1], abs=0.1)
