"""HMM training from a flat start: Baum-Welch re-estimation with floors and priors, and mixture splitting."""

from dataclasses import dataclass, replace

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.hmm.baum_welch import Engine, Statistics, expectations
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.hmm.model import Hmm, Sequences

_MIN_COUNT = 1e-3  # frames; a component with less occupancy is not re-estimated
_SPLIT_SD = 0.5  # the halves of a split component move this many standard deviations either way


@dataclass(frozen=True)
class Prior:
    """Regularisation for a model that is trained on few sequences."""

    variance_floor: FloatArray  # (dimensions,)
    pooling: float  # variances are drawn towards the model's average, as if by this many more sequences
    min_stay: float  # floor on self-transitions, so that a state trained on single frames admits a slower rendition
    variance: FloatArray | float = 0.0  # (dimensions,): after pooling, variances are drawn towards this
    strength: float = 0.0  # as if by this many more sequences


def train_hmm(
    data: Sequences,
    *,
    states: int,
    components: int,
    prior: Prior,
    split_iterations: int,
    iterations: int,
    engine: Engine = expectations,
) -> Hmm:
    """Train by Baum-Welch from a flat start, doubling the Gaussians in each state until there are `components`.

    There are `split_iterations` passes at each smaller size, and `iterations` at the final size. Every sequence needs
    at least `states` frames.
    """
    hmm = flat_start(data, states=states, prior=prior)
    while True:
        final = hmm.components == components
        for _ in range(iterations if final else split_iterations):
            hmm = reestimate(hmm, engine(hmm, data), prior)
        if final:
            return hmm
        hmm = split(hmm, min(2 * hmm.components, components))


def flat_start(data: Sequences, *, states: int, prior: Prior) -> Hmm:
    """Estimate single Gaussians after cutting every sequence into `states` equal parts."""
    position = np.arange(len(data.frames)) - np.repeat(data.offsets[:-1], data.lengths)
    state = position * states // np.repeat(data.lengths, data.lengths)
    parts = [data.frames[state == s].astype(np.float64) for s in range(states)]
    counts = np.array([[len(part)] for part in parts], np.float64)
    means = np.array([[part.mean(axis=0)] for part in parts])
    variances = np.array([[part.var(axis=0)] for part in parts])
    return _estimate(counts, means, variances, len(data), prior)


def reestimate(hmm: Hmm, statistics: Statistics, prior: Prior) -> Hmm:
    """The maximisation step of Baum-Welch. A component with no occupancy keeps its mean."""
    return _maximise(hmm, statistics, len(statistics.log_likelihoods), prior)


def adapt(hmm: Hmm, data: Sequences, *, relevance: float, prior: Prior, engine: Engine = expectations) -> Hmm:
    """One step of maximum a posteriori adaptation to `data`, beside which `hmm` counts as `relevance` sequences."""
    seen = engine(hmm, data)
    counts = relevance * hmm.emissions.weights / (1 - hmm.stay[:, None])
    both = replace(seen, counts=seen.counts + counts, second=seen.second + counts[..., None] * hmm.emissions.variances)
    return _maximise(hmm, both, len(data) + relevance, prior)


def _maximise(hmm: Hmm, statistics: Statistics, sequences: float, prior: Prior) -> Hmm:
    counts = np.maximum(statistics.counts, _MIN_COUNT)
    alive = (statistics.counts > _MIN_COUNT)[..., None]
    shift = np.where(alive, statistics.first / counts[..., None], 0)
    variances = np.where(alive, statistics.second / counts[..., None] - shift**2, hmm.emissions.variances)
    return _estimate(counts, hmm.emissions.means + shift, variances, sequences, prior)


def _estimate(counts: FloatArray, means: FloatArray, variances: FloatArray, sequences: float, prior: Prior) -> Hmm:
    occupancy = counts.sum(axis=1)
    weights = counts / occupancy[:, None]
    # Frames of one sequence are nearly alike, so the evidence for a variance is counted in sequences.
    pooled = (weights[..., None] * variances).sum(axis=1).mean(axis=0)
    variances = (sequences * variances + prior.pooling * pooled) / (sequences + prior.pooling)
    variances += (prior.variance - variances) * prior.strength / (sequences + prior.strength)
    # Every sequence leaves every state exactly once, so the transitions follow from the occupancy.
    stay = np.maximum(1 - sequences / occupancy, prior.min_stay)
    return Hmm(stay, Mixtures(weights, means, np.maximum(variances, prior.variance_floor)))


def split(hmm: Hmm, components: int) -> Hmm:
    """Split each state's heaviest components in two, until it has `components` (at most twice as many)."""
    old = hmm.emissions
    state = np.arange(hmm.states)[:, None]
    heaviest = np.argsort(-old.weights, axis=1, kind="stable")[:, : components - hmm.components]
    step = _SPLIT_SD * np.sqrt(old.variances[state, heaviest])
    weights, means = old.weights.copy(), old.means.copy()
    weights[state, heaviest] /= 2
    means[state, heaviest] -= step
    emissions = Mixtures(
        np.concatenate([weights, weights[state, heaviest]], axis=1),
        np.concatenate([means, old.means[state, heaviest] + step], axis=1),
        np.concatenate([old.variances, old.variances[state, heaviest]], axis=1),
    )
    return Hmm(hmm.stay, emissions)
