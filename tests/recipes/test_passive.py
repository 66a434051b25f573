from tests.helpers import rows
from tests.recipes.helpers import recipe


def test_the_synthetic_form(tmp_path):
    (tmp_path / "quick.yaml").write_text("classifier: {examples: 300, held_out: false}\ndistance: {copies: 4}")
    done = recipe("passive/run.sh", "--exp", "exp", "--config", "quick.yaml", "--nj", 1, cwd=tmp_path)
    assert "SYNTHETIC" in done.stdout
    results = {row["condition"]: float(row["value"]) for row in rows((tmp_path / "exp/results.csv").read_text())}
    assert results["five examples: AP"] > 0.9
    assert results["five examples: F1 of named events"] > 0.7
    assert results["individuals: % right"] == results["unseen close recordings: % right"] == 100
    assert results["simulated distance: % named"] > 0
    results = {row["condition"]: float(row["value"]) for row in rows((tmp_path / "exp/review.csv").read_text())}
    assert results["2 rounds"] > 0.9
    assert results["individuals"] > 0.1  # chance is 0, and each of these birds sings several types
