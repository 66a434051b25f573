"""How time and memory grow with the length of a file, and with the number of files."""

from itertools import cycle

import soundfile
from growth import BIG, HOUR, big_folder, events, growth, results, table
from joined_audio import RATE_HZ, join
from tables import write_page
from timing import BIRDHMM, CPUS, process, ratio

LONG_S = 36_000  # ten hours

with big_folder():
    join(str(BIG / "long.wav"), cycle(soundfile.blocks(HOUR, 60 * RATE_HZ, dtype="int16")), LONG_S)
    lengths = {"1 hour": HOUR, "10 hours": BIG / "long.wav"}
    one_job_s = growth(
        "length", "`decode --events -j1`, one file", {k: events("default.h5", v) for k, v in lengths.items()}
    )[1]
    two_jobs = process(BIRDHMM, *events("default.h5", BIG / "long.wav"), "-j2", cores=2)()
    growth("detect", "`detect`, one file", {k: ("detect", v, "-o", BIG / "peaks.h5") for k, v in lengths.items()})
    (BIG / "long.wav").unlink()

    for number, piece in zip(range(10_000), cycle(soundfile.blocks(HOUR, 3 * RATE_HZ, dtype="int16")), strict=False):
        (folder := BIG / "short" / str(number % 10)).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"{number}.wav", piece, RATE_HZ)
    counts = {"1,000": BIG / "short/0", "10,000": BIG / "short"}
    growth("files", "`decode --events -j1`, files of 3 s", {k: events("default.h5", v) for k, v in counts.items()})

gain = ratio(results, "ten-hours", "jobs_ratio", [one_job_s], [two_jobs]).partition(" ")[0]
core_hours = 100 * 365 * 24 * one_job_s / LONG_S
write_page(
    "lengths.md",
    "## Long files, and many",
    "One run of each. Memory is the peak of the process and its workers together.",
    table(),
    f"On the 10 hours, `--jobs 2` is {gain} times as fast as one job." if len(CPUS) > 1 else "",
    f"At that one job's speed, a year from 100 recorders that never stop (876,000 hours, 303 TB of WAV) takes "
    f"{core_hours:,.0f} core-hours: {core_hours / 64:.0f} hours on 64 cores, if storage delivers "
    f"{64 * 2 * RATE_HZ * LONG_S / one_job_s / 1e9:.1f} GB a second. Compressed audio adds the time to decode it.",
)
results.write("lengths.csv")
