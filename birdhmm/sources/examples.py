"""Training data for the networks: random mixtures of augmented clips, out-of-set sounds and ambience."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, single
from birdhmm.simulate.out_of_set import ambience, hum, out_of_set
from birdhmm.sources import sets
from birdhmm.sources.activity import across_pauses, loud_enough
from birdhmm.sources.augmentation import augmented
from birdhmm.sources.bands import FINE_BANDS
from birdhmm.sources.method import Material
from birdhmm.sources.network import Examples
from birdhmm.sources.steps import STEP_S, WINDOW_SAMPLES, WINDOW_STEPS, analyse_clip
from birdhmm.sources.texture import features_of

# Each batch of mixtures makes its own stock of sounds.
_COPIES, _MIN_CLASS_COPIES = 70, 6  # augmented clips: of all classes together, and the least of one
_OUT_OF_SET_SOUNDS, _AMBIENCES = 30, 12
_OWN_AMBIENCES = 8  # of those, from the user's background if there is any
_SLICES = 80  # a sound is shifted and cut in steps of this part of a window
_SLICE_SAMPLES = WINDOW_SAMPLES // _SLICES
_AUDIBILITY_BANDS = 16
_FEATURE_BATCH = 20  # mixtures whose features are worked out together
_TIMED_STEPS = 2  # of each mixture, for the timing network

# The share of each kind of mixture, without and with the user's background. Classes at like levels make up the rest.
_KINDS = ("out of set", "distant", "ambience")
_SHARES, _SHARES_WITH_BACKGROUND = (0.22, 0.08, 0.03), (0.16, 0.2, 0.1)
# Gains are in dB over unit power. Pairs are the limits of a uniform draw.
_COUNT_CHANCES = (0, 0.32, 0.32, 0.32, 0.04)  # of 0 to 4 classes at like levels
_DISTANT_COUNT_CHANCES = (0, 0.8, 0.2)
_OUT_OF_SET_COUNT_CHANCES = (0.85, 0.12, 0.03)  # of classes beside an out-of-set sound
_SPREADS_DB = (1, 4, 9)  # each mixture takes one, and its sources' gains vary by up to that either way
_PAIR_CHANCE = 0.3  # that a source is two individuals of its class
_ONSET_CHANCE, _MIN_KEPT_POWER = 0.3, 0.2  # that it starts or stops, if what remains has this share of its mean power
_DISTANT_SNR_DB = (5, 25)  # of a distant source over the ambience, in its best band and step
_AMBIENCE_CHANCE, _AMBIENCE_DB = 0.35, (-38, -12)  # behind classes at like levels
_OUT_OF_SET_AMBIENCE_CHANCE, _OUT_OF_SET_AMBIENCE_DB = 0.7, (-35, 5)
_BEHIND_CHANCE, _BEHIND_DB = 0.5, (-30, -8)  # real sound behind a synthetic one, so that being real marks no class
_HUM_CHANCE, _HUM_DB = 0.05, (-15, 15)


class _Sound(NamedTuple):
    """Audio, and its power with shape (slices, bands)."""

    samples: FloatArray
    power: FloatArray

    def times(self, gain: float) -> "_Sound":
        return _Sound(self.samples * np.float32(gain), self.power * np.float32(gain**2))

    def step_power(self) -> FloatArray:
        return self.power.reshape(WINDOW_STEPS, -1, _AUDIBILITY_BANDS).mean(axis=1)


def _sum(sounds: Sequence[_Sound]) -> _Sound:
    return _Sound(*(reduce(np.add, parts) for parts in zip(*sounds, strict=True)))


class _Stock:
    """Sounds of one window each. They are kept twice over, so that any rotation of one is a slice."""

    def __init__(self, rng: np.random.Generator, windows: Sequence[FloatArray]) -> None:
        self._rng, self._sounds = rng, []
        for window in windows:
            twice = np.tile(window, 2)
            power = FINE_BANDS.power(twice[: WINDOW_SAMPLES + _SLICE_SAMPLES])[:, : WINDOW_SAMPLES // FINE_BANDS.hop]
            power = power.reshape(_AUDIBILITY_BANDS, -1, power.shape[1]).sum(axis=1)
            power = power.reshape(_AUDIBILITY_BANDS, _SLICES, -1).mean(axis=2).T
            self._sounds.append(_Sound(twice, np.tile(power + np.float32(1e-20), (2, 1))))

    def pick(self, gain_db: float = 0) -> _Sound:
        (samples, power), first = self._sounds[self._rng.integers(len(self._sounds))], self._rng.integers(_SLICES)
        rotated = _Sound(samples[first * _SLICE_SAMPLES :][:WINDOW_SAMPLES], power[first:][:_SLICES])
        return rotated.times(10 ** (gain_db / 20))


class _Mixer:
    """Draws mixtures from one stock of sounds."""

    def __init__(self, rng: np.random.Generator, material: Material) -> None:
        ambiences = [ambience(rng, WINDOW_SAMPLES) for _ in range(_AMBIENCES - len(material.background))]
        self._rng, self._shares = rng, _SHARES_WITH_BACKGROUND if material.background else _SHARES
        self._classes = [_Stock(rng, [augmented(rng, clip) for clip in own]) for own in material.clips.values()]
        self._ambiences = _Stock(rng, [*ambiences, *(augmented(rng, clip) for clip in material.background)])
        self._out_of_set = _Stock(rng, [out_of_set(rng, WINDOW_SAMPLES) for _ in range(_OUT_OF_SET_SOUNDS)])

    def draw(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """A mixture, the targets of its set, and each class's activity (steps, classes), which is NaN if absent."""
        rng = self._rng
        kind = rng.choice([*_KINDS, "like levels"], p=[*self._shares, 1 - sum(self._shares)])
        if kind == "out of set":
            sources = self._sources(_OUT_OF_SET_COUNT_CHANCES)
            rest = [self._out_of_set.pick()]
            if rng.random() < _OUT_OF_SET_AMBIENCE_CHANCE:
                rest.append(self._ambiences.pick(rng.uniform(*_OUT_OF_SET_AMBIENCE_DB)))
            if not sources and rng.random() < _BEHIND_CHANCE:
                rest.append(self._classes[rng.integers(len(self._classes))].pick(rng.uniform(*_BEHIND_DB)))
            rest = [self._cut(_sum(rest))]
        elif kind == "distant":
            sources, noise = self._sources(_DISTANT_COUNT_CHANCES), self._ambiences.pick()
            snr = min(float((source.step_power() / noise.step_power()).max()) for source in sources.values())
            rest = [noise.times(min(snr, 1e6) ** 0.5 * 10 ** (-rng.uniform(*_DISTANT_SNR_DB) / 20))]
        elif kind == "ambience":
            sources, rest = {}, [self._ambiences.pick()]
        else:
            sources = self._sources(_COUNT_CHANCES)
            rest = [self._ambiences.pick(rng.uniform(*_AMBIENCE_DB))] if rng.random() < _AMBIENCE_CHANCE else []
        samples = _sum([*sources.values(), *rest]).samples
        if rng.random() < _HUM_CHANCE:
            samples += 10 ** (rng.uniform(*_HUM_DB) / 20) * hum(rng, WINDOW_SAMPLES)
        activity = np.full((WINDOW_STEPS, len(self._classes)), np.nan, np.float32)
        for index, source in sources.items():
            activity[:, index] = _active_steps(source)
        return samples, sets.targets_of(~np.isnan(activity[0]), kind == "out of set"), activity

    def _sources(self, count_chances: Sequence[float]) -> dict[int, _Sound]:
        """Sounds of different classes, by class."""
        rng = self._rng
        chosen = rng.permutation(len(self._classes))[: rng.choice(len(count_chances), p=count_chances)]
        spread_db = rng.choice(_SPREADS_DB)
        return {index: self._source(self._classes[index], spread_db) for index in chosen.tolist()}

    def _source(self, stock: _Stock, spread_db: float) -> _Sound:
        rng = self._rng
        source = stock.pick(rng.uniform(-spread_db, spread_db))
        if rng.random() < _PAIR_CHANCE:
            source = _sum([source, stock.pick(rng.uniform(-spread_db, spread_db))]).times(0.5**0.5)
        return self._cut(source)

    def _cut(self, source: _Sound) -> _Sound:
        """The same sound, which sometimes starts or stops within the window."""
        rng = self._rng
        if rng.random() < _ONSET_CHANCE:
            kept = (np.arange(_SLICES) < rng.integers(_SLICES // 10, _SLICES * 9 // 10)) ^ (rng.random() < 0.5)
            if source.power[kept].mean() > _MIN_KEPT_POWER * source.power.mean():
                return _Sound(source.samples * single(kept).repeat(_SLICE_SAMPLES), source.power * kept[:, None])
        return source


def _active_steps(source: _Sound) -> BoolArray:
    active = across_pauses(loud_enough(source.power.sum(axis=1)), step_s=STEP_S * WINDOW_STEPS / _SLICES)
    return np.any(active.reshape(WINDOW_STEPS, -1), axis=1)


def sample_of(material: Material, rng: np.random.Generator) -> Material:
    """The pieces for one call of `make_examples`, which makes one augmented copy of each. A piece may recur."""

    def some(pieces: Sequence[FloatArray], count: int) -> list[FloatArray]:
        return [pieces[k] for k in np.resize(rng.permutation(len(pieces)), count).tolist()] if pieces else []

    copies = max(_MIN_CLASS_COPIES, _COPIES // len(material.clips))
    clips = {name: some(pieces, copies) for name, pieces in material.clips.items()}
    return Material(clips, some(material.background, _OWN_AMBIENCES))


def make_examples(material: Material, count: int, rng: np.random.Generator) -> tuple[Examples, Examples]:
    """Simulate `count` mixtures of what `sample_of` gave. Returns examples for the set and for the timing network."""
    mixer, windows, steps = _Mixer(rng, material), [], []
    for first in range(0, count, _FEATURE_BATCH):
        audio, targets, activity = zip(*(mixer.draw() for _ in range(min(_FEATURE_BATCH, count - first))), strict=True)
        features = features_of([analyse_clip(samples) for samples in audio])
        windows.append(Examples(features.window.astype(np.float16, order="C"), np.array(targets)))
        rows = np.flatnonzero(~np.isnan(activity).all(axis=(1, 2))).repeat(_TIMED_STEPS)
        chosen = rows, rng.integers(WINDOW_STEPS, size=len(rows))
        steps.append(Examples(features.steps[chosen].astype(np.float16, order="C"), np.array(activity)[chosen]))
    return joined(windows), joined(steps)


def joined(parts: Sequence[Examples]) -> Examples:
    """All the examples, in order."""
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
