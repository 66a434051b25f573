"""Whole processes, start-up included, beside the least that their work could take."""

import subprocess
import sys
from pathlib import Path

import soundfile
from tables import Results, markdown, write_page
from timing import BIRDHMM, CPUS, Timer, process, ratio, rounds

from birdhmm.core.config import load_settings

HERE, HOUR, FILES = Path(__file__).parent, "audio/hour.wav", "audio/last-fold.csv"
START_UP_ROUNDS = 9  # more than for the rest, since these runs are short
GMM_S = 300  # of audio for method B, which is slow
results = Results()
rows: list[tuple[str, ...]] = []


def decode(source: str, jobs: int = 1) -> Timer:
    """Times decode --events with the default model."""
    return process(BIRDHMM, "decode", "default.h5", source, "--events", f"-j{jobs}", "-o", "events.csv", cores=jobs)


def fft(preset: str, *paths: str | Path) -> list[str]:
    """The command that takes only the FFT of these files, with a preset's frame sizes."""
    detect = load_settings(preset).detect
    sizes = detect.frame_samples, detect.hop_samples, detect.dft_size
    return [sys.executable, str(HERE / "run_fft.py"), *map(str, (*sizes, *paths))]


def inside(command: list[str]) -> Timer:
    """Runs a command, and takes the seconds that it prints for its time."""
    return lambda: float(subprocess.run(command, capture_output=True, check=True).stdout)


def add(name: str, work: str, measure: str, above: list[float], below: list[float]) -> None:
    """Add a row with the ratio of `above` to `below` over the rounds."""
    rows.append((work, measure, ratio(results, name, measure.replace(" ", "_"), above, below)))


def real_time(name: str, work: str, seconds: list[float], audio_s: float) -> None:
    """Add a row with the speed as a multiple of real time."""
    add(name, work, "times real time", [audio_s] * len(seconds), seconds)


for preset in ("default", "paper"):  # compiles the kernels, if this is their first use
    process(BIRDHMM, "decode", f"{preset}.h5", "audio/clip.wav")()
for name, title, source in (("one-file", "that hour in one file", HOUR), ("files", "the last fold's files", FILES)):
    if len(CPUS) > 1:
        one, two = rounds(decode(source), decode(source, 2))
        add(name, f"`--jobs 2` on {title}", "times as fast as one job", one, two)

for preset in ("default", "paper"):
    detect = process(BIRDHMM, "detect", HOUR, "--config", preset, "-j1", "-o", "peaks.h5")
    ours, whole, calls = rounds(detect, process(*fft(preset, HOUR)), inside(fft(preset, HOUR)))
    add(f"detect-{preset}", f"`detect --config {preset}`", "times a process that reads and takes the FFT", ours, whole)
    add(f"detect-{preset}", "the same", "times the FFT calls alone", ours, calls)
paths = sorted(Path("audio/last-fold").glob("*.wav"))
ours, calls = rounds(process(BIRDHMM, "decode", "paper.h5", FILES, "-j1"), inside(fft("paper", *paths)))
real_time(
    "decode-paper",
    "`decode` of the last fold with the paper's model",
    ours,
    sum(soundfile.info(p).duration for p in paths),
)
add("decode-paper", "the same", "times the FFT calls alone", ours, calls)

starts = process(sys.executable, "-c", "import numpy"), process(BIRDHMM, "--help"), decode("audio/clip.wav")
bare, helping, clip = rounds(*starts, count=START_UP_ROUNDS)
add("help", "`birdhmm --help`", "times importing numpy", helping, bare)
add("clip", "`decode` of a 10 s clip", "times importing numpy", clip, bare)

process(BIRDHMM, "enumerate", "gmm.h5", "audio/clip.wav")()
Path("minutes.csv").write_text(f"path,end_s\n{HOUR},{GMM_S}\n")
[gmm] = rounds(process(BIRDHMM, "enumerate", "gmm.h5", "minutes.csv"))
real_time("enumerate-gmm", "`enumerate` by method B, on five minutes", gmm, GMM_S)

table = markdown(("work", "measure", "figure"), rows)
write_page("processes.md", "## Other processes", table)
results.write("processes.csv")
