import numba
import numpy as np

from birdhmm.jit.vectors import (
    LANES,
    add_products,
    as_floats,
    exp_negative,
    load,
    log,
    no_products,
    paired,
    store,
    transpose,
)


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


@numba.njit
def turn_and_multiply(square, turned, pairs, pair, products):
    transpose(square, 3, square.shape[1], turned, 1, turned.shape[1])
    store(products, 0, as_floats(add_products(add_products(no_products(), pairs, 0, pair), pairs, 2, pair)))


def test_a_transpose_and_products_of_pairs_match_numpy():
    rng = np.random.default_rng(0)
    square, turned = rng.random((LANES, 21), np.float32), np.zeros((LANES, 18), np.float32)
    low, high = rng.integers(-7000, 7000, (2, LANES + 2), np.int32)
    turn_and_multiply(square, turned, paired(low, high), paired(-300, 211), products := np.empty(LANES, np.float32))
    np.testing.assert_array_equal(turned, np.pad(square[:, 3:19].T, ((0, 0), (1, 1))))
    each = -300 * low + 211 * high
    np.testing.assert_array_equal(products, each[:LANES] + each[2:])
