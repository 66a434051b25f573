"""Decode with FFmpeg, through PyAV: MP3, AAC, the sound of videos, and whatever libsndfile cannot read."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any

import av
import numpy as np

from birdhmm.io.audio import mpeg
from birdhmm.io.audio.source import AudioError, Blocks, FileVersion, Source

_OPTIONS = {
    # No playlists, which would open other files or addresses.
    "format_whitelist": "mp3,aac,mov,matroska,asf,avi,caf,aiff,wav,w64,flac,ogg,wv,amr",
    "ignore_length": "1",  # only a WAV whose header is wrong comes here for its samples
}
# Before release 19, PyAV refuses a file whose tags are not UTF-8 unless it is given this argument.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
_COUNTED_FORMATS = ("mp3", "aac", "flac")  # their timestamps are counts of samples
_JITTER_S = 0.05  # other timestamps may be rounded, or come from a wall clock
# The formats and decoders that seek exactly. Those of AAC and MP2 add noise, which would differ after a seek.
_SEEKING = (("mp3", "mp3float"), ("flac", "flac"))
_LEAD_S = 2.0  # decoded before a stretch, since a frame depends on earlier ones
_MAX_BAD_PACKETS = 8  # at the end of a file, where tags and a cut-off frame look like damage
_MAX_IDLE = 32  # MP3s that a process keeps open between stretches

# FFmpeg indexes an MP3 as it reads, so one that is kept open seeks exactly and at once. The key holds the process's
# id because a forked worker must not share a file position with its parent.
_idle: dict[tuple[int, FileVersion], "Ffmpeg"] = {}


def open_ffmpeg(version: FileVersion, origin: int | None = None) -> Source:
    """Open a file, or reuse a decoder that was kept open for it. Raises AudioError if it holds no readable audio.

    `origin` is the timestamp of the first sample, if that is known without the first frame, which may be lost.
    """
    return _idle.pop((os.getpid(), version), None) or Ffmpeg(version, origin)


class Ffmpeg(Source):
    """The first audio stream of a file. Times count from its first sample."""

    def __init__(self, version: FileVersion, origin: int | None) -> None:
        self._version = version
        self._open()
        codec = self._stream.codec_context
        self.rate_hz, self.channels, self._layout = codec.sample_rate, codec.channels, codec.layout
        self._origin = origin
        self._used = self._keep_open = False
        self._end = version.size
        if self._format in ("mp3", "aac"):
            frames = mpeg.check_frames(version)
            self._end, self.timed_s = frames.end, frames.timed_s

    def read(self, first: int, block_samples: int) -> Blocks:
        converter, position, waiting = None, 0, 0
        try:
            for start, frame in self._positioned_frames(first):
                if converter and start != position + waiting:
                    yield from self._converted(converter, None, position)
                    converter = None
                if not converter:
                    converter = av.AudioResampler("flt", self._layout, self.rate_hz, frame_size=block_samples)
                    position, waiting = start, 0
                frame.pts = None
                waiting += frame.samples
                for _, block in self._converted(converter, frame, position):
                    yield position, block
                    position, waiting = position + len(block), waiting - len(block)
            if converter:
                yield from self._converted(converter, None, position)
        except (av.FFmpegError, ValueError) as error:
            self._keep_open = False
            cause = getattr(error, "strerror", None) or "the format changes"
            raise self.damaged(position + waiting, cause) from None

    def close(self) -> None:
        if self._keep_open:
            _idle[os.getpid(), self._version] = self
            if len(_idle) > _MAX_IDLE:
                _idle.pop(next(iter(_idle)))._files.close()
        else:
            self._files.close()

    def _open(self) -> None:
        with ExitStack() as files:
            try:
                file = files.enter_context(open(self._version.path, "rb"))
                self._container = files.enter_context(av.open(file, "r", options=_OPTIONS, **_LENIENT_TAGS))
            except (av.FFmpegError, OSError):
                raise AudioError("not readable as audio") from None
            if not self._container.streams.audio:
                raise AudioError("no sound track")
            self._stream: Any = self._container.streams.audio[0]
            if not self._stream.codec_context:
                raise AudioError("not readable as audio")
            self._format = self._container.format.name.partition(",")[0]
            if self._format == "flac":
                self._stream.codec_context.options = {"err_detect": "crccheck+explode"}
            self._files = files.pop_all()

    def _converted(self, converter: Any, frame: Any, position: int) -> Blocks:
        for block in converter.resample(frame):
            yield position, np.asarray(block.to_ndarray(), np.float32).reshape(-1, self.channels)
            position += block.samples

    def _positioned_frames(self, first: int) -> Iterator[tuple[int, Any]]:
        """Each frame with the number of its first sample. Frames abut, except where timestamps show missing audio."""
        self._seek(first / self.rate_hz - _LEAD_S)
        expected = None
        samples_a_tick = float(self._stream.time_base * self.rate_hz)
        jitter = 0 if self._format in _COUNTED_FORMATS else _JITTER_S * self.rate_hz
        for frame, follows_damage in self._frames():
            if frame.sample_rate != self.rate_hz:
                raise ValueError
            position = expected or 0
            if frame.pts is not None:
                stamped = round((frame.pts - self._origin) * samples_a_tick)
                if expected is None or stamped - expected > (0 if follows_damage else jitter):
                    position = stamped
            expected = position + frame.samples
            yield position, frame

    def _frames(self) -> Iterator[tuple[Any, bool]]:
        """Each frame, and whether the packet before it could not be decoded."""
        bad_packets, failure = 0, None
        for packet in self._container.demux(self._stream):
            if (packet.pos or 0) >= self._end:
                break
            try:
                frames = packet.decode()
            except av.FFmpegError as error:
                if self._origin is None and packet.pts is not None:
                    self._origin = max(packet.pts, self._stream.start_time or 0)
                bad_packets, failure = bad_packets + 1, error
                continue
            for frame in frames:
                if self._origin is None:
                    self._origin = frame.pts
                yield frame, bad_packets > 0
                bad_packets = 0
        if failure and bad_packets > _MAX_BAD_PACKETS:
            raise failure

    def _seek(self, time_s: float) -> None:
        """Go to this time or a little before it, or else to the start."""
        if time_s > 0 and (self._format, self._stream.codec_context.name) in _SEEKING:
            self._used = True
            if self._origin is None:
                next(self._frames(), None)
            if self._origin is not None:
                with suppress(av.FFmpegError):
                    self._container.seek(self._origin + int(time_s / self._stream.time_base), stream=self._stream)
                    self._keep_open = self._format == "mp3"
                    return
        if self._used:
            self._files.close()
            self._open()
        self._used = True
