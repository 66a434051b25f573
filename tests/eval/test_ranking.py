import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from birdhmm.eval.ranking import ranking_scores
from tests.conftest import birdhmm


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=20))
def test_average_precision_is_that_of_scikit_learn_even_with_ties(pairs):
    truth, scores = np.array([(True, 2), (False, 3), *pairs]).T
    found = ranking_scores(["a"], truth[:, None] > 0, scores[:, None] / 5, [str(k) for k in range(len(truth))])
    assert found["average_precision"]["value"] == pytest.approx(100 * average_precision_score(truth, scores))
    assert found["precision_recall"]["a"][-1]["recall"] == 100


def test_stretches_are_ranked_by_their_own_column_of_all_scores(tmp_path):
    labels, scores = ["Wren", "background", "Wren", "Robin", "-Robin"], [0.9, 0.8, 0.7, 0.1, 0.95]
    truth = "".join(f"a.wav,{k},{k + 1},{label}\n" for k, label in enumerate(labels))
    results = "".join(f"{tmp_path}/a.wav,{k},{k + 1},unknown,0.2,Robin,{score},0.2\n" for k, score in enumerate(scores))
    (tmp_path / "truth.csv").write_text(f"path,start_s,end_s,species\n{truth}")
    (tmp_path / "r.csv").write_text(
        f"path,start_s,end_s,species,confidence,best_guess,score Wren,score Robin\n{results}"
    )
    ranking = json.loads(birdhmm("score", tmp_path / "truth.csv", tmp_path / "r.csv", "--json").out)["ranking"]
    found = {name: figure["value"] for name, figure in ranking["class_average_precision"].items()}
    assert found == pytest.approx({"Wren": 100 * (1 + 2 / 3) / 2, "Robin": 100 / 5})
    assert "average precision" in birdhmm("score", tmp_path / "truth.csv", tmp_path / "r.csv").out


def test_events_under_the_threshold_count_in_the_ranking(tmp_path):
    (tmp_path / "truth.csv").write_text("path,start_s,end_s,species\na.wav,0,1,Wren\na.wav,4,5,Wren\n")
    events = [(0, "Wren", 0.9), (2, "unknown", 0.3), (4, "unknown", 0.2), (7, "unknown", 0.1)]
    text = "".join(f"{tmp_path}/a.wav,{s},{s + 1},{name},{confidence},1,2,Wren\n" for s, name, confidence in events)
    (tmp_path / "e.csv").write_text(f"path,start_s,end_s,species,confidence,low_hz,high_hz,best_guess\n{text}")
    ranking = json.loads(birdhmm("score", tmp_path / "truth.csv", tmp_path / "e.csv", "--json").out)["ranking"]
    curve = [tuple(point.values()) for point in ranking["precision_recall"]["Wren"]]
    assert curve == [(0.9, 100, 50), (0.2, pytest.approx(200 / 3), 100)]
    birdhmm("plot", tmp_path / "truth.csv", tmp_path / "e.csv", "--kind", "precision-recall", "-o", tmp_path / "a.svg")
    assert "Mean average precision 83.3%" in (tmp_path / "a.svg").read_text()


def test_a_bird_with_no_event_earns_nothing(tmp_path):
    (tmp_path / "truth.csv").write_text("path,start_s,end_s,species\na.wav,0,1,Wren\na.wav,5,6,Wren\n")
    header = "path,start_s,end_s,species,confidence,low_hz,high_hz,best_guess"
    (tmp_path / "e.csv").write_text(f"{header}\n{tmp_path}/a.wav,0,1,Wren,0.9,1,2,Wren\n")
    ranking = json.loads(birdhmm("score", tmp_path / "truth.csv", tmp_path / "e.csv", "--json").out)["ranking"]
    assert ranking["average_precision"]["value"] == 50
