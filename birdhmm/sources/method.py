"""What every method of source enumeration provides. `model.METHODS` lists them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import EnumerateSettings, SourceSettings
from birdhmm.sources.activity import Activity

Arrays = Mapping[str, FloatArray]


@dataclass(frozen=True)
class Material:
    """Training audio: mono pieces at 16 kHz."""

    clips: Mapping[str, Sequence[FloatArray]]  # by class
    background: Sequence[FloatArray] = ()  # holds none of the classes


class Finder(Protocol):
    """A trained method, as `enumerate` and the archive use it."""

    group: ClassVar[str]  # of the archive, which holds the arrays
    gives_confidence: ClassVar[bool]

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: SourceSettings) -> Self:
        """The inverse of `arrays`."""

    def arrays(self) -> Arrays:
        """All that was learnt, by name."""

    def find(self, blocks: Iterable[FloatArray], settings: EnumerateSettings, *, top_hz: float) -> Activity:
        """The sources in a recording, given as blocks of shape (samples, channels) at 16 kHz.

        `top_hz` is the highest frequency that the original file holds.
        """


class Method(Finder, Protocol):
    """A method that can be trained."""

    @classmethod
    def check(cls, classes: int, settings: SourceSettings, *, background: bool) -> None:
        """Raise a UsageError if training could not work. This comes before any audio is read."""

    @classmethod
    def train(cls, material: Material, settings: SourceSettings, *, jobs: int | None) -> Self:
        """Learn the classes, in the order of `material.clips`. The result does not depend on `jobs`."""
