"""A synthetic bird whose labels are ones that other readers fold, drop or take for numbers."""

import numpy as np

from birdhmm.dsp.tones import chirp

RATE = 32_000
NOISE = 0.002
TYPES = {  # start and end in Hz, and seconds
    "a": (2000, 4000, 0.06),
    "A": (6000, 3500, 0.09),
    "0": (5000, 5000, 0.04),
    "-": (7500, 8500, 0.05),
    "NA": (1500, 1200, 0.12),
}
MOTIF = ("a", "A", "0", "0", "-", "NA")


def sing(seed, order=MOTIF * 3):
    """Samples, and marks as (start_s, end_s, label)."""
    rng = np.random.default_rng(seed)
    parts, marks = [np.zeros(RATE // 2)], []
    for label in order:
        pitch, tempo = np.exp(rng.normal(0, (0.01, 0.05)))
        start_hz, end_hz, duration_s = TYPES[label]
        voice = chirp(pitch * start_hz, pitch * end_hz, duration_s=tempo * duration_s, sample_rate_hz=RATE)
        first = sum(map(len, parts))
        marks.append((round(first / RATE, 4), round((first + len(voice)) / RATE, 4), label))
        parts += [rng.uniform(0.1, 0.3) * voice, np.zeros(round(rng.uniform(0.015, 0.06) * RATE))]
    samples = np.concatenate([*parts, np.zeros(RATE // 2)])
    return samples + rng.normal(0, NOISE, len(samples)), marks


def write_marks(path, marks):
    path.write_text("onset_s,offset_s,label\n" + "".join(f"{a},{b},{label}\n" for a, b, label in marks))


def marks_in(table):
    """The marks in rows of annotate's results."""
    return [(float(row["start_s"]), float(row["end_s"]), row["label"]) for row in table]


def assert_same(found, marks, tolerance_s=0.012):
    assert [label for *_, label in found] == [label for *_, label in marks]
    np.testing.assert_allclose([own[:2] for own in found], [own[:2] for own in marks], rtol=0, atol=tolerance_s)
