"""The matcher's part of a model archive."""

from itertools import pairwise
from typing import Any

import numpy as np

from birdhmm.core.arrays import single
from birdhmm.io.archives.common import put
from birdhmm.species.matcher.model import TAPS, Matcher, PhraseHmm

_FIELDS = np.dtype(
    [(name, np.int64) for name in ("states", "bands", "low_band", "recording")]
    + [(name, np.float64) for name in ("start_s", "noise_mean", "noise_sd", "weight", "agreement")]
)


def put_matcher(group: Any, matcher: Matcher) -> None:
    """Store a matcher in an HDF5 group."""
    hmms = matcher.hmms
    put(group, "offsets", matcher.offsets)
    put(group, "hmms", np.array([tuple(getattr(hmm, name) for name in _FIELDS.names or ()) for hmm in hmms], _FIELDS))
    put(
        group,
        "means",
        np.concatenate([np.empty((0, TAPS), np.float32), *(hmm.means.reshape(-1, TAPS) for hmm in hmms)]),
    )
    put(group, "slip_costs", np.concatenate([np.empty((0, 2), np.float32), *(hmm.slip_costs for hmm in hmms)]))


def get_matcher(group: Any) -> Matcher:
    """The inverse of `put_matcher`."""
    means, costs, hmms = group["means"][:], group["slip_costs"][:], []
    for states, bands, *fields in group["hmms"][:].tolist():
        own = single(means[: states * bands].reshape(states, bands, TAPS))
        hmms.append(PhraseHmm(own, single(costs[: states - 1]), *fields))
        means, costs = means[states * bands :], costs[states - 1 :]
    return Matcher([hmms[first:end] for first, end in pairwise(group["offsets"][:])])
