"""A feed-forward network, its gradients by back-propagation, and its training on cross-entropy."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.nn.adam import Adam
from birdhmm.nn.layers import LEAST_LOGIT, Dense, Layer, Weights

Link = Callable[[FloatArray], FloatArray]  # from logits to the targets' expected values, such as `softmax`


def softmax(logits: FloatArray) -> FloatArray:
    """Probabilities of exclusive classes, along the last axis."""
    shares = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), LEAST_LOGIT))
    return shares / shares.sum(axis=-1, keepdims=True)


def logistic(logits: FloatArray) -> FloatArray:
    """Probabilities of independent classes. Decoding would take longer to import SciPy's than to run."""
    return 0.5 + 0.5 * np.tanh(logits / 2)


class Batch(NamedTuple):
    """Training examples, with a row of target probabilities for each, and a mask for each dropout layer."""

    inputs: FloatArray
    targets: FloatArray
    masks: Sequence[FloatArray]
    importance: FloatArray | float = 1.0  # of each target in the loss; 0 leaves it out


@dataclass(frozen=True)
class Network:
    """Layers in order, and any heads that each continue from them. The logits are the heads' outputs side by side.

    `outputs`, `embed` and `classify` are for a network without heads, whose last layer is dense.
    """

    layers: Sequence[Layer]
    weights: Weights
    heads: Sequence[Sequence[Layer]] = ((),)

    @property
    def outputs(self) -> int:
        """The number of logits."""
        return len(self.weights[f"b{sum(isinstance(layer, Dense) for layer in self.layers)}"])

    def embed(self, inputs: FloatArray) -> FloatArray:
        """The activations that enter the last layer, with shape (examples, units)."""
        for layer in self.layers[:-1]:
            inputs = layer.forward(self.weights, inputs)
        return inputs

    def classify(self, embeddings: FloatArray) -> FloatArray:
        """Logits of shape (examples, outputs), from what `embed` gave."""
        return self.layers[-1].forward(self.weights, embeddings)

    def logits(self, inputs: FloatArray) -> FloatArray:
        """Shape (examples, outputs)."""
        shared = _forward(self.layers, self.weights, inputs)[-1]
        return np.hstack([_forward(head, self.weights, shared)[-1] for head in self.heads])

    def gradients(self, batch: Batch, link: Link) -> Weights:
        """Of the cross-entropy, summed over the outputs and averaged over the examples."""
        weights = self.weights | {f"keep{number}": mask for number, mask in enumerate(batch.masks, 1)}
        values = _forward(self.layers, weights, batch.inputs)
        ends = [_forward(head, weights, values[-1]) for head in self.heads]
        logits = np.hstack([own[-1] for own in ends])
        error: FloatArray = (link(logits) - batch.targets) * batch.importance / len(batch.inputs)
        errors = np.split(error, np.cumsum([own[-1].shape[1] for own in ends[:-1]], dtype=int), axis=1)
        found = Weights()
        error, *others = (_backward(*own, weights, found) for own in zip(self.heads, ends, errors, strict=True))
        error = sum(others, error)
        # Nothing before the first dense layer is trained, so the gradient for its inputs is not worked out.
        k, first = next((k, layer) for k, layer in enumerate(self.layers) if isinstance(layer, Dense))
        error = _backward(self.layers[k + 1 :], values[k + 1 :], error, weights, found)
        return found | first.gradients(weights, values[k], error)

    def fit(self, batches: Iterable[Batch], link: Link, *, rate: float, steps: int) -> None:
        """Change the weights in place by Adam, one step a batch. `rate` is the peak learning rate."""
        adam = Adam(self.weights, rate=rate, steps=steps)
        for batch in batches:
            adam.step(self.gradients(batch, link))


def _forward(layers: Sequence[Layer], weights: Weights, inputs: FloatArray) -> list[FloatArray]:
    """The inputs, and then each layer's outputs."""
    values = [inputs]
    for layer in layers:
        values.append(layer.forward(weights, values[-1]))
    return values


def _backward(
    layers: Sequence[Layer], values: Sequence[FloatArray], error: FloatArray, weights: Weights, found: Weights
) -> FloatArray:
    """The gradient for the first layer's inputs. Those for the layers' weights are put in `found`."""
    for k, layer in reversed(list(enumerate(layers))):
        if isinstance(layer, Dense):
            found |= layer.gradients(weights, values[k], error)
        error = layer.backward(weights, values[k], values[k + 1], error)
    return error


def random_weights(rng: np.random.Generator, sizes: Sequence[tuple[int, int]]) -> Weights:
    """LeCun's initialisation for dense layers 1, 2 and so on, given each one's inputs and outputs."""
    weights = Weights()
    for number, (inputs, outputs) in enumerate(sizes, 1):
        weights[f"w{number}"] = single(rng.normal(0, inputs**-0.5, (inputs, outputs)))
        weights[f"b{number}"] = np.zeros(outputs, np.float32)
    return weights
