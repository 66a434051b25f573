import numba
import numpy as np

from birdhmm.jit.vectors import LANES, exp_negative, load, log, store


@numba.njit
def both(values, exponentials, logarithms):
    for at in range(0, len(values), LANES):
        store(exponentials, at, exp_negative(0 - load(values, at)))
        store(logarithms, at, log(load(values, at)))


def test_exp_and_log_match_numpy():
    values = np.geomspace(1e-20, 1e20, 100 * LANES).astype(np.float32)
    exponentials, logarithms = np.empty_like(values), np.empty_like(values)
    both(values, exponentials, logarithms)
    np.testing.assert_allclose(exponentials, np.exp(-np.minimum(values, 40)), rtol=5e-6)
    np.testing.assert_allclose(logarithms, np.log(values), rtol=3e-7, atol=1e-7)
