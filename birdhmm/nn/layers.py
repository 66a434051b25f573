"""Layers of a feed-forward network. They hold no weights, so that a network is one flat table of arrays."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from birdhmm.core.arrays import FloatArray

Weights = dict[str, FloatArray]
LEAST_LOGIT = -40  # under the best; smaller exponentials would be subnormal, which is slow


class Layer(Protocol):
    """One step of a network. The first axis of every array is the example."""

    def forward(self, weights: Weights, inputs: FloatArray) -> FloatArray: ...

    def backward(self, weights: Weights, inputs: FloatArray, outputs: FloatArray, error: FloatArray) -> FloatArray:
        """The gradient of the loss for the inputs, from its gradient `error` for the outputs."""


@dataclass(frozen=True)
class Dense:
    """An affine map of the last axis, with weights `wN` and biases `bN`. A bias may also differ along a middle axis."""

    number: int

    def forward(self, weights: Weights, inputs: FloatArray) -> FloatArray:
        product = _rows(inputs) @ weights[f"w{self.number}"]
        return product.reshape(*inputs.shape[:-1], product.shape[1]) + weights[f"b{self.number}"]

    def backward(self, weights: Weights, inputs: FloatArray, outputs: FloatArray, error: FloatArray) -> FloatArray:
        return (_rows(error) @ weights[f"w{self.number}"].T).reshape(inputs.shape)

    def gradients(self, weights: Weights, inputs: FloatArray, error: FloatArray) -> Weights:
        """Of the loss, for this layer's weights and biases."""
        biases = error.reshape(-1, *weights[f"b{self.number}"].shape).sum(axis=0)
        return {f"w{self.number}": _rows(inputs).T @ _rows(error), f"b{self.number}": biases}


class Relu:
    """The rectifier, max(x, 0)."""

    def forward(self, weights: Weights, inputs: FloatArray) -> FloatArray:
        return np.maximum(inputs, 0)

    def backward(self, weights: Weights, inputs: FloatArray, outputs: FloatArray, error: FloatArray) -> FloatArray:
        return error * (outputs > 0)


@dataclass(frozen=True)
class Dropout:
    """Multiplies by `keepN`, the mask that training puts among the weights for each batch. Without it, does nothing."""

    number: int

    def forward(self, weights: Weights, inputs: FloatArray) -> FloatArray:
        return inputs * weights[name] if (name := f"keep{self.number}") in weights else inputs

    def backward(self, weights: Weights, inputs: FloatArray, outputs: FloatArray, error: FloatArray) -> FloatArray:
        return self.forward(weights, error)


@dataclass(frozen=True)
class Patches:
    """Standardised, overlapping windows of `width` rows. A dense layer after this one is a convolution.

    From shape (examples, rows, features) to (examples, positions, width * features). It can only be the first layer.
    """

    width: int
    stride: int

    def forward(self, weights: Weights, inputs: FloatArray) -> FloatArray:
        scaled = (inputs - weights["centre"]) * weights["scale"]
        windows = sliding_window_view(scaled, (self.width, scaled.shape[2]), axis=(1, 2))[:, :: self.stride]
        return windows.reshape(len(inputs), -1, self.width * scaled.shape[2])

    def backward(self, weights: Weights, inputs: FloatArray, outputs: FloatArray, error: FloatArray) -> FloatArray:
        raise ValueError("no trainable layer can come before Patches")


class Pool:
    """Each unit's maximum and mean over the positions: from (examples, positions, units) to (examples, 2 * units)."""

    def forward(self, weights: Weights, inputs: FloatArray) -> FloatArray:
        return np.concatenate([inputs.max(axis=1), inputs.mean(axis=1)], axis=1)

    def backward(self, weights: Weights, inputs: FloatArray, outputs: FloatArray, error: FloatArray) -> FloatArray:
        by_max, by_mean = np.split(error[:, None], 2, axis=2)
        return by_max * (inputs == outputs[:, None, : inputs.shape[2]]) + by_mean / inputs.shape[1]


class SoftMaximum:
    """The log of each unit's mean exponential over the positions, so that strong evidence at one place is enough.

    From shape (examples, positions, units) to (examples, units).
    """

    def forward(self, weights: Weights, inputs: FloatArray) -> FloatArray:
        top = inputs.max(axis=1)
        return top + np.log(np.exp(np.maximum(inputs - top[:, None], LEAST_LOGIT)).mean(axis=1))

    def backward(self, weights: Weights, inputs: FloatArray, outputs: FloatArray, error: FloatArray) -> FloatArray:
        return error[:, None] * np.exp(np.maximum(inputs - outputs[:, None], LEAST_LOGIT)) / inputs.shape[1]


def _rows(values: FloatArray) -> FloatArray:
    return values.reshape(-1, values.shape[-1])
