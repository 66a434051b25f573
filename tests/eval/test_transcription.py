import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import v_measure_score

from birdhmm.eval.accuracy import Trial
from birdhmm.eval.transcription import UNPAIRED, edit_distance, pair_by_time, v_measure


@given(st.text("abA", max_size=80), st.text("abA", max_size=80))
def test_the_edit_distance_is_that_of_the_full_table(first, second):
    row = list(range(len(second) + 1))
    for i, a in enumerate(first, 1):
        above, row = row, [i]
        for j, b in enumerate(second):
            row.append(min(above[j] + (a != b), above[j + 1] + 1, row[j] + 1))
    assert edit_distance(first, second) == row[-1]


def test_each_interval_is_paired_once_with_the_one_that_overlaps_it_most():
    references = np.array([(0, 1), (1, 2), (3, 4), (5, 6)])
    found = np.array([(0.7, 1.9), (3.0, 3.2), (3.3, 4.0), (6, 7)])
    assert pair_by_time(references, found).tolist() == [UNPAIRED, 0, 2, UNPAIRED]
    assert pair_by_time(references, np.empty((0, 2))).tolist() == [UNPAIRED] * 4


def test_the_v_measure_is_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=200)
    guess = np.where(rng.random(200) < 0.7, truth, rng.integers(6, size=200))
    figure = v_measure([Trial(str(a), str(b), str(k % 9)) for k, (a, b) in enumerate(zip(truth, guess, strict=True))])
    assert figure["value"] == pytest.approx(100 * v_measure_score(truth, guess))
    assert figure["low"] < figure["value"] < figure["high"]
