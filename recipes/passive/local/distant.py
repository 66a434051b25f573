"""Simulated distant birds, for testing: a recording's busiest seconds, with echo and loss, in real background sound.

It shares no code with the copies that training makes, so that a fault in those cannot flatter the test.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import scipy.fft
from mixing import first_channel

from birdhmm.core.arrays import FloatArray
from birdhmm.core.recording import Recording
from birdhmm.io.audio.wav import write_wav
from birdhmm.io.inputs.listing import list_inputs, present
from birdhmm.io.tables.manifest import with_file_stamp, write_manifest
from birdhmm.io.tables.selection import Selection

RATE_HZ, SONG_S, CLIP_S = 24_000, 6, 15
LEVELS_DB = (5, 0, -5)
BAND_HZ = (1500, 9000)
DECAY_S, LOSS_DB_PER_KHZ = 0.5, 1.0


def listed(manifest: Path) -> list[Recording]:
    return present(list_inputs([manifest], Selection()))


def samples_of(recording: Recording) -> FloatArray:
    return first_channel(recording, RATE_HZ)


def in_band(samples: FloatArray) -> FloatArray:
    size = scipy.fft.next_fast_len(len(samples), real=True)
    hz = scipy.fft.rfftfreq(size, 1 / RATE_HZ)
    return scipy.fft.irfft(scipy.fft.rfft(samples, size) * ((hz >= BAND_HZ[0]) & (hz <= BAND_HZ[1])), size)[
        : len(samples)
    ]


def busiest(samples: FloatArray, length_s: float) -> Iterator[int]:
    """The first samples of the stretches that hold the most energy in the band, best first. None overlap."""
    total = np.append(0, np.cumsum(in_band(samples).astype(np.float64) ** 2))
    size, step = min(len(samples), round(length_s * RATE_HZ)), RATE_HZ // 20
    firsts = np.arange(0, len(samples) - size + 1, step)
    while len(firsts):
        yield int(best := firsts[np.argmax(total[firsts + size] - total[firsts])])
        firsts = firsts[np.abs(firsts - best) >= size]


def far_off(rng: np.random.Generator, song: FloatArray) -> FloatArray:
    """With an echo as strong as the direct sound."""
    length = round(DECAY_S * RATE_HZ)
    response = rng.standard_normal(length) * 10 ** (-3 * np.arange(length) / length)
    response /= np.linalg.norm(response)
    response[0] += 1
    size = scipy.fft.next_fast_len(len(song) + length, real=True)
    gain = 10 ** (-LOSS_DB_PER_KHZ * scipy.fft.rfftfreq(size, 1000 / RATE_HZ) / 20)
    return scipy.fft.irfft(scipy.fft.rfft(song, size) * scipy.fft.rfft(response, size) * gain, size)[
        : len(song) + length
    ]


def in_background(
    rng: np.random.Generator, song: FloatArray, backgrounds: Sequence[FloatArray], clip_s: float, level_db: float
) -> FloatArray:
    """The level is the song's power over the background's, in the band and while it sounds."""
    whole, size = backgrounds[int(rng.integers(len(backgrounds)))], round(clip_s * RATE_HZ)
    clip, song = np.resize(whole[rng.integers(max(1, len(whole) - size)) :], size).astype(np.float64), song[:size]
    during = clip[rng.integers(size - len(song) + 1) :][: len(song)]
    during += song * in_band(during).std() / max(in_band(song).std(), 1e-12) * 10 ** (level_db / 20)
    return clip * 0.5 / np.abs(clip).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("birds", type=Path, help="a manifest of close recordings")
    parser.add_argument("backgrounds", type=Path, help="a manifest of unlabelled sound")
    parser.add_argument("-o", dest="output", type=Path, required=True)
    given = parser.parse_args()
    birds, sites = listed(given.birds), listed(given.backgrounds)
    rng, backgrounds, written = np.random.default_rng(0), [samples_of(site) for site in sites], []
    for number, bird in enumerate(birds, 1):
        samples = samples_of(bird)
        song = far_off(rng, samples[next(busiest(samples, SONG_S)) :][: SONG_S * RATE_HZ])
        for level_db in LEVELS_DB:
            path = given.output.resolve().with_suffix("") / f"{number}_{level_db}dB.wav"
            write_wav(path, in_background(rng, song, backgrounds, CLIP_S, level_db), RATE_HZ, "PCM_16")
            columns = {"level_db": str(level_db), "source": str(number)}
            written.append(with_file_stamp(Recording(str(path), bird.label, columns=columns)))
    write_manifest(given.output, written)


if __name__ == "__main__":
    main()
