"""No recipe deletes or rewrites a file that it did not write."""

import shutil

import pytest

from tests.conftest import birdhmm
from tests.helpers import rows
from tests.recipes.helpers import recipe


def test_a_season_reads_a_manifest_and_a_model_that_lie_in_its_folder(corpus, staged, tmp_path):
    manifest = f"path,site\n{corpus}/synthetic-01/bird-03.wav,pond\n"
    (tmp_path / "recordings.csv").write_text(manifest)
    shutil.copy(staged / "model.h5", tmp_path)
    options = ("--model", "model.h5", "--exp", ".", "--nj", 2)
    for _ in range(2):
        recipe("season/run.sh", *options, "recordings.csv", cwd=tmp_path)
    assert (tmp_path / "recordings.csv").read_text() == manifest
    assert [row["species"] for row in rows((tmp_path / "results.csv").read_text())] == ["synthetic-01"]
    assert "would be replaced" in recipe("season/run.sh", *options, "results.csv", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("script", "stage", "name"),
    [
        ("demo/run.sh", 0, "recordings.csv"),
        ("demo/run.sh", 0, "conf/decode.yaml"),
        ("demo/run.sh", 4, "hmms/1.h5"),
        ("species30/run.sh", 0, "recordings.csv"),
        ("species30/run.sh", 3, "data/folds.txt"),
        ("species30/run_field.sh", 10, "results.csv"),
        ("mixtures/run.sh", 0, "clips.csv"),
        ("mixtures/run.sh", 0, "models/gmm.h5"),
        ("benchmark/run.sh", 1, "paper.h5"),
        ("benchmark/run.sh", 3, "audio/big/dawn.wav"),
    ],
)
def test_a_users_file_under_a_recipes_name_stops_it(corpus, sounds, staged, tmp_path, script, stage, name):
    mine = (staged / "model.h5").read_bytes() if name.endswith(".h5") else b"mine"
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(mine)
    (tmp_path / "song").symlink_to(corpus)
    options = {
        "demo": [],
        "species30": ["--corpus", corpus],
        "mixtures": ["--corpus", sounds],
        "benchmark": ["--corpus", corpus, "--scale"],
    }[script.split("/")[0]]
    done = recipe(script, *options, "--exp", ".", "--nj", 1, "--stage", stage, cwd=tmp_path, status=2)
    assert f"{tmp_path / name}: this recipe did not write it" in done.stderr
    assert (tmp_path / name).read_bytes() == mine


def test_a_recipes_file_that_a_person_has_edited_is_theirs(corpus, tmp_path):
    command = ("species30/run.sh", "--corpus", corpus, "--exp", ".", "--stop-stage", 0)
    recipe(*command, cwd=tmp_path)
    edited = (tmp_path / "recordings.csv").read_text().replace("synthetic-01,", "wren,")
    (tmp_path / "recordings.csv").write_text(edited)
    recipe(*command, cwd=tmp_path, status=2)
    assert (tmp_path / "recordings.csv").read_text() == edited


def test_a_season_runs_again_in_a_folder_of_the_first_release(corpus, staged, tmp_path):
    """That release kept no checksums, and listed the recordings in recordings.csv."""
    (tmp_path / ".tasks").mkdir()
    (tmp_path / ".tasks/decode.1.task").write_text("words=(birdhmm decode /m.h5 recordings.csv --shard 1/1 -j1 )\n")
    for name in ("results/1.csv", "results.csv"):
        birdhmm("decode", staged / "model.h5", corpus / "synthetic-02/bird-03.wav", "-o", tmp_path / name)
    options = ("--model", staged / "model.h5", "--exp", ".", "--nj", 1)
    recipe("season/run.sh", *options, corpus / "synthetic-01/bird-03.wav", cwd=tmp_path)
    assert [row["species"] for row in rows((tmp_path / "results.csv").read_text())] == ["synthetic-01"]
