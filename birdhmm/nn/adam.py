"""Adam with decoupled weight decay, a short warm-up, and a rate that falls to zero."""

from collections.abc import Mapping

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.jit.kernels import kernel
from birdhmm.nn.layers import Weights

_WARM_UP_STEPS = 100
_DECAY = 0.05


class Adam:
    """Changes float32 `weights` in place."""

    def __init__(self, weights: Weights, *, rate: float, steps: int) -> None:
        self._weights, self._rate, self._steps, self._step = weights, rate, steps, 0
        self._moments = {name: np.zeros((2, values.size), np.float32) for name, values in weights.items()}

    def step(self, gradients: Mapping[str, FloatArray]) -> None:
        rate = self._rate * min(1, (self._step + 1) / _WARM_UP_STEPS) * (1 - self._step / self._steps)
        self._step += 1
        for name, gradient in gradients.items():
            flat = np.asarray(gradient, np.float32).ravel()
            mean, square = self._moments[name]
            _update(self._weights[name].reshape(-1), flat, mean, square, np.float32(rate))


@kernel
def _update(weights: FloatArray, gradient: FloatArray, mean: FloatArray, square: FloatArray, rate: np.float32) -> None:
    for i in range(len(weights)):  # the tiny constants keep both moments out of the slow subnormal range
        mean[i] += np.float32(0.1) * (gradient[i] + np.float32(1e-12) - mean[i])
        square[i] += np.float32(0.01) * (gradient[i] * gradient[i] + np.float32(1e-16) - square[i])
        weights[i] -= rate * (mean[i] / np.sqrt(square[i]) + np.float32(_DECAY) * weights[i])
