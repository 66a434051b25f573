import io

import soundfile

from tests.conftest import birdhmm
from tests.helpers import RATE, rows, scene
from tests.recipes.helpers import RECIPES, recipe
from tests.xeno_canto_mock import xeno_canto


def test_the_whole_recipe_on_a_folder_for_each_species(tmp_path):
    birdhmm("simulate", "--species", 2, "--seconds", 8, "-o", tmp_path / "songs")
    (tmp_path / "songs/manifest.csv").unlink()
    (tmp_path / "quick.yaml").write_text("hmm:\n  iterations: 1\n  split_iterations: 1\n")
    options = ("--config", "quick.yaml", "--short", "--nj", 1)
    recipe("species30/run.sh", "--corpus", "songs", "--exp", "exp", *options, cwd=tmp_path)
    results = {tuple(row.values())[:4]: row for row in rows((tmp_path / "exp/results.csv").read_text())}
    for system in ("baseline", "syllable", "extended-baseline", "extended"):
        assert results[system, "unseen", "recording", "accuracy"]["n"] == "12"
        sizes = [int(results[system, "within", length, "accuracy"]["n"]) for length in ("1s", "2s", "3s")]
        assert sizes[0] > sizes[1] > sizes[2] > 0
        assert float(results[system, "within", "1s", "accuracy"]["value"]) > 90
    assert "| 100 | " in (tmp_path / "exp/tables.md").read_text()
    assert len(list((tmp_path / "exp/figures").glob("*.png"))) == 6


def test_an_absent_corpus_is_downloaded(tmp_path, monkeypatch):
    listed = rows((RECIPES / "species30/recordings.csv").read_text())
    wav = io.BytesIO()
    soundfile.write(wav, scene([]), RATE, format="WAV")
    with xeno_canto(monkeypatch, {int(row["recording_id"][2:]): wav.getvalue() for row in listed[:3]}):
        done = recipe("species30/run.sh", "--corpus", "new", "--exp", "exp", "--stop-stage", 0, cwd=tmp_path)
    assert done.stderr.count("no longer on xeno-canto") == len(listed) - 3
    assert [row["fold"] for row in rows((tmp_path / "exp/recordings.csv").read_text())] == [
        row["fold"] for row in listed[:3]
    ]
