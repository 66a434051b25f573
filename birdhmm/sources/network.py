"""The network for source enumeration: a convolution along the mel bands, pooled to tolerate shifts in pitch."""

from collections.abc import Iterator

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.nn.layers import Dense, Dropout, Patches, Pool, Relu, Weights
from birdhmm.nn.network import Batch, Network, logistic, random_weights

_WIDTH, _STRIDE = 4, 2  # bands that a filter sees, and between its positions
_FILTERS, _HIDDEN = 96, 128  # channels of the convolutions, and units of the hidden layer
_BATCH, _LEARNING_RATE, _DROPOUT = 64, 3e-3, 0.2
_STANDARDISATION_EXAMPLES = 2000  # enough for the mean and deviation of each feature
_MIN_DEVIATION = 1e-3  # added to those deviations, in case a feature is constant
_POSITION_FREQUENCY_SD = 2  # of the initial position biases, in radians over half of the bands
LAYERS = (Patches(_WIDTH, _STRIDE), Dense(1), Relu(), Dense(2), Relu(), Pool(), Dropout(1), Dense(3), Relu(), Dense(4))


def initial_weights(rng: np.random.Generator, features: FloatArray, outputs: int) -> Weights:
    """Random weights for LAYERS, and input standardisation from `features` (examples, bands, features)."""
    _, bands, statistics = features.shape
    sizes = [(_WIDTH * statistics, _FILTERS), (_FILTERS, _FILTERS), (2 * _FILTERS, _HIDDEN), (_HIDDEN, outputs)]
    sample = features[:_STANDARDISATION_EXAMPLES].astype(np.float32)
    w = {"centre": sample.mean(axis=(0, 1)), "scale": 1 / (sample.std(axis=(0, 1)) + _MIN_DEVIATION)}
    w |= random_weights(rng, sizes)
    # The first bias differs by position, so it encodes a filter's frequency. It starts as a slow cosine.
    position = np.linspace(-1, 1, (bands - _WIDTH) // _STRIDE + 1)[:, None]
    frequency = rng.normal(0, _POSITION_FREQUENCY_SD, _FILTERS)
    w["b1"] = single(np.cos(position * frequency + rng.uniform(0, 2 * np.pi, _FILTERS)))
    return w


def train_network(features: FloatArray, targets: FloatArray, *, epochs: int, rng: np.random.Generator) -> Network:
    """Train a multi-label classifier by logistic loss, on the output of `examples.make_examples`.

    `targets` has shape (examples, outputs), and holds 1 where an output's class is present.
    """
    network = Network(LAYERS, initial_weights(rng, features, targets.shape[1]))
    order = np.concatenate([rng.permutation(len(features)) for _ in range(epochs)])
    steps = len(order) // _BATCH

    def batches() -> Iterator[Batch]:
        for rows in order[: steps * _BATCH].reshape(steps, _BATCH):
            keep = (rng.random((_BATCH, 2 * _FILTERS), np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
            yield Batch(features[rows].astype(np.float32), targets[rows], [keep])

    network.fit(batches(), logistic, rate=_LEARNING_RATE, steps=steps)
    return network
