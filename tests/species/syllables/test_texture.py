import numpy as np
from sklearn.metrics import v_measure_score

from birdhmm.core.config import load_settings
from birdhmm.species.syllables.texture import group_textures
from tests.conftest import birdhmm
from tests.helpers import rows


def test_discovered_syllables_agree_with_those_that_were_simulated(tmp_path):
    birdhmm(
        "simulate", "--species", 1, "--recordings", 2, "--variation", 0.01, "--seconds", 15, "-o", tmp_path / "song"
    )
    birdhmm("detect", tmp_path / "song", "-j1", "-o", tmp_path / "p.h5")
    birdhmm("track", tmp_path / "p.h5", "-j1", "-o", tmp_path / "t.h5")
    birdhmm("cluster", tmp_path / "t.h5", "-j1", "-o", tmp_path / "c.h5")
    tracks, sung = rows(birdhmm("export", tmp_path / "c.h5").out), rows((tmp_path / "song/syllables.csv").read_text())
    found = []
    for note in sung:
        middle_s = (float(note["start_s"]) + float(note["end_s"])) / 2
        near = [
            t for t in tracks if t["path"].endswith(note["path"]) and float(t["start_s"]) < middle_s < float(t["end_s"])
        ]
        found.append(max(near, key=lambda track: float(track["level_db"]))["syllable"])
    assert v_measure_score([note["syllable"] for note in sung], found) > 0.8


def test_rows_outside_the_sample_join_their_group_or_stay_alone():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=5000)
    points = np.eye(8)[kind] + rng.normal(0, 0.05, (5000, 8))
    points[1], kind[1] = 9, 3
    groups = group_textures(points, load_settings(None, ["cluster.max_tracks=50"]).cluster)
    assert v_measure_score(kind, groups) == 1
