"""HMMs as pomegranate objects, and the expectation step computed by pomegranate.

Everything is float64, since float32 loses the variance of values near 5,000. Floors and priors are applied
by the maximisation step that both engines share, because pomegranate ignores `min_cov`.
"""

from typing import Any

import numpy as np
import torch
from pomegranate.distributions import Normal
from pomegranate.gmm import GeneralMixtureModel
from pomegranate.hmm import DenseHMM

from birdhmm.core.arrays import FloatArray, IntArray, rows_of
from birdhmm.hmm.baum_welch import Statistics
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.hmm.model import Hmm, Sequences

_ROUNDING = 1e-6  # a forward log-likelihood further than this under the Viterbi score has underflowed


def to_pomegranate(hmm: Hmm) -> Any:
    """A DenseHMM with a GeneralMixtureModel of diagonal Normals in each state."""
    mixtures = hmm.emissions
    states = [
        GeneralMixtureModel(
            [Normal(_tensor(m), _tensor(v), covariance_type="diag") for m, v in zip(means, variances, strict=True)],
            priors=_tensor(weights),
        )
        for weights, means, variances in zip(mixtures.weights, mixtures.means, mixtures.variances, strict=True)
    ]
    return _chain(states, hmm.stay, last_exit=1 - hmm.stay[-1])


def from_pomegranate(model: Any) -> Hmm:
    """The reverse of `to_pomegranate`, for any left-to-right DenseHMM of that form."""
    edges = model.edges.exp().numpy()
    if np.any(np.tril(edges, -1)) or np.any(np.triu(edges, 2)):
        raise ValueError("only left-to-right models without skips convert")
    states = model.distributions
    emissions = Mixtures(
        np.array([state.priors.numpy() for state in states]),
        np.array([[normal.means.numpy() for normal in state.distributions] for state in states]),
        np.array([[normal.covs.numpy() for normal in state.distributions] for state in states]),
    )
    return Hmm(edges.diagonal().copy(), emissions)


def expectations(hmm: Hmm, data: Sequences) -> Statistics:
    """The same statistics as `baum_welch.expectations`."""
    model = to_pomegranate(hmm)
    frames = _tensor(data.frames)
    emissions = np.column_stack([state.log_probability(frames).numpy() for state in model.distributions])
    # One more state, which emits only padding, lets sequences of unequal length share a batch.
    padded = _chain([*model.distributions, model.distributions[-1]], np.append(hmm.stay, 1.0), last_exit=1.0)
    occupancy, log_likelihoods = np.empty_like(emissions), np.empty(len(data))
    size_class = np.ceil(np.log2(data.lengths))
    for size in np.unique(size_class):
        batch = np.flatnonzero(size_class == size)
        rows = rows_of(data.offsets, batch)
        occupancy[rows], log_likelihoods[batch] = _align(padded, emissions[rows], data.lengths[batch])

    counts, first, second = [], [], []
    for s, state in enumerate(model.distributions):
        shares = state.predict_proba(frames).numpy() * occupancy[:, s, None]
        errors = data.frames[:, None, :] - hmm.emissions.means[s]
        counts.append(shares.sum(axis=0))
        first.append(np.einsum("tm,tmd->md", shares, errors))
        second.append(np.einsum("tm,tmd->md", shares, errors**2))
    return Statistics(log_likelihoods, np.array(counts), np.array(first), np.array(second))


def _align(padded: Any, emissions: FloatArray, lengths: IntArray) -> tuple[FloatArray, FloatArray]:
    """State occupancies, shape (frames, states), and each sequence's log-likelihood, for one batch."""
    real = np.arange(lengths.max() + 1) < lengths[:, None]
    cells = np.full((*real.shape, emissions.shape[1] + 1), -np.inf)
    cells[real, :-1], cells[~real, -1] = emissions, 0
    _, log_occupancy, _, _, totals = padded.forward_backward(emissions=_tensor(cells))
    occupancy, totals = log_occupancy.exp().numpy(), totals.numpy()

    # pomegranate's sums underflow on a badly matched sequence. Its Viterbi does not, and stands in there.
    paths = padded.viterbi(emissions=_tensor(cells)).numpy()
    best = np.take_along_axis(cells, paths[..., None], axis=2).sum(axis=(1, 2))
    best += padded.edges.numpy()[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    valid = (totals >= best - _ROUNDING) & np.isfinite(occupancy).all(axis=(1, 2))
    occupancy[~valid] = np.eye(cells.shape[2])[paths[~valid]]
    return occupancy[real, :-1], np.where(valid, totals, best)


def _chain(states: list[Any], stay: FloatArray, *, last_exit: float) -> Any:
    one_hot = np.eye(len(stay))
    edges = np.diag(stay) + np.diag(1 - stay[:-1], k=1)
    return DenseHMM(states, _tensor(edges), starts=_tensor(one_hot[0]), ends=_tensor(one_hot[-1] * last_exit)).double()


def _tensor(values: FloatArray) -> Any:
    return torch.tensor(values, dtype=torch.float64)
