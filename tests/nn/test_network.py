import numpy as np
import pytest
from scipy.special import log_softmax

from birdhmm.nn.layers import Dense, Dropout, Patches, Pool, Relu, SoftMaximum
from birdhmm.nn.network import Batch, Network, logistic, random_weights, softmax

PLAIN = (Dense(1), Relu(), Dropout(1), Dense(2))


def assert_gradients_equal_finite_differences(layers, weights, batch, link, loss, heads=((),)):
    rng, weights = np.random.default_rng(1), {name: values.astype(np.float64) for name, values in weights.items()}
    found = Network(layers, weights, heads).gradients(batch, link)
    assert set(found) == set(weights) - {"centre", "scale"}
    for name, gradient in found.items():
        step = 1e-7 * rng.normal(size=gradient.shape)
        masked = weights | {"keep1": batch.masks[0]}
        moved = (Network(layers, masked | {name: weights[name] + s}, heads) for s in (step, -step))
        higher, lower = (loss(network.logits(batch.inputs)) / len(batch.inputs) for network in moved)
        assert higher - lower == pytest.approx(2 * np.sum(gradient * step), rel=1e-3), name


def test_gradients_of_exclusive_classes():
    rng = np.random.default_rng(0)
    batch = Batch(rng.normal(size=(9, 5)), rng.dirichlet(np.ones(3), 9), [rng.integers(2, size=(9, 7)) * 2.0])
    assert_gradients_equal_finite_differences(
        PLAIN,
        random_weights(rng, [(5, 7), (7, 3)]),
        batch,
        softmax,
        lambda z: -np.sum(batch.targets * log_softmax(z, 1)),
    )


def test_gradients_through_convolution_and_two_heads_with_some_targets_left_out():
    rng = np.random.default_rng(0)
    targets, importance = rng.integers(2, size=(2, 6, 5))
    batch = Batch(rng.normal(size=(6, 12, 5)), targets, [rng.integers(2, size=(6, 16)) * 2.0], importance)
    weights = random_weights(rng, [(20, 8), (8, 3), (16, 2)]) | {"centre": np.ones(5), "scale": np.full(5, 0.5)}
    weights["b1"] = rng.normal(size=(5, 8))
    assert_gradients_equal_finite_differences(
        (Patches(4, 2), Dense(1), Relu()),
        weights,
        batch,
        logistic,
        lambda z: np.sum(importance * (np.logaddexp(0, z) - targets * z)),
        heads=[(Dense(2), SoftMaximum()), (Pool(), Dropout(1), Dense(3))],
    )


def test_a_hidden_layer_learns_exclusive_or():
    inputs, labels = np.float32([[-1, -1], [-1, 1], [1, -1], [1, 1]]), [0, 1, 1, 0]
    network = Network(PLAIN, random_weights(np.random.default_rng(0), [(2, 16), (16, 2)]))
    batch = Batch(inputs, np.eye(2, dtype=np.float32)[labels], [])
    network.fit([batch] * 400, softmax, rate=0.03, steps=400)
    assert softmax(network.logits(inputs))[range(4), labels].min() > 0.95
