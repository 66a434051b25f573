import pytest
from scipy.stats import binomtest

from birdhmm.eval.accuracy import SpeciesResult, Trial, accuracy, confusions, error_reduction, per_species


def test_the_interval_of_independent_trials_is_the_binomial_one():
    share = accuracy([Trial("a", "a" if n < 160 else "b", str(n)) for n in range(400)])
    low, high = binomtest(160, 400).proportion_ci(method="wilson")
    assert (share.value, share.n) == (40, 400)
    assert (share.low, share.high) == pytest.approx((100 * low, 100 * high), abs=0.6)


def test_repeating_trials_within_recordings_does_not_narrow_it():
    trials = [Trial("a", "a" if n < 10 else "b", str(n)) for n in range(20)]
    once, repeated = accuracy(trials), accuracy(trials * 10)
    assert (once.low, once.high) == (repeated.low, repeated.high)


@pytest.mark.parametrize("correct", [0, 5])
def test_a_perfect_or_empty_score_claims_no_certainty(correct):
    share = accuracy([Trial("a", "a" if correct else "", str(n)) for n in range(5)])
    assert (share.low / 100, share.high / 100) == pytest.approx(tuple(binomtest(correct, 5).proportion_ci()))


def test_counts_by_species_and_confusions():
    trials = [Trial(truth, guess, "") for truth, guess in ["aa", "ab", "ab", "bb", ("b", "")]]
    assert per_species(trials) == [SpeciesResult("a", 3, 1, 1), SpeciesResult("b", 2, 1, 3)]
    assert confusions(trials) == [("a", "b", 2), ("b", "", 1)]


def test_error_reduction_is_paired():
    def system(errors):
        return [Trial("a", "b" if n < errors else "a", str(n)) for n in range(200)]

    saved, same = error_reduction(system(30), system(40)), error_reduction(system(40), system(40))
    assert 10 < saved.low < saved.value == 25 < saved.high < 41
    assert (same.low, same.high) == (0, 0)
    assert error_reduction(system(5), system(0)) is None
