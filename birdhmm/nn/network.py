"""A feed-forward network, its gradients by back-propagation, and its training on cross-entropy."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.nn.adam import Adam
from birdhmm.nn.layers import Dense, Layer, Weights

Link = Callable[[FloatArray], FloatArray]  # from logits to probabilities: `softmax` or `logistic`
_LEAST_LOGIT = -40  # under the best; smaller exponentials would be subnormal, which is slow


def softmax(logits: FloatArray) -> FloatArray:
    """Probabilities of exclusive classes, along the last axis."""
    shares = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), _LEAST_LOGIT))
    return shares / shares.sum(axis=-1, keepdims=True)


def logistic(logits: FloatArray) -> FloatArray:
    """Probabilities of independent classes. Decoding would take longer to import SciPy's than to run."""
    return 0.5 + 0.5 * np.tanh(logits / 2)


class Batch(NamedTuple):
    """Training examples, with a row of target probabilities for each, and a mask for each dropout layer."""

    inputs: FloatArray
    targets: FloatArray
    masks: Sequence[FloatArray]


@dataclass(frozen=True)
class Network:
    """Layers in order, of which the last is dense and gives logits."""

    layers: Sequence[Layer]
    weights: Weights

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
        return self.classify(self.embed(inputs))

    def gradients(self, batch: Batch, link: Link) -> Weights:
        """Of the cross-entropy, summed over the outputs and averaged over the examples."""
        weights = self.weights | {f"keep{number}": mask for number, mask in enumerate(batch.masks, 1)}
        values = [batch.inputs]
        for layer in self.layers:
            values.append(layer.forward(weights, values[-1]))
        error: FloatArray = (link(values[-1]) - batch.targets) / len(batch.inputs)
        found = Weights()
        first = next(k for k, layer in enumerate(self.layers) if isinstance(layer, Dense))
        for k in range(len(self.layers) - 1, first - 1, -1):
            if isinstance(layer := self.layers[k], Dense):
                found |= layer.gradients(weights, values[k], error)
            if k > first:
                error = layer.backward(weights, values[k], values[k + 1], error)
        return found

    def fit(self, batches: Iterable[Batch], link: Link, *, rate: float, steps: int) -> None:
        """Change the weights in place by Adam, one step a batch. `rate` is the peak learning rate."""
        adam = Adam(self.weights, rate=rate, steps=steps)
        for batch in batches:
            adam.step(self.gradients(batch, link))


def random_weights(rng: np.random.Generator, sizes: Sequence[tuple[int, int]]) -> Weights:
    """LeCun's initialisation for dense layers 1, 2 and so on, given each one's inputs and outputs."""
    weights = Weights()
    for number, (inputs, outputs) in enumerate(sizes, 1):
        weights[f"w{number}"] = single(rng.normal(0, inputs**-0.5, (inputs, outputs)))
        weights[f"b{number}"] = np.zeros(outputs, np.float32)
    return weights
