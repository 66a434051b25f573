"""The networks of the default method, and their training.

All begin with the same two layers, which look at each group of three mel bands apart. A global network then pools the
groups, and judges from the whole spectrum. A local one judges each class in every group, and takes the soft maximum.
It knows a class by its own bands whatever fills the others, and so makes other mistakes than a global one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.nn.layers import Dense, Dropout, Layer, Patches, Pool, Relu, SoftMaximum, Weights
from birdhmm.nn.network import Batch, Link, Network, logistic, random_weights
from birdhmm.sources import sets

_GROUP = 3  # bands
_FILTERS, _HIDDEN = 64, 128  # channels of the convolutions, and units of the layer after pooling
_BATCH, _LEARNING_RATE, _DROPOUT = 64, 4e-3, 0.2
_MIN_STEPS = 200  # of training, so that few mixtures or epochs still give a usable network
_INITIAL_SCALE = 3**-0.5  # of the first weights, beside LeCun's
_OFFSET_SD = 0.3  # each feature of an example is moved by so many deviations in all bands, as in another recording
_STANDARDISATION_EXAMPLES = 2000  # enough for the mean and deviation of each feature
_MIN_DEVIATION = 1e-3  # added to those deviations, in case a feature is constant
_POSITION_FREQUENCY_SD = 2  # of the initial position biases, in radians over half of the bands

_TRUNK = (Patches(_GROUP, _GROUP), Dense(1), Relu(), Dense(2), Relu())


def _pooled_head(number: int) -> tuple[Layer, ...]:
    return Pool(), Dropout(1), Dense(number), Relu(), Dense(number + 1)


_BANDWISE_HEAD = (Dropout(2), Dense(3), SoftMaximum())


class Examples(NamedTuple):
    """What a network learns from."""

    features: FloatArray  # (examples, bands, features), in float16
    targets: FloatArray  # (examples, outputs); NaN where an output does not matter


@dataclass(frozen=True)
class Design:
    """A kind of network."""

    heads: Sequence[Sequence[Layer]]
    sizes: Callable[[int], list[tuple[int, int]]]  # of the heads' dense layers, given the number of outputs
    link: Link

    def network(self, weights: Weights) -> Network:
        """The network with these weights."""
        return Network(_TRUNK, weights, self.heads)

    def train(self, examples: Examples, epochs: int, rng: np.random.Generator) -> Network:
        """Maximise the probability of the targets."""
        features, targets = examples
        network = self.network(_initial_weights(rng, features, self.sizes(targets.shape[1])))
        steps = max(_MIN_STEPS, epochs * len(features) // _BATCH)
        order = np.concatenate([rng.permutation(len(features)) for _ in range(steps * _BATCH // len(features) + 1)])
        offset_sd = _OFFSET_SD / network.weights["scale"]
        as_single = single(np.arange(2**16, dtype=np.uint16).view(np.float16))  # a table is quicker than NumPy's cast

        def mask(*shape: int) -> FloatArray:
            return (rng.random(shape, np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)

        def batches() -> Iterator[Batch]:
            for rows in order[: steps * _BATCH].reshape(steps, _BATCH):
                inputs = as_single.take(features[rows].view(np.uint16))
                inputs += offset_sd * rng.standard_normal((_BATCH, 1, len(offset_sd)), np.float32)
                masks = [mask(_BATCH, 2 * _FILTERS), mask(_BATCH, 1, _FILTERS)]
                yield Batch(inputs, np.nan_to_num(targets[rows]), masks, single(~np.isnan(targets[rows])))

        network.fit(batches(), self.link, rate=_LEARNING_RATE, steps=steps)
        return network


_KINDS = len(sets.SIZES)
# From a window's features to the logits of `sets.expected`. A local network judges only the kind of set globally.
GLOBAL = Design([_pooled_head(3)], lambda outputs: [(2 * _FILTERS, _HIDDEN), (_HIDDEN, outputs)], sets.expected)
LOCAL = Design(
    [_BANDWISE_HEAD, _pooled_head(4)],
    lambda outputs: [(_FILTERS, outputs - _KINDS), (2 * _FILTERS, _HIDDEN), (_HIDDEN, _KINDS)],
    sets.expected,
)
# From a step's features to each class's log odds of being active in it, given that it is in the window.
TIMING = Design([_BANDWISE_HEAD], lambda outputs: [(_FILTERS, outputs)], logistic)


def _initial_weights(rng: np.random.Generator, features: FloatArray, heads: list[tuple[int, int]]) -> Weights:
    """Random weights, and the standardisation of the features. `heads` gives the sizes of the later dense layers."""
    _, bands, statistics = features.shape
    sample = single(features[:_STANDARDISATION_EXAMPLES])
    w = {"centre": sample.mean(axis=(0, 1)), "scale": 1 / (sample.std(axis=(0, 1)) + _MIN_DEVIATION)}
    w |= random_weights(rng, [(_GROUP * statistics, _FILTERS), (_FILTERS, _FILTERS), *heads])
    for name in w.keys() - {"centre", "scale"}:
        w[name] *= _INITIAL_SCALE
    # The first bias differs by position, so it encodes a filter's frequency. It starts as a slow cosine.
    position = np.linspace(-1, 1, bands // _GROUP)[:, None]
    frequency = rng.normal(0, _POSITION_FREQUENCY_SD, _FILTERS)
    w["b1"] = single(np.cos(position * frequency + rng.uniform(0, 2 * np.pi, _FILTERS)))
    return w
