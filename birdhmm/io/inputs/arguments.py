"""Check the arguments of the Python calls, so that a wrong type is an InputError and never a label such as "nan"."""

import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from birdhmm.core.arrays import FloatArray
from birdhmm.core.errors import InputError
from birdhmm.io.audio import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ


def wrong_type(name: str, wanted: str, value: object) -> InputError:
    """The error for an argument `name` that should have been what `wanted` describes."""
    return InputError(f"{name} must be {wanted}, not {' '.join(reprlib.repr(value).split())}")


def as_path(name: str, value: object) -> Path:
    """A str or path-like argument as a Path."""
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise wrong_type(name, "a str or a Path", value)
    return Path(os.fsdecode(value))


def as_jobs(value: object) -> int | None:
    """A number of processes from 1, or None for all CPUs."""
    if value is None:
        return None
    if not isinstance(value, Integral) or int(value) < 1:
        raise wrong_type("jobs", "a whole number from 1, or None for all CPUs", value)
    return int(value)


def as_overrides(value: object) -> list[str]:
    """A list of `key=value` texts. A single string is refused, since it would be read letter by letter."""
    if _is_series(value):
        items = list(value)
        if all(isinstance(item, str) for item in items):
            return items
    raise wrong_type("overrides", "a list of texts, such as ['hmm.states=13']", value)


def as_sample_rate(value: object) -> int:
    """A whole number of Hz, within the limits for audio files."""
    if not isinstance(value, Real) or not (isinstance(value, Integral) or float(value).is_integer()):
        raise wrong_type("the sample rate", "a whole number of Hz", value)
    rate_hz = int(value) if isinstance(value, Integral) else int(float(value))
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise InputError(f"a sample rate of {rate_hz} Hz is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz")
    return rate_hz


def as_samples(value: ArrayLike) -> FloatArray:
    """Finite real samples as float32 within full scale, shape (samples, channels). They are copied only if need be."""
    try:
        given = np.asarray(value)
    except (TypeError, ValueError):
        given = None
    if given is None or given.dtype.kind not in "iuf":
        raise wrong_type("samples", "an array of real numbers", value)
    with np.errstate(over="ignore"):  # what overflows is refused below
        audio = np.require(given[:, None] if given.ndim == 1 else given, np.float32, ["C", "A", "W"])
    if audio.ndim != 2 or not 1 <= audio.shape[1] <= MAX_CHANNELS:
        raise InputError(f"samples must have shape (samples,) or (samples, channels), not {audio.shape}")
    if not np.isfinite(peak := np.maximum(audio.max(initial=0), -audio.min(initial=0))):
        raise InputError("some samples are not a number, or infinite")
    return audio / peak if peak > 1 else audio  # integers come at their own scale


def as_examples(value: object) -> Iterator[tuple[FloatArray, int, str]]:
    """Triples of samples, sample rate and label. There must be at least one."""
    if not _is_series(value):
        raise wrong_type("recordings", "a list of (samples, sample rate, species)", value)
    number = 0
    for number, triple in enumerate(value, 1):
        parts = tuple(islice(triple, 4)) if _is_series(triple) else ()
        if len(parts) != 3:
            raise wrong_type(f"recording {number}", "a triple of samples, sample rate and species", triple)
        try:
            example = as_samples(parts[0]), as_sample_rate(parts[1]), _as_label(parts[2])
        except InputError as error:
            raise InputError(f"recording {number}: {error}") from None
        yield example
    if not number:
        raise InputError("no recordings to train on")


def _is_series(value: object) -> TypeGuard[Iterable[Any]]:
    return np.iterable(value) and not isinstance(value, str | bytes | Mapping)


def _as_label(value: object) -> str:
    """Classes are often numbered, so a whole number is a label too."""
    if not isinstance(value, str | Integral):
        raise wrong_type("the species", "text or a whole number", value)
    return str(value).strip()
