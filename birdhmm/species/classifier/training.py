"""One hidden layer, from a note's description to each species and to none of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.arrays import FloatArray, IntArray, rows_of, single
from birdhmm.core.config import ClassifierSettings
from birdhmm.nn.layers import Dense, Dropout, Relu
from birdhmm.nn.network import Batch, Network, random_weights, softmax

Packed = NDArray[np.int8]  # descriptions, in a quarter of the memory
_PACKING = np.float32(80)
_BATCH, _RATE = 256, 2e-3
_INPUT_DROPOUT, _DROPOUT, _SMOOTHING = 0.2, 0.3, 0.1
_BIRD_SD = 1.5
_MASKS = 4096
LAYERS = (Dense(1), Relu(), Dropout(), Dense(2))


def pack(descriptions: FloatArray) -> Packed:
    return np.rint(np.clip(descriptions * _PACKING, -127, 127)).astype(np.int8)


def unpack(packed: Packed) -> FloatArray:
    return packed / _PACKING


@dataclass(frozen=True)
class Examples:
    descriptions: Packed  # those of one recording lie together
    offsets: IntArray  # (recordings + 1,)
    label: IntArray  # (recordings,)


def train_network(
    rng: np.random.Generator, examples: Examples, recordings: IntArray, classes: int, settings: ClassifierSettings
) -> Network:
    """From the chosen recordings alone. A class that has none of them is never the answer."""
    data, offsets = examples.descriptions, examples.offsets
    rows = rows_of(offsets, recordings)
    label = np.repeat(examples.label, np.diff(offsets))
    counts = np.bincount(label[rows], minlength=classes)
    sample = data[rows[:: 1 + len(rows) // 20_000]]
    centre, scale = single(sample.mean(axis=0)), 1 / (single(sample.std(axis=0)) + 0.1 * _PACKING)
    quirks = _quirks(examples, recordings, classes) * (_BIRD_SD * settings.vary)
    targets = single((1 - _SMOOTHING) * np.eye(classes) + _SMOOTHING * counts / counts.sum())

    inputs, hidden = data.shape[1], settings.hidden
    w = random_weights(rng, [(inputs, hidden), (hidden, classes)])
    input_masks = single((rng.random((_MASKS, inputs)) > _INPUT_DROPOUT) / (1 - _INPUT_DROPOUT) * scale)
    masks = single((rng.random((_MASKS, hidden)) > _DROPOUT) / (1 - _DROPOUT))
    order = np.concatenate([rng.permutation(rows) for _ in range(settings.epochs)])
    steps = -(-len(order) // _BATCH)

    def batches() -> Iterator[Batch]:
        for batch in np.array_split(order, steps):
            x = quirks[rng.integers(len(quirks), size=len(batch))] * rng.standard_normal((len(batch), 1), np.float32)
            x += data[batch]
            x -= centre
            first, second = rng.integers(_MASKS - _BATCH, size=2)
            x *= input_masks[first:][: len(x)]
            yield Batch(x, targets[label[batch]], masks[second:][: len(x)])

    Network(LAYERS, w).fit(batches(), softmax, rate=_RATE, steps=steps)
    w["b1"] -= (centre * scale) @ w["w1"]
    w["w1"] *= (scale * _PACKING)[:, None]
    w["b2"] -= single(np.log(np.where(counts, counts / counts.max(), 1e20)))
    return Network(LAYERS, w)


def _quirks(examples: Examples, recordings: IntArray, classes: int) -> FloatArray:
    """How each recording's mean departs from its species'. Any bird might depart from its own in the same way."""
    offsets, label = examples.offsets, examples.label[recordings]
    means = single([examples.descriptions[offsets[r] : offsets[r + 1]].mean(axis=0) for r in recordings])
    for species in np.unique(label):
        means[label == species] -= means[label == species].mean(axis=0)
    return means[label < classes - 1]
