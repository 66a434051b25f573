from itertools import product

import numpy as np
import pytest

from birdhmm.frontend.snr import SNR_BANDS, STEP_DB
from birdhmm.species.matcher.model import (
    MAX_STATES,
    STATE_SLICES,
    TAP_SLICES,
    TAPS,
    Bank,
    Matcher,
    PhraseHmm,
    standardised,
)
from birdhmm.species.matcher.passes import matched_in_full, matched_in_two_passes
from birdhmm.species.matcher.search import CELL_SLICES, LEAST_VARIANCE, align, contrast_of, search, starts_and_shifts

EDGE = 200
ROUNDING = 5e-4  # of a score, as the search multiplies 16-bit integers


def random_hmm(rng, states, bands, low_band):
    means = standardised(rng.normal(size=(states, bands, TAPS)))
    return PhraseHmm(means, rng.uniform(0, 0.05, (states - 1, 2)).astype(np.float32), low_band, 0, 0.0)


def plain_contrast(snr):
    """With EDGE slices of noise floor at either end, and two empty bands above and below."""
    nats = np.pad(snr.T * STEP_DB * np.log(10) / 10, ((2, 2), (EDGE, EDGE)))
    triangle = np.convolve(np.ones(19), np.ones(19)) / 19**2
    return nats - 0.5 * np.array([np.convolve(row, triangle, "same") for row in nats])


def best_of_all_paths(contrast, hmm, start, shift):
    rows = contrast[2 + hmm.low_band + shift :][: hmm.bands]

    def under(state, drift):
        return rows[:, EDGE + start + state * STATE_SLICES + drift :][:, :STATE_SLICES:TAP_SLICES]

    def norm(drift):
        box = np.array([under(state, drift) for state in range(hmm.states)])
        return np.sqrt(box.size * (box.var() + LEAST_VARIANCE))

    totals = []
    for slips in product((-1, 0, 1), repeat=hmm.states - 1):
        drifts = np.cumsum([0, *slips])
        fit = sum(np.sum(hmm.means[s] * under(s, drift)) for s, drift in enumerate(drifts))
        totals.append(
            fit - sum(hmm.slip_costs[s, max(0, slip)] * norm(drifts[s]) for s, slip in enumerate(slips) if slip)
        )
    return max(totals) / norm(0)


@pytest.mark.parametrize(("states", "bands", "low_band"), [(1, 5, 0), (2, 9, 119), (4, 7, 60)])
def test_the_search_finds_the_best_of_all_starts_pitches_and_paths(states, bands, low_band):
    rng = np.random.default_rng(states)
    snr, hmm = rng.integers(0, 60, (41, SNR_BANDS)).astype(np.uint8), random_hmm(rng, states, bands, low_band)
    found, contrast = search(snr, Bank.of([random_hmm(rng, 3, 6, 8), hmm])), plain_contrast(snr)
    for cell in range(3):
        starts = range(cell * CELL_SLICES - hmm.slices // 2, (cell + 1) * CELL_SLICES - hmm.slices // 2)
        scores = {place: best_of_all_paths(contrast, hmm, *place) for place in product(starts, range(-2, 3))}
        assert found.score[1, cell] == pytest.approx(max(scores.values()), abs=ROUNDING)
        place = tuple(map(int, starts_and_shifts(found.place[1, cell], cell, states)))
        assert scores[place] == pytest.approx(max(scores.values()), abs=ROUNDING)


def test_a_score_does_not_depend_on_blocks_or_on_what_else_is_searched():
    rng = np.random.default_rng(0)
    snr = rng.integers(0, 60, (2500, SNR_BANDS)).astype(np.uint8)
    bank = Bank.of([random_hmm(rng, MAX_STATES, 40, 3), random_hmm(rng, 5, 11, 100)])
    whole = search(snr, bank).score
    np.testing.assert_array_equal(search(snr[7 * CELL_SLICES :], bank).score[:, 7:], whole[:, 14:])
    wanted = rng.random(whole.shape) < 0.5
    some = search(snr, bank, wanted).score
    np.testing.assert_array_equal(some[wanted], whole[wanted])
    assert some[~wanted].max() < -1e9


def test_a_stretched_copy_at_another_pitch_is_found_and_aligned():
    rng = np.random.default_rng(0)
    pattern = (rng.random((6, 20, TAPS)) < 0.2) * 90
    starts, snr = 100 + np.cumsum([0, 7, 7, 6, 5, 7]), np.zeros((300, SNR_BANDS), np.uint8)
    for start, state in zip(starts, pattern, strict=True):
        for delay, share in ((-1, 0.5), (0, 1), (1, 0.5)):  # smooth in time, as real slices are
            snr[start + delay : start + delay + STATE_SLICES : TAP_SLICES, 42:62] += (share * state.T).astype(np.uint8)
    hmm = PhraseHmm(standardised(pattern), np.zeros((5, 2), np.float32), 40, 0, 0.0)
    found = search(snr, Bank.of([hmm]))
    cell = found.score[0].argmax()
    start, shift = map(int, starts_and_shifts(found.place[0, cell], cell, 6))
    assert (start, shift) == (pytest.approx(100, abs=1), 2)
    np.testing.assert_array_equal(align(contrast_of(snr), hmm, 100, shift)[0], starts)


def test_the_second_pass_is_exact_near_a_fair_match_and_is_spared_elsewhere():
    rng = np.random.default_rng(0)
    pattern, snr = (rng.random((3, 20, TAPS)) < 0.3) * 90, rng.integers(0, 20, (640, SNR_BANDS)).astype(np.uint8)
    snr[320 : 320 + 3 * STATE_SLICES : TAP_SLICES, 40:60] += np.hstack(list(pattern)).T.astype(np.uint8)
    like = [standardised(pattern + rng.normal(0, 10, pattern.shape)) for _ in range(6)]
    matcher = Matcher([[PhraseHmm(means, np.zeros((2, 2), np.float32), 40, 0, 0.0, 0.3, 0.1) for means in like]] * 2)
    proposed = np.array([[True], [False]]).repeat(40, axis=1)
    matches, z = matched_in_two_passes(snr, matcher, proposed)
    _, exact = matched_in_full(snr, matcher)
    np.testing.assert_array_equal(z[:6, 18:23], exact[:6, 18:23])
    assert z[:6, 20].min() > 4
    assert (matches.score[:6, :12] > -1).all(axis=1).tolist() == [True] * 4 + [False] * 2
    assert not z[6:].any()
