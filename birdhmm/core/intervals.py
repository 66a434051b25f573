"""Stretches of time, and boxes in time and frequency. Every labelled interval extends one of these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Interval:
    """A stretch of a file, in seconds from its start. `end_s` is infinite for the end of the file."""

    start_s: float
    end_s: float


@dataclass(frozen=True)
class Box(Interval):
    """An interval with a frequency band."""

    low_hz: float
    high_hz: float

    @property
    def edges(self) -> tuple[float, float, float, float]:
        """The start, the end, and the low and high frequency."""
        return self.start_s, self.end_s, self.low_hz, self.high_hz
