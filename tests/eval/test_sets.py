import numpy as np
import pytest
import sed_eval

from birdhmm.eval.sets import SetTrials, set_scores
from birdhmm.io.tables.stretches import SourceTable
from birdhmm.sources.activity import Stretch
from birdhmm.stages.source_scoring import score_sources


def test_scores_worked_out_by_hand():
    truth = np.array([[1, 0, 0], [1, 1, 0], [1, 1, 0], [0, 1, 1]], bool)
    guess = np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0], [0, 1, 0]], bool)
    scores = set_scores(SetTrials(list("abc"), truth, guess, list("wxyz")))
    values = [scores[name]["value"] for name in ("exact_set", "count", "composition_errors", "f1", "error_rate")]
    assert values == pytest.approx([50, 75, 100 / 3, 1000 / 13, 200 / 7])
    assert [scores["class_f1"][name]["value"] for name in "abc"] == pytest.approx([100, 80, 0])
    assert scores["count_confusions"] == [[0, 0, 0], [0, 1, 0], [0, 1, 2]]


@pytest.mark.parametrize("segment_s", [0.25, 1.0])
def test_segment_scores_equal_sed_evals(segment_s):
    rng, names = np.random.default_rng(0), ["bird", "dog", "rain"]

    def scene():
        edges = [0, *np.sort(rng.uniform(0, 20, 8)), 20]
        chosen = (tuple(name for name in names if rng.random() < 0.4) for _ in edges)
        return [Stretch(*row) for row in zip(edges, edges[1:], chosen, strict=False)]

    truth, guess = ({path: scene() for path in "abc"} for _ in range(2))
    oracle = sed_eval.sound_event.SegmentBasedMetrics(names, segment_s)
    for path in truth:
        oracle.evaluate(
            *(
                [
                    {"filename": path, "event_label": name, "onset": part.start_s, "offset": part.end_s}
                    for part in side[path]
                    for name in part.sources
                ]
                for side in (truth, guess)
            ),
            evaluated_length_seconds=20,
        )
    tables = (SourceTable(side, timed=True) for side in (truth, guess))
    ours = score_sources(*tables, segment_s=segment_s, count_missing=False)["segments"]
    assert ours["error_rate"]["value"] == pytest.approx(100 * oracle.overall_error_rate()["error_rate"])
    assert ours["f1"]["value"] == pytest.approx(100 * oracle.overall_f_measure()["f_measure"])
