"""The main commands as whole processes on one core, beside BirdNET in the same rounds: beside_birdnet.py [BIRDNET]."""

import sys
from pathlib import Path

from tables import Results, markdown, write_page
from timing import BIRDHMM, Timer, process, ratio, rounds

HERE, HOUR, SOUNDSCAPES = Path(__file__).parent, "audio/hour.wav", "audio/soundscapes.wav"
HOUR_S = 3600
birdnet, results = "".join(sys.argv[1:]), Results()


def ours(*words: str) -> Timer:
    """Times a command with one job."""
    return process(BIRDHMM, *words, "-j1", "--force")


def theirs(path: str) -> Timer:
    """Times BirdNET, whose speed does not depend on what the audio holds."""
    return process(sys.executable, HERE / "run_birdnet.py", birdnet, path, "birdnet.txt")


def events(model: str, path: str) -> Timer:
    """Times decode --events."""
    return ours("decode", model, path, "--events", "-o", "out.csv")


field = SOUNDSCAPES if Path(SOUNDSCAPES).exists() else HOUR
kind = "soundscapes" if field == SOUNDSCAPES else "the corpus"
five = ours("train", "audio/five.csv", "-o", "one.h5")
hours = {
    "`decode --events`, 30 species, on the corpus": events("default.h5", HOUR),
    f"`decode --events`, 30 species, on {kind}": events("default.h5", field),
    f"`decode --events`, one species, on {kind}": events("one.h5", field),
    f"`discover`, on {kind}": ours("discover", field, "-o", "out.csv"),
    "`enumerate`, five classes, on the corpus": ours("enumerate", "network.h5", HOUR, "-o", "out.csv"),
    "`annotate`, on one bird's song": ours("annotate", "annotator.h5", "audio/singer.wav", "-o", "out.csv"),
    "the floor: reading the audio, and SciPy's FFT of the 8 ms frames": process(
        sys.executable, HERE / "run_fft.py", 384, 192, 512, HOUR
    ),
}
for warm in (five, *hours.values()):  # compiles the kernels, and brings the audio into memory
    warm()
rivals = [theirs(HOUR), theirs("audio/ten-minutes.wav")] if birdnet else []
training, *seconds = rounds(five, *hours.values(), *rivals)
hour, ten_minutes = seconds[len(hours) :] or ([], [])

rows = []
for work, own in zip([*hours, *["BirdNET 2.4"] * bool(birdnet)], seconds, strict=False):
    speed = ratio(results, work, "times_real_time", [HOUR_S] * len(own), own)
    rows.append((work, speed, ratio(results, work, "times_birdnet", hour, own) if birdnet and own is not hour else "-"))
taken = ratio(results, "five", "seconds", training, [1] * len(training))
sentence = f"`train` on five examples and a minute of background takes {taken} s."
if birdnet:
    times = ratio(results, "five", "times_birdnet", training, ten_minutes)
    sentence += f" That is {times} times as long as BirdNET takes for ten minutes of audio."
table = markdown(("an hour of audio, on one core", "times real time", "times as fast as BirdNET"), rows)
write_page("beside_birdnet.md", "## Beside BirdNET", table, sentence)
results.write("beside_birdnet.csv")
