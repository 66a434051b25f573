"""A small network that slides one set of detectors along the bands, and its training by Adam."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from birdhmm.core.arrays import FloatArray, single
from birdhmm.nn.adam import Adam, Weights

_WIDTH, _STRIDE = 4, 2  # bands that a detector sees, and between its positions
_DETECTORS, _HIDDEN = 96, 128
_BATCH, _RATE, _DROPOUT = 64, 3e-3, 0.2


@dataclass(frozen=True)
class Network:
    weights: Weights

    def logits(self, features: FloatArray) -> FloatArray:
        """Shape (examples, outputs), from features of shape (examples, bands, statistics)."""
        return forward(self.weights, features)[-1]


def forward(w: Weights, features: FloatArray, keep: FloatArray | float = 1.0) -> list[FloatArray]:
    """Every layer's activity. Detectors are pooled over all positions, so a call need not keep its pitch."""
    scaled = (features - w["centre"]) * w["scale"]
    patches = sliding_window_view(scaled, (_WIDTH, scaled.shape[2]), axis=(1, 2))[:, ::_STRIDE]
    patches = patches.reshape(-1, _WIDTH * scaled.shape[2])
    first = np.maximum((patches @ w["w1"]).reshape(len(features), -1, w["w1"].shape[1]) + w["b1"], 0)
    second = np.maximum((first.reshape(-1, first.shape[2]) @ w["w2"]).reshape(first.shape) + w["b2"], 0)
    pooled = np.concatenate([second.max(axis=1), second.mean(axis=1)], axis=1) * keep
    hidden = np.maximum(pooled @ w["w3"] + w["b3"], 0)
    return [patches, first, second, pooled, hidden, hidden @ w["w4"] + w["b4"]]


def gradients(w: Weights, features: FloatArray, targets: FloatArray, keep: FloatArray) -> Weights:
    """Of the cross-entropy, summed over outputs and averaged over examples."""
    patches, first, second, pooled, hidden, logits = forward(w, features, keep)
    error = (0.5 + 0.5 * np.tanh(logits / 2) - targets) / len(features)
    found = {"w4": hidden.T @ error, "b4": error.sum(axis=0)}
    error = error @ w["w4"].T * (hidden > 0)
    found |= {"w3": pooled.T @ error, "b3": error.sum(axis=0)}
    by_max, by_mean = np.split((error @ w["w3"].T * keep)[:, None], 2, axis=2)
    error = (by_max * (second == second.max(axis=1, keepdims=True)) + by_mean / second.shape[1]) * (second > 0)
    flat = error.reshape(-1, error.shape[2])
    found |= {"w2": first.reshape(flat.shape).T @ flat, "b2": flat.sum(axis=0)}
    error = (flat @ w["w2"].T).reshape(first.shape) * (first > 0)
    return found | {"w1": patches.T @ error.reshape(flat.shape), "b1": error.sum(axis=0)}


def initial_weights(rng: np.random.Generator, features: FloatArray, outputs: int) -> Weights:
    _, bands, statistics = features.shape
    sizes = [(_WIDTH * statistics, _DETECTORS), (_DETECTORS, _DETECTORS), (2 * _DETECTORS, _HIDDEN), (_HIDDEN, outputs)]
    sample = features[:2000].astype(np.float32)
    w = {"centre": sample.mean(axis=(0, 1)), "scale": 1 / (sample.std(axis=(0, 1)) + 1e-3)}
    for layer, (inputs, units) in enumerate(sizes, 1):
        w[f"w{layer}"], w[f"b{layer}"] = single(rng.normal(0, inputs**-0.5, (inputs, units))), single(np.zeros(units))
    # The first bias differs by position, and so tells a detector where it is. It starts smooth.
    position = np.linspace(-1, 1, (bands - _WIDTH) // _STRIDE + 1)[:, None]
    w["b1"] = single(np.cos(position * rng.normal(0, 2, _DETECTORS) + rng.uniform(0, 2 * np.pi, _DETECTORS)))
    return w


def train_network(features: FloatArray, targets: FloatArray, *, epochs: int, rng: np.random.Generator) -> Network:
    w = initial_weights(rng, features, targets.shape[1])
    order = np.concatenate([rng.permutation(len(features)) for _ in range(epochs)])
    steps = len(order) // _BATCH
    adam = Adam(w, rate=_RATE, steps=steps)
    for step in range(steps):
        batch = order[step * _BATCH : (step + 1) * _BATCH]
        keep = (rng.random((_BATCH, 2 * _DETECTORS), np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
        adam.step(gradients(w, features[batch].astype(np.float32), targets[batch], keep))
    return Network(w)
