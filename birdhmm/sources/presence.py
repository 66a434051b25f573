"""The default method: networks judge which set of sources is in each 5 s window, and when in it each one sounds."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import ClassVar, Self

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import EnumerateSettings, SourceSettings
from birdhmm.core.parallel import run_batch
from birdhmm.nn.layers import Weights
from birdhmm.nn.network import Network
from birdhmm.sources.activity import Activity
from birdhmm.sources.decision import Evidence, decide, window_log_odds
from birdhmm.sources.examples import joined, make_examples, sample_of
from birdhmm.sources.method import Arrays, Material
from birdhmm.sources.network import GLOBAL, LOCAL, TIMING, Design, Examples
from birdhmm.sources.silence import is_silent
from birdhmm.sources.steps import WINDOW_STEPS, windows_of
from birdhmm.sources.texture import features_of

_BATCH_MIXTURES = 500  # made by one task, from its own sample of each class's pieces
_BATCH_WINDOWS = 10  # given to the networks at once


@dataclass(frozen=True)
class PresenceModel:
    """A timing network, and then set networks, whose logits are averaged. `_design` says which is which."""

    networks: list[Network]
    group: ClassVar[str] = "presence"
    gives_confidence: ClassVar[bool] = True

    @classmethod
    def check(cls, classes: int, settings: SourceSettings, *, background: bool) -> None:
        """Any number of classes will do."""

    @classmethod
    def train(cls, material: Material, settings: SourceSettings, *, jobs: int | None) -> Self:
        """Train on simulated mixtures of the material."""
        rng = np.random.default_rng(settings.seed)
        sizes = np.diff([*range(0, settings.mixtures, _BATCH_MIXTURES), settings.mixtures]).tolist()
        tasks = [(sample_of(material, rng), size, rng.spawn(1)[0]) for size in sizes]
        windows, steps = map(joined, zip(*run_batch(_mix, tasks, jobs=jobs, title="mix"), strict=True))
        fits = list(enumerate(rng.spawn(1 + settings.networks)))
        return cls(list(run_batch(partial(_fit, windows, steps, settings.epochs), fits, jobs=jobs, title="train")))

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: SourceSettings) -> Self:
        """The inverse of `arrays`."""
        weights: list[Weights] = [{} for _ in range(1 + settings.networks)]
        for key, values in arrays.items():
            number, name = key.split("_")
            weights[int(number)][name] = values
        return cls([_design(number).network(own) for number, own in enumerate(weights)])

    def arrays(self) -> Arrays:
        """Each network's weights, with its number before their names."""
        return {f"{k}_{name}": own for k, network in enumerate(self.networks) for name, own in network.weights.items()}

    def find(self, blocks: Iterable[FloatArray], settings: EnumerateSettings, *, top_hz: float) -> Activity:
        """The classes and `other` in each half second, with their confidences."""
        timer, *judges = self.networks
        windows, starts, log_odds, timing, silent = windows_of(blocks), [], [], [], list[bool]()
        while batch := list(islice(windows, _BATCH_WINDOWS)):
            features = features_of([window.filled_above(top_hz) for _, _, window in batch])
            log_odds.append(window_log_odds(np.mean([judge.logits(features.window) for judge in judges], axis=0)))
            timing.append(timer.logits(features.steps.reshape(-1, *features.steps.shape[2:])))
            for start, end, window in batch:
                starts.append(start)
                new = window.power[len(silent) - start : end - start]
                silent += [is_silent(power, settings.self_noise_db, top_hz=top_hz) for power in new]
        by_step = np.concatenate(timing).reshape(len(starts), WINDOW_STEPS, -1)
        return decide(Evidence(np.array(starts), np.concatenate(log_odds), by_step, ~np.array(silent)), settings)


def _design(number: int) -> Design:
    return TIMING if number == 0 else GLOBAL if number % 2 else LOCAL


def _mix(task: tuple[Material, int, np.random.Generator]) -> tuple[Examples, Examples]:
    return make_examples(*task)


def _fit(windows: Examples, steps: Examples, epochs: int, task: tuple[int, np.random.Generator]) -> Network:
    number, rng = task
    return _design(number).train(windows if number else steps, epochs, rng)
