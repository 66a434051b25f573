"""A trained model for source enumeration, of any method."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.core.config import EnumerateSettings
from birdhmm.core.recording import Recording
from birdhmm.dsp.highpass import high_passed
from birdhmm.sources.activity import OTHER
from birdhmm.sources.bands import FINE_BANDS, PAPER_BANDS, SAMPLE_RATE_HZ
from birdhmm.sources.examples import OFFSET_CUTOFF_HZ
from birdhmm.sources.presence import STEP_S, PresenceModel
from birdhmm.sources.subsets import SubsetModel


@dataclass(frozen=True)
class Enumeration:
    """Which sources are active in a recording, at each step of `step_s` and overall."""

    names: list[str]
    active: BoolArray  # (steps, names)
    step_s: float
    overall: BoolArray  # (names,): the answer for the recording as a whole


@dataclass(frozen=True)
class SourceModel:
    """The classes that a model can name, and the trained method that detects them."""

    classes: list[str]
    recordings: list[Recording]  # those that it was trained on
    method: PresenceModel | SubsetModel

    def find_sources(self, blocks: Iterable[FloatArray], settings: EnumerateSettings, *, top_hz: float) -> Enumeration:
        """Enumerate the sources in a recording, given as blocks of shape (samples, channels) at 16 kHz.

        `top_hz` is the highest frequency that the original file holds.
        """
        if isinstance(self.method, SubsetModel):
            active, overall = self.method.decide(PAPER_BANDS.stream(block.T for block in blocks))
            return Enumeration(self.classes, active, PAPER_BANDS.hop_s, overall)
        filtered = high_passed(blocks, cutoff_hz=OFFSET_CUTOFF_HZ, sample_rate_hz=SAMPLE_RATE_HZ)
        active = self.method.decide(FINE_BANDS.stream(filtered), settings, top_hz=top_hz)
        return Enumeration([*self.classes, OTHER], active, STEP_S, np.any(active, axis=0))
