"""How the format and the content of ten minutes of audio change the time and memory of decode --events."""

import numpy as np
import soundfile
import soxr
from growth import BIG, big_folder, events, growth, results, table
from joined_audio import RATE_HZ
from tables import write_page

from birdhmm.simulate.sounds import CLASSES, RATE

PLAIN = "audio/ten-minutes.wav"
CHORUS = 6  # birds at once
samples = soundfile.read(PLAIN, dtype="float32")[0]
layers = np.array([np.roll(samples, k * len(samples) // CHORUS) for k in range(CHORUS)])
rain = np.resize(soxr.resample(CLASSES["rain"](np.random.default_rng(0), 60 * RATE), RATE, RATE_HZ), len(samples))
# Each has a file's ending, its samples at RATE_HZ, and the rate to write.
variants = {
    "FLAC": ("flac", samples, RATE_HZ),
    "MP3, 44.1 kHz": ("mp3", samples, 44_100),
    **{f"WAV, {rate_hz / 1000:g} kHz": ("wav", samples, rate_hz) for rate_hz in (16_000, 24_000, 44_100, 192_000)},
    "stereo": ("wav", layers[:2].T, RATE_HZ),
    f"a chorus: {CHORUS} recordings at once": ("wav", layers.mean(axis=0), RATE_HZ),
    "synthetic rain": ("wav", 0.05 * rain / rain.std(), RATE_HZ),
    "digital silence": ("wav", np.zeros_like(samples), RATE_HZ),
}
with big_folder():
    cases = {"WAV, 48 kHz, mono": events("default.h5", PLAIN)}
    for number, (name, (ending, own, rate_hz)) in enumerate(variants.items()):
        with soundfile.SoundFile(path := BIG / f"{number}.{ending}", "w", rate_hz, own.ndim) as file:
            for block in np.array_split(soxr.resample(own, RATE_HZ, rate_hz).clip(-1, 1), 100):
                file.write(block)
        cases[name] = events("default.h5", path)
    growth("inputs", "`decode --events`", cases)

write_page("inputs.md", "## Formats and content", "Ten minutes of the corpus and 30 species; one run of each.", table())
results.write("inputs.csv")
