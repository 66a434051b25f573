"""Gaussian mixture models (GMMs) with diagonal covariance: densities and sufficient statistics.

Kernels take frames as columns, shape (dimensions, frames), so that neighbouring frames share a vector register.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.jit.kernels import IMPOSSIBLE, inline, kernel
from birdhmm.jit.vectors import LANES, Vector, aligned, exp_negative, load, log, maximum, padded, splat, store

_MIN_OCCUPANCY = 1e-7  # frames with less are skipped for speed; most frames are nowhere near most states


@dataclass(frozen=True)
class Mixtures:
    """Several GMMs with the same number of components, such as those of an HMM's states."""

    weights: FloatArray  # (mixtures, components)
    means: FloatArray  # (mixtures, components, dimensions)
    variances: FloatArray  # (mixtures, components, dimensions)

    @cached_property
    def terms(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The float32 `log_peaks`, `means` and `scales` that kernels take.

        A component's weighted log density is log_peak - sum(((x - mean) * scale)^2).
        """
        log_peaks = np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=-1)
        return single(log_peaks), single(self.means), single(np.sqrt(0.5 / self.variances))

    def log_densities(self, columns: FloatArray) -> FloatArray:
        """Natural log densities, shape (mixtures, frames), of frames with shape (dimensions, frames)."""
        whole = padded(columns)
        out = np.empty((len(self.weights), whole.shape[1]), np.float32)
        _log_densities(whole, *self.terms, out)
        return np.ascontiguousarray(out[:, : columns.shape[1]])

    def moments(self, columns: FloatArray, occupancy: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Each component's occupancy count, and its weighted sums of (x - mean) and (x - mean)^2.

        `columns` has shape (dimensions, frames), and `occupancy` (mixtures, frames). The results are shaped like
        `weights`, `means` and `variances`. Sums about the mean keep their precision where raw squares of values near
        5,000 would not.
        """
        sums = padded(np.zeros((*self.weights.shape, 1 + 2 * len(columns), LANES), np.float32))
        _moments(single(columns), single(occupancy), *self.terms, sums)
        totals = sums.sum(axis=-1, dtype=np.float64)
        return totals[..., 0], totals[..., 1 : 1 + len(columns)], totals[..., 1 + len(columns) :]


@inline
def _score(
    columns: FloatArray, t: int, log_peaks: FloatArray, means: FloatArray, scales: FloatArray, s: int, parts: FloatArray
) -> tuple[Vector, Vector]:
    """Evaluate mixture s on LANES frames from t. Component m's density is exp(top) * parts[m]; parts sum to total."""
    top = splat(IMPOSSIBLE)
    for m in range(log_peaks.shape[1]):
        part = splat(log_peaks[s, m])
        for d in range(len(columns)):
            z = (load(columns, d * columns.shape[1] + t) - means[s, m, d]) * scales[s, m, d]
            part -= z * z
        store(parts, m * LANES, part)
        top = maximum(top, part)
    total = splat(0)
    for m in range(log_peaks.shape[1]):
        part = exp_negative(load(parts, m * LANES) - top)
        store(parts, m * LANES, part)
        total += part
    return top, total


@kernel
def _log_densities(
    columns: FloatArray, log_peaks: FloatArray, means: FloatArray, scales: FloatArray, out: FloatArray
) -> None:
    parts = aligned(log_peaks.shape[1] * LANES)
    for t in range(0, columns.shape[1], LANES):
        for s in range(len(log_peaks)):
            top, total = _score(columns, t, log_peaks, means, scales, s, parts)
            store(out, s * out.shape[1] + t, top + log(total))


@kernel
def _moments(
    columns: FloatArray,
    occupancy: FloatArray,
    log_peaks: FloatArray,
    means: FloatArray,
    scales: FloatArray,
    sums: FloatArray,
) -> None:
    """Add to `sums`, shape (mixtures, components, 1 + 2 * dimensions, LANES): count, first and second moments."""
    dimensions = len(columns)
    block = np.zeros((dimensions, LANES), np.float32)
    shares = np.empty(LANES, np.float32)
    parts = aligned(log_peaks.shape[1] * LANES)
    for s in range(len(log_peaks)):
        frame = 0
        while frame < columns.shape[1]:
            store(shares, 0, 0)
            size = 0
            while size < LANES and frame < columns.shape[1]:
                if occupancy[s, frame] > _MIN_OCCUPANCY:
                    shares[size] = occupancy[s, frame]
                    for d in range(dimensions):
                        block[d, size] = columns[d, frame]
                    size += 1
                frame += 1
            share = load(shares, 0) / _score(block, 0, log_peaks, means, scales, s, parts)[1]
            for m in range(log_peaks.shape[1]):
                weight = load(parts, m * LANES) * share
                at = (s * log_peaks.shape[1] + m) * (1 + 2 * dimensions) * LANES
                store(sums, at, load(sums, at) + weight)
                for d in range(dimensions):
                    error = load(block, d * LANES) - means[s, m, d]
                    linear, square = at + (1 + d) * LANES, at + (1 + dimensions + d) * LANES
                    store(sums, linear, load(sums, linear) + weight * error)
                    store(sums, square, load(sums, square) + weight * error * error)
