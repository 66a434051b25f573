from tests.helpers import rows
from tests.recipes.helpers import recipe


def test_the_finches_recipe_on_synthetic_song(tmp_path):
    recipe("finches/run.sh", "--exp", "exp", "--songs", 2, "--nj", 1, cwd=tmp_path)
    results = {(row["system"], row["metric"]): row for row in rows((tmp_path / "exp/results.csv").read_text())}
    trained, tested = (rows((tmp_path / f"exp/data/1.{part}.csv").read_text()) for part in ("train", "test"))
    assert not {row["path"] for row in trained} & {row["path"] for row in tested}
    assert int(results["marked", "syllable_error"]["n"]) == len(tested)
    assert float(results["marked", "syllable_error"]["value"]) < 10
    assert float(results["unmarked", "v_measure"]["value"]) > 80
    assert (tmp_path / "exp/tables.md").read_text().startswith("# Transcription of synthetic song")
