"""Source enumeration by scoring every subset of the classes on each frame of mel powers.

These are methods A (`signature`) and B (`gmm`) of Ntalampiras, Potamitis, Fakotakis and Kouzoupis, "Automatic
recognition of an unknown and time-varying number of simultaneous environmental sound sources".
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb
from typing import ClassVar, Self

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.core.config import EnumerateSettings, SourceSettings
from birdhmm.core.errors import InputError, UsageError
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.sources.activity import Activity
from birdhmm.sources.bands import PAPER_BANDS
from birdhmm.sources.method import Arrays, Material

MAX_SIGNATURES, MAX_GAUSSIANS = 5000, 600_000  # the most that methods A and B may evaluate on each frame
_UNIT = 1e-4  # of power, so that the squares of quiet and of loud bands both fit float32
_MIN_COMPONENT_FRAMES = 10  # of training audio for each Gaussian of a class
_MAX_EM_ITERATIONS = 500


def check_size(classes: int, settings: SourceSettings) -> None:
    """Raise a UsageError if this many classes give too many subsets or Gaussians to search."""
    each, limit, what = (
        (settings.components, MAX_GAUSSIANS, "Gaussians")
        if settings.method == "gmm"
        else (1, MAX_SIGNATURES, "subsets")
    )
    total = sum(comb(classes, size) * each**size for size in range(1, (settings.max_subset or classes) + 1))
    if total > limit:
        amount = f"{total:,}" if total < 10**18 else "more than 10^18"
        raise UsageError(
            f"method {settings.method} would try {amount} {what} on every frame for {classes} classes, and the limit "
            f"is {limit:,}; use the default method, fewer classes, or --set sources.max_subset=2"
        )


@dataclass(frozen=True)
class SubsetModel:
    """A GMM of band powers for each class. Method A has one component, and uses only its mean."""

    classes: Mixtures
    settings: SourceSettings
    group: ClassVar[str] = "mixtures"
    gives_confidence: ClassVar[bool] = False

    @classmethod
    def check(cls, classes: int, settings: SourceSettings, *, background: bool) -> None:
        """Raise a UsageError for a background, which the paper has no place for, or for too large a search."""
        if background:
            raise UsageError(f"method {settings.method} cannot learn from --background; use the default method")
        check_size(classes, settings)

    @classmethod
    def train(cls, material: Material, settings: SourceSettings, *, jobs: int | None) -> Self:
        """Fit each class's GMM to its clips, after scaling each clip to `level_db`."""
        fits = [_fit(name, own, settings) for name, own in material.clips.items()]
        return cls(Mixtures(*map(np.array, zip(*fits, strict=True))), settings)

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: SourceSettings) -> Self:
        """The inverse of `arrays`."""
        return cls(Mixtures(arrays["weights"], arrays["means"], arrays["variances"]), settings)

    def arrays(self) -> Arrays:
        """The classes' GMMs."""
        return {"weights": self.classes.weights, "means": self.classes.means, "variances": self.classes.variances}

    def find(self, blocks: Iterable[FloatArray], settings: EnumerateSettings, *, top_hz: float) -> Activity:
        """The best subset in each frame, and over all frames."""
        active, overall = self.decide(PAPER_BANDS.stream(block.T for block in blocks))
        return Activity(active, PAPER_BANDS.hop_s, overall)

    @cached_property
    def subsets(self) -> BoolArray:
        """The hypotheses, shape (subsets, classes): every non-empty subset of up to `max_subset` classes."""
        count = len(self.classes.weights)
        sizes = range(1, min(self.settings.max_subset or count, count) + 1)
        return np.array(
            [np.isin(range(count), chosen) for size in sizes for chosen in combinations(range(count), size)]
        )

    @cached_property
    def _sums(self) -> list[Mixtures]:
        scaled = Mixtures(self.classes.weights, self.classes.means / _UNIT, self.classes.variances / _UNIT**2)
        return [sum_of(scaled, np.flatnonzero(subset).tolist()) for subset in self.subsets]

    def scores(self, power: FloatArray) -> FloatArray:
        """Each subset's score, shape (subsets, frames), for band powers of shape (bands, frames).

        Method A's is minus the L1 distance from the sum of the classes' means. Method B's is the log-likelihood.
        """
        if self.settings.method == "signature":
            from scipy.spatial.distance import cdist

            return -cdist(self.subsets @ self.classes.means[:, 0], power.T, "cityblock")
        scaled = power / _UNIT
        return np.concatenate([mixture.log_densities(scaled) for mixture in self._sums]) - len(power) * np.log(_UNIT)

    def decide(self, stream: Iterable[FloatArray]) -> tuple[BoolArray, BoolArray]:
        """The best subset in each frame, shape (frames, classes), and the best over all frames, (classes,).

        `stream` gives PAPER_BANDS powers.
        """
        total, best = np.zeros(len(self.subsets)), []
        for power in stream:
            scores = self.scores(power)
            total += scores.sum(axis=1, dtype=np.float64)
            best.append(scores.argmax(axis=0))
        return self.subsets[np.concatenate(best)], self.subsets[total.argmax()]


def sum_of(classes: Mixtures, chosen: Sequence[int]) -> Mixtures:
    """The GMM of a sum of independent classes: one Gaussian for each way to take a component from each class."""
    bands = classes.means.shape[-1]
    weights, means, variances = np.ones(1), np.zeros((1, bands)), np.zeros((1, bands))
    for index in chosen:
        weights = np.outer(weights, classes.weights[index]).ravel()
        means = (means[:, None] + classes.means[index]).reshape(-1, bands)
        variances = (variances[:, None] + classes.variances[index]).reshape(-1, bands)
    return Mixtures(weights[None], means[None], variances[None])


def _fit(name: str, clips: Sequence[FloatArray], settings: SourceSettings) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The weights, means and variances of one class."""
    from sklearn.mixture import GaussianMixture

    components, level = settings.components if settings.method == "gmm" else 1, 10 ** (settings.level_db / 20)
    frames = np.hstack([PAPER_BANDS.power(clip * (level / clip.std())) for clip in clips]).T.astype(np.float64)
    if len(frames) < _MIN_COMPONENT_FRAMES * components:
        raise InputError(f"{name}: {len(frames)} frames are too few for {components} components; add audio")
    scale = frames.std(axis=0) + 1e-12  # gives each band its own variance floor
    fit = GaussianMixture(components, covariance_type="diag", max_iter=_MAX_EM_ITERATIONS, random_state=settings.seed)
    fit.fit(frames / scale)
    return fit.weights_, fit.means_ * scale, fit.covariances_ * scale**2
