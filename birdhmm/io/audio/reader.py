"""Read a recording, or a stretch of one, as blocks at a chosen sample rate."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import AudioSettings
from birdhmm.core.errors import InputError
from birdhmm.core.recording import Recording
from birdhmm.dsp.resampling import resampled
from birdhmm.io.audio.formats import open_source
from birdhmm.io.audio.source import AudioError, Source
from birdhmm.io.paths import CONVERTERS

# A file outside these limits is refused.
MIN_RATE_HZ, MAX_RATE_HZ = 2000, 1_000_000
MAX_CHANNELS = 64
_MAX_SAMPLE = 1e10  # well above integers stored unscaled as floats, and safe to square
_MAX_BLOCK_SAMPLES = 4_000_000  # of all channels together, to bound memory
_NO_END = 2**62  # a sample number beyond the end of any file
_DAY_S = 86_400
_MAX_GAP_S = 7 * _DAY_S  # a longer one is a damaged timestamp or marker, and would take hours to analyse


class AudioReader:
    """A context manager that reads a recording once, in blocks. Any fault is an InputError that names the file.

    Once it is entered, `sample_rate_hz` is the file's own rate. Time for which the file holds no audio, as between an
    AudioMoth's triggers, is read as silence and listed in `gaps_s`. A channel that the recording states wins over the
    one in the settings.
    """

    def __init__(self, recording: Recording, settings: AudioSettings) -> None:
        self.recording = recording
        self._settings = settings
        self._channel = recording.channel or settings.channel
        self._stack = ExitStack()
        self._samples_read = 0
        self.gaps_s: list[tuple[float, float]] = []  # met so far, from the start of the file
        self.seekable_s = 0.0  # the file's length, if that is known and any part can be read without the rest

    def __enter__(self) -> Self:
        with ExitStack() as self._stack:
            try:
                self._accept(self._open())
            except AudioError as error:
                raise self._fault(str(error)) from None
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def duration_s(self) -> float:
        """The time covered so far, gaps included."""
        return self._samples_read / self.sample_rate_hz

    @property
    def recorded_s(self) -> float:
        """The part of `duration_s` for which the file holds audio."""
        return self.as_read().recorded_s

    def as_read(self) -> Recording:
        """The recording with its sample rate, and with the duration and the gaps of what has been read so far."""
        return replace(
            self.recording, duration_s=self.duration_s, sample_rate_hz=self.sample_rate_hz, gaps_s=tuple(self.gaps_s)
        )

    def blocks(self, sample_rate_hz: int) -> Iterator[FloatArray]:
        """The audio resampled to this rate, as float32 blocks of shape (samples, channels) with full scale at 1.

        There is one channel if the recording or the settings choose one, and otherwise all of the file's.
        """
        return resampled(self._checked(), self.sample_rate_hz, sample_rate_hz)

    def _checked(self) -> Iterator[FloatArray]:
        kept = slice(self._channel - 1, self._channel) if self._channel else slice(None)
        try:
            for block in self._stretch():
                block = np.ascontiguousarray(block[:, kept])
                if not (self._bounded or (block.min() > -_MAX_SAMPLE and block.max() < _MAX_SAMPLE)):
                    raise AudioError("damaged samples (not a number, infinite or huge)")
                self._samples_read += len(block)
                yield block
        except AudioError as error:
            raise self._fault(str(error)) from None
        if not self._samples_read:
            start_s = self.recording.start_s
            raise self._fault("the file ends before this stretch" if start_s else "a header, but no samples")

    def _open(self) -> Source:
        path = Path(self.recording.path)
        try:
            if path.exists() and not path.is_file():
                raise AudioError("not an ordinary file")
            file = self._stack.enter_context(path.open("rb"))
            if converter := CONVERTERS.get(suffix := path.suffix.lower()):
                raise AudioError(f"birdhmm cannot read {suffix} audio; convert it to WAV with {converter}")
            return self._stack.enter_context(closing(open_source(self.recording.path, file)))
        except OSError as error:
            raise AudioError(str(error.strerror).lower()) from None

    def _accept(self, source: Source) -> None:
        """Check the source against the limits, and begin decoding at the recording's start."""
        rate_hz, channels = source.rate_hz, source.channels
        if not (rate_hz and channels):
            raise AudioError("not readable as audio")
        if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
            raise AudioError(f"a sample rate of {rate_hz} Hz is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz")
        if channels > MAX_CHANNELS:
            raise AudioError(f"{channels} channels, and the limit is {MAX_CHANNELS}")
        if self._channel > channels:
            raise AudioError(f"no channel {self._channel}: the file has {channels}")
        if self.recording.last_s > source.timed_s:
            raise AudioError(
                f"damaged at {source.timed_s:.1f} s, so later times would be wrong; "
                "use another copy, or a stretch that ends before then"
            )
        self.sample_rate_hz, self._channels, self.seekable_s = rate_hz, channels, source.length / rate_hz
        self._bounded = source.bounded
        self._block_samples = max(1, min(round(self._settings.block_s * rate_hz), _MAX_BLOCK_SAMPLES // channels))
        self._first = round(self.recording.start_s * rate_hz)
        self._end = _NO_END if self.recording.end_s is None else round(self.recording.end_s * rate_hz)
        size = min(self._block_samples, max(self._end - self._first, rate_hz // 10))
        self._decoded = self._stack.enter_context(closing(source.read(self._first, size)))

    def _stretch(self) -> Iterator[FloatArray]:
        """The decoded blocks, trimmed to the recording's start and end, with silence in the gaps."""
        reached = self._first
        for position, block in self._decoded:
            if (resumed := min(position, self._end)) > reached:
                yield from self._silence(reached, resumed)
                reached = resumed
            block = block[max(0, reached - position) : max(0, self._end - position)]
            if len(block):
                yield block
                reached += len(block)
            if reached >= self._end:
                return

    def _silence(self, first: int, end: int) -> Iterator[FloatArray]:
        start_s, end_s = first / self.sample_rate_hz, end / self.sample_rate_hz
        if end_s - start_s > _MAX_GAP_S:
            raise AudioError(
                f"damaged at {start_s:.1f} s, where its time jumps by {(end_s - start_s) / _DAY_S:.0f} days"
            )
        self.gaps_s.append((start_s, end_s))
        for position in range(first, end, self._block_samples):
            yield np.zeros((min(self._block_samples, end - position), self._channels), np.float32)

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self.recording}: {cause}")


def measure(path: str) -> tuple[float, int]:
    """A file's exact duration in seconds, and its sample rate in Hz. It is decoded only if its header cannot tell."""
    with AudioReader(Recording(path), AudioSettings(channel=1, block_s=5)) as audio:
        if not audio.seekable_s:
            deque(audio.blocks(audio.sample_rate_hz), maxlen=0)
        return audio.seekable_s or audio.duration_s, audio.sample_rate_hz


def read_excerpts(
    recording: Recording, spans_s: Sequence[tuple[float, float]], settings: AudioSettings, sample_rate_hz: int
) -> list[FloatArray]:
    """The audio of each (start, end) in seconds from the start of the file, each of shape (samples, channels).

    A file that cannot seek is decoded only once. Raises InputError if a span lies beyond the file's end.
    """
    whole = replace(recording, start_s=min(start for start, _ in spans_s), end_s=max(end for _, end in spans_s))
    with AudioReader(whole, settings) as audio:
        if audio.seekable_s and len(spans_s) > 1:
            return [read_excerpts(recording, [span], settings, sample_rate_hz)[0] for span in spans_s]
        edges = np.rint((np.array(spans_s) - whole.start_s) * sample_rate_hz).astype(np.int64)
        parts: list[list[FloatArray]] = [[] for _ in spans_s]
        for block in audio.blocks(sample_rate_hz):
            for own, (first, end) in zip(parts, np.maximum(edges, 0), strict=True):
                own.append(block[first:end].copy())
            edges -= len(block)
    excerpts = [np.concatenate(own) for own in parts]
    if not all(map(len, excerpts)):
        raise InputError(f"{recording}: the file ends before this stretch")
    return excerpts
