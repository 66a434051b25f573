from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from birdhmm.core.arrays import offsets_of
from birdhmm.core.config import load_settings
from birdhmm.core.recording import Recording
from birdhmm.eval.folds import in_one_fold, with_folds
from birdhmm.eval.splits import first_share, time_parts, utterances
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.selections import cut
from birdhmm.frontend.tracks import Tracks
from tests.conftest import birdhmm
from tests.helpers import rows

DETECT = load_settings("paper").detect
TRACKS = st.lists(st.tuples(st.integers(1, 2800), st.integers(14, 190)), max_size=40)


def tracked(spans, path="/a.wav"):
    first, lengths = np.array(sorted(spans), np.int64).reshape(-1, 2).T
    frames = np.zeros((lengths.sum(), 3), np.float32)
    return AnalysedRecording(
        Recording(path, "a", duration_s=3.0), Tracks(first, offsets_of(lengths), frames, frames[:, 0])
    )


@given(TRACKS, st.sampled_from([1, 2, 3]))
def test_every_track_is_on_exactly_one_side_of_a_split(spans, third):
    whole = tracked(spans)
    stretches = [*time_parts(whole.recording, {third}, 3), *time_parts(whole.recording, {1, 2, 3} - {third}, 3)]
    lengths = [length for stretch in stretches for length in cut(whole, stretch, DETECT).tracks.lengths]
    assert Counter(lengths) == Counter(whole.tracks.lengths)


def test_utterances_add_up_to_the_nearest_track_and_run_on_into_the_next_recording():
    items = {path: tracked([(400 * n, 300) for n in range(count)], path) for path, count in (("/a", 4), ("/b", 4))}
    pieces = utterances(list(items.values()), 1.0, DETECT, prefix="u")
    found = [(piece.id, piece.path, len(cut(items[piece.path], piece, DETECT).tracks)) for piece in pieces]
    assert found == [("u1", "/a", 3), ("u2", "/a", 1), ("u2", "/b", 2)]


@given(TRACKS, TRACKS)
def test_utterances_never_share_a_track(first, second):
    items = {"/a": tracked(first, "/a"), "/b": tracked(second, "/b")}
    pieces = utterances(list(items.values()), 0.5, DETECT, prefix="u")
    frames = sum(len(cut(items[piece.path], piece, DETECT).tracks.features) for piece in pieces)
    assert 0 <= sum(length for _, length in first + second) - frames < 500


def test_a_share_is_of_the_detected_signal_and_not_of_the_time():
    whole = tracked([(2000 + 100 * n, 50) for n in range(8)])
    [stretch] = first_share(whole, 0.25, DETECT)
    assert len(cut(whole, stretch, DETECT).tracks) == 2


def test_folds_keep_a_file_together_and_leave_existing_ones_alone():
    recordings = [Recording(path, "a", start_s=start) for path in "wxyz" for start in (0, 9)]
    assert "".join(item.columns["fold"] for item in with_folds(recordings, 3)) == "11223311"
    given_folds = [Recording("w", "a", columns={"fold": "north"})]
    assert with_folds(given_folds, 3) == given_folds


def test_folds_keep_a_recordists_recordings_of_a_species_together():
    people = ["Ann", "Bo", "ann", "Cy", "Ann", "Bo", "", ""]
    recordings = [Recording(str(n), "wren", columns={"recordist": name}) for n, name in enumerate(people)]
    recordings += [Recording(name, "owl", columns={"recordist": name}) for name in ("Cy", "Di", "Ann")]
    assert "".join(item.columns["fold"] for item in with_folds(recordings, 3)) == "12131232" + "231"


def test_a_file_of_two_species_ties_both_their_recordists_groups():
    pairs = [("a", "wren"), ("b", "wren"), ("b", "owl"), ("c", "owl")]
    dealt = with_folds([Recording(*pair, columns={"recordist": "Ann"}) for pair in pairs], 2)
    assert in_one_fold(dealt) == ["owl", "wren"]
    assert {item.columns["fold"] for item in dealt} == {"1"}


def test_an_utterance_gets_one_decision_and_counts_once(staged, tmp_path):
    tracks, test, results = staged / "tracks.h5", tmp_path / "test.csv", tmp_path / "r.csv"
    birdhmm("subset", tracks, "--parts", "2/3", "--utterance", 1, "-o", test)
    birdhmm("decode", staged / "model.h5", tracks, "--segments", test, "-j1", "-o", results)
    pieces, decided = rows(test.read_text()), rows(results.read_text())
    assert len(pieces) > len(decided) == len({row["utterance"] for row in pieces})
    assert all(abs(float(row["detected_s"]) - 1) < 0.15 for row in decided)
    assert f"{len(decided)} of {len(decided)})" in birdhmm("score", test, results).out
    from_audio = rows(birdhmm("decode", staged / "model.h5", test, "-j1").out)
    assert [(row["id"], row["species"]) for row in from_audio] == [(row["id"], row["species"]) for row in decided]
