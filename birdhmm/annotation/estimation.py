"""Estimate the annotator's projection and Gaussians from frames whose states are known."""

from collections.abc import Iterable

import numpy as np
import scipy.linalg
import scipy.sparse

from birdhmm.core.arrays import FloatArray, IntArray, offsets_of, single
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.hmm.model import Sequences
from birdhmm.hmm.training import Prior, train_hmm

_DIMENSIONS = 32
_SHRINKAGE = 0.3  # of the covariance within states towards a sphere, since five songs hold few renditions
_SILENCE_SHARE = 0.1  # the weight of silence among the states that the projection keeps apart
# Projected features have a variance of about 1 within a state.
_VARIANCE_FLOOR = 0.3
_PRIOR_SYLLABLES = 5  # variances are drawn towards 1, as if by so many more renditions
_WIDE_WEIGHT, _WIDE_VARIANCE = 0.1, 2.0  # a second, wider Gaussian in each state admits an odd rendition
_STAY = (0.2, 0.99)  # the limits of a self-transition
_SILENCE_COMPONENTS, _OTHER_COMPONENTS = 8, 2
_NOISE_SHARE = 0.05  # of the unmarked frames, which get as many components again
_MIXTURE_FRAMES = 6000  # about so many are sampled for a mixture


def fit_projection(parts: Iterable[tuple[FloatArray, IntArray]], silence: int) -> FloatArray:
    """Linear discriminant analysis of the states, from pairs of features and their states. `silence` is the last."""
    counts, sums, squares = np.zeros(silence + 1), np.zeros((1, 1)), np.zeros((1, 1))
    for features, states in parts:
        sounding = features[states < silence].astype(np.float64)
        counts += np.bincount(states, minlength=silence + 1)
        sums, squares = sums + _sums(features, states, silence + 1), squares + sounding.T @ sounding
    means = sums / np.maximum(counts, 1)[:, None]
    within = (squares - sums[:silence].T @ means[:silence]) / counts[:silence].sum()
    sphere = max(np.trace(within) / len(within), 1e-3) * np.eye(len(within))
    weights = np.sqrt(counts)  # so that a rare type has a say
    weights[silence] = _SILENCE_SHARE * weights[:silence].sum()
    between = np.cov(means.T, aweights=weights, ddof=0)
    directions = scipy.linalg.eigh(between, within + _SHRINKAGE * sphere)[1][:, : -_DIMENSIONS - 1 : -1]
    return single(directions / np.sqrt((directions * ((within + _SHRINKAGE**2 * sphere) @ directions)).sum(axis=0)))


def fit_states(frames: FloatArray, states: IntArray, renditions: IntArray) -> tuple[FloatArray, Mixtures]:
    """Each state's self-transition and emission. `renditions` counts the syllables that passed through each.

    `frames` have shape (copies, frames, dimensions), and all copies share `states`. Higher states are left out.
    """
    size = len(renditions)
    occupancy = np.maximum(np.bincount(states, minlength=size)[:size], 1)
    means, squares = (
        np.mean([_sums(copy**power, states, size) for copy in frames], axis=0) / occupancy[:, None] for power in (1, 2)
    )
    trust = (renditions / (renditions + _PRIOR_SYLLABLES))[:, None]
    variances = np.maximum(trust * (squares - means**2) + 1 - trust, _VARIANCE_FLOOR)
    weights = np.tile([1 - _WIDE_WEIGHT, _WIDE_WEIGHT], (size, 1))
    emissions = Mixtures(weights, np.stack([means] * 2, axis=1), np.stack([variances, _WIDE_VARIANCE * variances], 1))
    return np.clip(1 - renditions / occupancy, *_STAY), emissions


def fit_background(unmarked: FloatArray, sounding: FloatArray) -> tuple[Mixtures, Mixtures]:
    """The mixtures for silence and for other sound, from the frames outside the syllables and from those inside.

    Half of the first is fitted to the least usual frames alone, since knocks and calls are a small part of the time.
    """
    distances = np.linalg.norm(unmarked - np.median(unmarked, axis=0), axis=1)
    unusual = unmarked[distances >= np.quantile(distances, 1 - _NOISE_SHARE)]
    usual, noise = _mixture(unmarked, _SILENCE_COMPONENTS), _mixture(unusual, _SILENCE_COMPONENTS)
    silence = Mixtures(
        np.hstack([usual.weights, noise.weights]) / 2,
        np.hstack([usual.means, noise.means]),
        np.hstack([usual.variances, noise.variances]),
    )
    return silence, _mixture(sounding, _OTHER_COMPONENTS)


def _mixture(frames: FloatArray, components: int) -> Mixtures:
    sample = frames[:: 1 + len(frames) // _MIXTURE_FRAMES]
    prior = Prior(variance_floor=np.full(frames.shape[1], _VARIANCE_FLOOR), pooling=0, min_stay=_STAY[0])
    data = Sequences(sample, offsets_of([len(sample)]))
    return train_hmm(data, states=1, components=components, prior=prior, split_iterations=2, iterations=3).emissions


def _sums(values: FloatArray, states: IntArray, size: int) -> FloatArray:
    """The sum of the rows in each of the first `size` states."""
    [rows] = np.nonzero(states < size)
    return scipy.sparse.csr_array((np.ones(len(rows)), (states[rows], rows)), (size, len(states))) @ values
