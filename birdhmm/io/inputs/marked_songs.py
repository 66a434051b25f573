"""Check the songs that are given to `train_annotator` in Python."""

from numbers import Integral, Real
from typing import Any

from birdhmm.annotation.features import FRAME_RATE_HZ
from birdhmm.annotation.syllables import Syllable
from birdhmm.core.arrays import FloatArray
from birdhmm.core.errors import InputError
from birdhmm.io.inputs.arguments import as_sample_rate, as_samples, wrong_type
from birdhmm.io.inputs.transcripts import in_order


def as_marked_songs(value: Any) -> list[tuple[FloatArray, int, list[Syllable]]]:
    """Triples of samples, sample rate and syllables in order of time. There must be at least one syllable."""
    try:
        songs = [
            (samples, rate, [(start, end, label) for start, end, label in marks]) for samples, rate, marks in value
        ]
    except (TypeError, ValueError):
        raise wrong_type("songs", "a list of (samples, sample rate, [(start_s, end_s, label), ...])", value) from None
    checked = []
    for number, (samples, rate, marks) in enumerate(songs, 1):
        try:
            audio, rate_hz = as_samples(samples).copy(), as_sample_rate(rate)  # the caller may refill its array
            if (duration_s := len(audio) / rate_hz) < 2 / FRAME_RATE_HZ:
                raise InputError("too few samples")
            places = {_as_syllable(mark, duration_s): f"mark {place}" for place, mark in enumerate(marks, 1)}
            checked.append((audio, rate_hz, in_order(places)))
        except InputError as error:
            raise InputError(f"song {number}: {error}") from None
    if not any(syllables for *_, syllables in checked):
        raise InputError("no syllable is marked")
    return checked


def _as_syllable(mark: tuple[Any, Any, Any], duration_s: float) -> Syllable:
    start_s, end_s, label = mark
    if not (isinstance(start_s, Real) and isinstance(end_s, Real) and isinstance(label, str | Integral) and str(label)):
        raise wrong_type("a mark", "two numbers of seconds, and text or a whole number", mark)
    if not 0 <= float(start_s) < min(float(end_s), duration_s) or float(end_s) > duration_s + 1 / FRAME_RATE_HZ:
        raise wrong_type("a mark", f"a start and a later end within the song's {duration_s:.3f} s", mark)
    return Syllable(float(start_s), float(end_s), str(label))
