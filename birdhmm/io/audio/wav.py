"""Write WAV files."""

import io
from pathlib import Path

import soundfile

from birdhmm.core.arrays import FloatArray
from birdhmm.io.output.files import replacing


def write_wav(path: Path, samples: FloatArray, sample_rate_hz: int, subtype: str) -> None:
    """Write samples of shape (samples,) or (samples, channels). `subtype` is libsndfile's, such as "PCM_16"."""
    wav = io.BytesIO()
    soundfile.write(wav, samples, sample_rate_hz, subtype, format="WAV")
    with replacing(path) as temporary:
        temporary.write_bytes(wav.getvalue())
