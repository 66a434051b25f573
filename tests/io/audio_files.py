"""Make audio files, byte by byte where no library writes them, and read them back."""

import struct

import av
import numpy as np
import pytest
import soundfile

from birdhmm.core.config import AudioSettings
from birdhmm.core.recording import Recording
from birdhmm.io.audio import AudioReader

RATE = 16_000


def read(path, channel=0, block_s=0.3, rate=None, **stretch):
    with AudioReader(Recording(str(path), **stretch), AudioSettings(channel=channel, block_s=block_s)) as audio:
        return np.concatenate(list(audio.blocks(rate or audio.sample_rate_hz)))


def tones(times_s, duration_s, rate=RATE):
    """Faint noise, and a 3 kHz tone of 0.2 s at each time."""
    samples = np.random.default_rng(0).normal(0, 0.01, round(duration_s * rate))
    tone = 0.5 * np.sin(2 * np.pi * 3000 * np.arange(rate // 5) / rate)
    for time_s in times_s:
        samples[round(time_s * rate) :][: len(tone)] += tone
    return samples.astype(np.float32)


def assert_tones_at(path, times_s, within_s=0.002, **stretch):
    loud = np.flatnonzero(np.abs(read(path, rate=RATE, **stretch)[:, 0]) > 0.25)
    onsets = loud[np.diff(loud, prepend=-RATE) > RATE // 2]
    assert (stretch.get("start_s", 0) + onsets / RATE).tolist() == pytest.approx(times_s, abs=within_s)


def write(path, samples, codec, rate=RATE, *, tags=None, video=False, **options):
    """Mono audio, by libsndfile for a subtype such as VORBIS and by FFmpeg for a codec such as aac."""
    if codec.isupper():
        with soundfile.SoundFile(path, "w", rate, 1, codec, **options) as sound:
            for start in range(0, len(samples), rate):
                sound.write(samples[start : start + rate])
        return path
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update(tags or {})
        picture = container.add_stream("mpeg4", rate=1, width=16, height=16) if video else None
        stream = container.add_stream(codec, rate=rate, layout="mono")
        stream.codec_context.bit_rate = 3 * rate  # a lower one smears onsets
        if picture:
            container.mux(picture.encode(av.VideoFrame(16, 16, "yuv420p")) + picture.encode(None))
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


def pcm(samples):
    return np.rint(samples * 2**15).astype("<i2").tobytes()


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def wav(data, *, stated=None, before=b"", after=b"", rate=RATE, channels=1, bits=16, rf64=False):
    """A WAV file's bytes, whose header says that there are `stated` bytes of samples."""
    stated, frame_bytes = len(data) if stated is None else stated, channels * bits // 8
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, channels, rate, rate * frame_bytes, frame_bytes, bits)) + before
    if rf64:
        sizes = chunk(b"ds64", struct.pack("<QQQI", len(form) + stated + 48, stated, stated // frame_bytes, 0))
        return b"RF64\xff\xff\xff\xffWAVE" + sizes + form + b"data\xff\xff\xff\xff" + data + after
    total = (len(form) + stated + 12 + len(after)) % 2**32
    return b"RIFF" + struct.pack("<I", total) + b"WAVE" + form + b"data" + struct.pack("<I", stated) + data + after


def audiomoth_comment(time="05:30:00 01/05/2024 (UTC)", more=""):
    """The chunk that makes an AudioMoth's header 488 bytes long."""
    text = f"Recorded at {time} by AudioMoth 0123456789ABCDEF at medium gain. {more}".encode()
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", text.ljust(424, b"\0")))


def triggered(samples, quiet_s, *, rate=RATE, comment=None):
    """A triggered recording's bytes, without the blocks between each pair of times; and the samples that it means."""
    data, meant = pcm(samples), np.frombuffer(pcm(samples), "<i2") / np.float32(2**15)
    for span_s in reversed(quiet_s):
        first, end = (12 + int(time_s * rate - 12) // 256 * 256 for time_s in span_s)
        bits = [1 if (end - first) // 256 >> bit & 1 else -1 for bit in range(32)]
        data = data[: 2 * first] + struct.pack("<32h448x", *bits) + data[2 * end :]
        meant[first:end] = 0
    return wav(data, before=comment or audiomoth_comment(), rate=rate), meant
