"""Write 16-bit WAV at 48 kHz into audio/: joined_audio.py MANIFEST SINGER [SOUNDSCAPES]."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import AudioSettings
from birdhmm.core.labels import BACKGROUND
from birdhmm.core.recording import Recording, distinct_audio
from birdhmm.io.audio import AudioReader
from birdhmm.io.inputs.listing import list_inputs, present
from birdhmm.io.tables.manifest import write_manifest
from birdhmm.io.tables.selection import Selection

RATE_HZ = 48_000  # the rate that both birdhmm and BirdNET analyse, so that neither resamples
HOUR_S, CLIP_S = 3600, 10
EXAMPLES, EXAMPLE_S, BACKGROUND_S = 5, 5, 60


def samples_of(recording: Recording, rate_hz: int = RATE_HZ) -> FloatArray:
    """A recording's first channel, shape (samples, 1), clipped to full scale."""
    with AudioReader(recording, AudioSettings(channel=1, block_s=5)) as audio:
        return np.clip(np.concatenate(list(audio.blocks(rate_hz))), -1, 1)


def join(path: str, pieces: Iterator[FloatArray], seconds: int) -> None:
    """Write pieces of audio end to end, until the file is `seconds` long."""
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, "PCM_16") as file:
        while file.frames < seconds * RATE_HZ:
            file.write(next(pieces)[: seconds * RATE_HZ - file.frames])


def main(manifest: str, singer: str, soundscapes: str = "") -> None:
    """Write the corpus at three lengths, an hour of the singer and of any soundscapes, and two manifests."""
    Path("audio/last-fold").mkdir(parents=True, exist_ok=True)
    recordings: Sequence[Recording] = present(list_inputs([Path(manifest)], Selection()))
    shuffled = [recordings[k] for k in np.random.default_rng(0).permutation(len(recordings))]
    for name, seconds in (("hour", HOUR_S), ("ten-minutes", 600), ("clip", CLIP_S)):
        join(f"audio/{name}.wav", map(samples_of, cycle(shuffled)), seconds)
    Path("audio/soundscapes.wav").unlink(missing_ok=True)
    for name, source in (("singer", singer), ("soundscapes", soundscapes)):
        if source:
            found = distinct_audio(list_inputs([Path(source)], Selection()))
            join(f"audio/{name}.wav", cycle(map(samples_of, present(found))), HOUR_S)
    examples = [own for own in recordings if own.label == recordings[0].label][:EXAMPLES]
    site = str(Path("audio/soundscapes.wav" if soundscapes else "audio/singer.wav").resolve())
    starts_s = range(0, BACKGROUND_S, EXAMPLE_S)
    background = [Recording(site, BACKGROUND, start_s=start_s, end_s=start_s + EXAMPLE_S) for start_s in starts_s]
    write_manifest(Path("audio/five.csv"), [*(replace(own, end_s=EXAMPLE_S) for own in examples), *background])
    copies = []
    for number, recording in enumerate(item for item in recordings if item.columns["fold"] == "3"):
        soundfile.write(
            path := Path(f"audio/last-fold/{number}.wav").resolve(), samples_of(recording), RATE_HZ, "PCM_16"
        )
        copies.append(Recording(str(path), recording.label, columns=recording.columns))
    write_manifest(Path("audio/last-fold.csv"), copies)


if __name__ == "__main__":
    main(*sys.argv[1:])
