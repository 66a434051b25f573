"""A small synthetic stand-in for the recipe's data, in the same form: synthetic.py -o DIR/tasks.csv"""

import sys
from pathlib import Path

import numpy as np
import soxr
from distant import RATE_HZ, far_off, in_background
from tables import write_rows

from birdhmm.core.arrays import FloatArray
from birdhmm.io.audio.wav import write_wav
from birdhmm.simulate.song import SAMPLE_RATE_HZ, Syllable, invent_repertoire, record_bird

WINDOW_S = 4
folder, rng = Path(sys.argv[-1]).parent, np.random.default_rng(0)
first, second, neighbour = (invent_repertoire(rng, 3) for _ in range(3))


def song(repertoire: list[Syllable], seconds: float, *, snr_db: float = 60) -> FloatArray:
    samples = record_bird(rng, repertoire, duration_s=seconds, variation=0.01, echo=0.1, snr_db=snr_db)[0]
    return soxr.resample(samples, SAMPLE_RATE_HZ, RATE_HZ)


def saved(name: str, samples: FloatArray) -> str:
    write_wav(folder / name, samples, RATE_HZ, "PCM_16")
    return name


site = song(neighbour, 20, snr_db=-8)
saved("cornell/SSW1.wav", site)
close = [
    {"path": Path(saved(f"close/{name}-{fold}.wav", song(own, 7, snr_db=25))).name, "species": name, "fold": str(fold)}
    for name, own in (("first", first), ("second", second))
    for fold in (1, 2)
]
write_rows(folder / "close/manifest.csv", close)

singers = [first, second] * 10
windows = [in_background(rng, far_off(rng, song(own, 2.5)), [site], WINDOW_S, 3) for own in singers]
path = saved("dawn.wav", np.concatenate(windows))
rows = [{"path": path, "start_s": str(k * WINDOW_S), "end_s": str((k + 1) * WINDOW_S)} for k in range(len(windows))]
birds = [{**row, "individual": f"bird{k % 2}", "split": "train" if k < 6 else "test"} for k, row in enumerate(rows)]
write_rows(folder / "individuals.csv", birds)
roles = ["example", "background"] * 5 + ["test"] * 10
write_rows(
    folder / "tasks.new",
    [
        {"task": "synthetic", "draw": "2", "role": role, **row, "species": "" if k % 2 else "first"}
        for k, (role, row) in enumerate(zip(roles, rows, strict=True))
    ],
)
(folder / "tasks.new").replace(folder / "tasks.csv")
