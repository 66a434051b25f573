"""Train the note classifier's network: a multilayer perceptron with dropout and label smoothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.arrays import FloatArray, IntArray, rows_of, single
from birdhmm.core.config import ClassifierSettings
from birdhmm.jit.kernels import kernel
from birdhmm.nn.layers import Dense, Dropout, Relu, Weights
from birdhmm.nn.network import Batch, Network, random_weights, softmax

Quantised = NDArray[np.int8]  # note features, in a quarter of the memory
_STEPS_A_UNIT = np.float32(80)  # of the quantiser: features lie within about -1.5 to 1.5
_BATCH, _RATE = 256, 2e-3  # examples a step, and the peak learning rate
_INPUT_DROPOUT, _DROPOUTS = 0.2, (0.1, 0.3)  # of the features, and of each hidden layer
_UNITS_A_CLASS, _UNITS_A_SECOND = 64, 2  # of the first hidden layer; with little song, more are slower and no better
_EMBEDDING_SHARE = 2 / 3  # the width of the second hidden layer, beside the first
_LABEL_SMOOTHING = 0.1
_LEAST_SD = 0.1  # added to each feature's deviation, so that a constant one is not blown up
_STATISTICS_ROWS = 20_000  # about so many examples set the standardisation
_OFFSET_SD = 1.5  # the size of the recording offsets that are added, as a multiple of those observed
_MASKS = 4096  # dropout masks are drawn once and reused, which is much quicker than new ones


def quantised(features: FloatArray) -> Quantised:
    """Note features as 8-bit integers, with each note's side by side."""
    return np.rint(np.clip(features * _STEPS_A_UNIT, -127, 127)).astype(np.int8, order="C")


def dequantised(features: Quantised) -> FloatArray:
    """The inverse of `quantised`."""
    return features / _STEPS_A_UNIT


def network_of(weights: Weights) -> Network:
    """The classifier's network with these weights. A model of format 1 has one hidden layer, and later ones two."""
    last = len(weights) // 2
    hidden = (layer for number in range(1, last) for layer in (Dense(number), Relu(), Dropout(number)))
    return Network((*hidden, Dense(last)), weights)


@dataclass(frozen=True)
class Examples:
    """Training notes, grouped by the recording or distant copy that they come from."""

    features: Quantised  # (notes, features)
    offsets: IntArray  # (groups + 1,)
    label: IntArray  # (groups,)


def sized_for(settings: ClassifierSettings, classes: int, song_s: float) -> ClassifierSettings:
    """With no more hidden units than so many classes, or so much audio of the species, can use."""
    units = _UNITS_A_CLASS * max(classes, int(song_s * _UNITS_A_SECOND / _UNITS_A_CLASS))
    return settings.model_copy(update={"hidden": min(settings.hidden, units)})


def train_network(
    rng: np.random.Generator, examples: Examples, groups: IntArray, classes: int, settings: ClassifierSettings
) -> Network:
    """Train on the chosen groups alone.

    The network returned takes features that are neither quantised nor standardised, and gives logits under equal
    priors. A class that has no examples is never the answer.
    """
    data, offsets = examples.features, examples.offsets
    rows = rows_of(offsets, groups)
    label = np.repeat(examples.label, np.diff(offsets))
    counts = np.bincount(label[rows], minlength=classes)
    sample = single(data[rows[:: 1 + len(rows) // _STATISTICS_ROWS]])
    sample -= (centre := sample.mean(axis=0))
    scale = 1 / (np.sqrt(np.einsum("nk,nk->k", sample, sample) / len(sample)) + _LEAST_SD * _STEPS_A_UNIT)
    del sample
    shifts = _recording_offsets(examples, groups, classes) * np.float32(_OFFSET_SD * settings.vary)
    targets = single((1 - _LABEL_SMOOTHING) * np.eye(classes) + _LABEL_SMOOTHING * counts / counts.sum())

    inputs, widths = data.shape[1], (settings.hidden, round(_EMBEDDING_SHARE * settings.hidden))
    network = network_of(w := random_weights(rng, [*pairwise((inputs, *widths, classes))]))
    w["w2"] *= 2**0.5  # He's initialisation, for a layer between rectifiers
    input_masks = _masks(rng, inputs, _INPUT_DROPOUT) * scale
    masks = [_masks(rng, units, rate) for units, rate in zip(widths, _DROPOUTS, strict=True)]
    order = np.concatenate([rng.permutation(rows) for _ in range(settings.epochs)])
    steps = -(-len(order) // _BATCH)

    def batches() -> Iterator[Batch]:
        for batch in np.array_split(order, steps):
            shift, size = rng.integers(len(shifts), size=len(batch)), rng.standard_normal(len(batch), np.float32)
            first, *others = rng.integers(_MASKS - _BATCH, size=1 + len(masks))
            x = _inputs(data, batch, shifts, shift, size, centre, input_masks[first:])
            yield Batch(x, targets[label[batch]], [own[k:][: len(x)] for own, k in zip(masks, others, strict=True)])

    network.fit(batches(), softmax, rate=_RATE, steps=steps)
    w["b1"] -= (centre * scale) @ w["w1"]
    w["w1"] *= (scale * _STEPS_A_UNIT)[:, None]
    w["b3"] -= single(np.log(np.where(counts, counts / counts.max(), 1e20)))
    return network


def _masks(rng: np.random.Generator, units: int, rate: float) -> FloatArray:
    return (rng.random((_MASKS, units), np.float32) > rate) * np.float32(1 / (1 - rate))


@kernel
def _inputs(
    data: Quantised,
    rows: IntArray,
    shifts: FloatArray,
    shift: IntArray,
    size: FloatArray,
    centre: FloatArray,
    masks: FloatArray,
) -> FloatArray:
    """These rows, each with one of the `shifts` at some size, less `centre` and times a mask."""
    inputs = np.empty((len(rows), len(centre)), np.float32)
    for n in range(len(rows)):
        note, offset, mask, out = data[rows[n]], shifts[shift[n]], masks[n], inputs[n]
        for k in range(len(out)):
            out[k] = (np.float32(note[k]) + offset[k] * size[n] - centre[k]) * mask[k]
    return inputs


def _recording_offsets(examples: Examples, groups: IntArray, classes: int) -> FloatArray:
    """Each group's mean features less its species' mean, shape (groups of any species, features).

    They sample the variation between birds and between recorders, so they are added to every species' examples.
    """
    offsets, label = examples.offsets, examples.label[groups]
    means = single([examples.features[offsets[g] : offsets[g + 1]].mean(axis=0) for g in groups])
    for species in np.unique(label):
        means[label == species] -= means[label == species].mean(axis=0)
    return means[label < classes - 1]
