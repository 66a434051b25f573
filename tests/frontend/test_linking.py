"""Each of the five rules at its boundary, on peaks placed by the test."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from birdhmm.frontend import linking
from birdhmm.frontend.linking import find_tracks
from birdhmm.frontend.peaks import PEAK

BIN_HZ = 93.75


def peaks_of(*runs):
    """Each run is (first frame, frames, Hz, dB)."""
    found = [(first + n, hz, db) for first, frames, hz, db in runs for n in range(frames)]
    return np.sort(np.array(found, PEAK), order=["frame", "frequency_hz"])


def spans(front_end, *runs):
    tracks = find_tracks([peaks_of(*runs)], front_end.settings)
    return list(zip(tracks.first_frame.tolist(), tracks.lengths.tolist(), strict=True))


def test_a_run_under_4_frames_is_dropped_before_it_can_be_joined(paper):
    assert spans(paper, (0, 20, 4000, 0), (21, 3, 4000, 0)) == [(0, 20)]
    assert spans(paper, (0, 20, 4000, 0), (21, 4, 4000, 0)) == [(0, 25)]


def test_runs_join_over_2_frames_and_2_bins_and_no_more(paper):
    assert spans(paper, (0, 20, 4000, 0), (22, 20, 4000 + 2 * BIN_HZ, 0)) == [(0, 42)]
    assert spans(paper, (0, 20, 4000, 0), (23, 20, 4000, 0)) == [(0, 20), (23, 20)]
    assert spans(paper, (0, 20, 4000, 0), (22, 20, 4000 + 2.1 * BIN_HZ, 0)) == [(0, 20), (22, 20)]


def test_a_gap_is_interpolated(paper):
    tracks = find_tracks([peaks_of((0, 10, 4000, -30), (12, 10, 4150, -24))], paper.settings)
    assert tracks.frequency_hz[9:13].tolist() == [4000, 4050, 4100, 4150]
    assert tracks.level_db[9:13].tolist() == [-30, -28, -26, -24]


def test_tracks_under_14_frames_are_dropped_after_joining(paper):
    assert spans(paper, (0, 13, 4000, 0), (50, 14, 4000, 0), (100, 6, 4000, 0), (108, 6, 4000, 0)) == [
        (50, 14),
        (100, 14),
    ]


def test_tracks_over_15_db_below_the_loudest_are_dropped(paper):
    assert spans(paper, (0, 20, 4000, -35.1), (50, 20, 4000, -34.9), (100, 20, 4000, -20)) == [(50, 20), (100, 20)]


def test_a_short_loud_run_does_not_set_the_level_but_a_low_track_does(paper):
    assert spans(paper, (0, 20, 4000, -40), (50, 13, 4000, 0)) == [(0, 20)]
    assert spans(paper, (0, 20, 4000, -40), (50, 20, 1000, 0)) == []


def test_the_median_and_not_the_mean_must_reach_2_khz(paper):
    assert spans(paper, (0, 11, 1995, 0), (11, 9, 2100, 0), (50, 11, 2005, 0), (61, 9, 1900, 0)) == [(50, 20)]


def test_a_track_continues_with_the_nearer_of_two_peaks(paper):
    tracks = find_tracks([peaks_of((0, 20, 4000, 0), (20, 20, 3850, 0), (20, 20, 4050, 0))], paper.settings)
    assert [tracks.sequences[n][-1, 0] for n in range(2)] == [4050, 3850]
    assert tracks.lengths.tolist() == [40, 20]


RUNS = st.tuples(
    st.integers(0, 400), st.integers(1, 40), st.integers(18, 26).map(lambda n: 100 * n), st.integers(-30, 0)
)


@given(runs=st.lists(RUNS, max_size=25), pieces=st.integers(1, 30))
def test_batching_never_changes_the_tracks(paper, runs, pieces):
    peaks = peaks_of(*runs)
    whole = find_tracks([peaks], paper.settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(linking, "_BATCH_PEAKS", 1)
        batched = find_tracks(np.array_split(peaks, pieces), paper.settings)
    np.testing.assert_array_equal(whole.first_frame, batched.first_frame)
    np.testing.assert_array_equal(whole.features, batched.features)
