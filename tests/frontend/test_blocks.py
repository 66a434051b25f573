import numpy as np
import pytest

from birdhmm.dsp.blocks import extended, framed, overlapped

SAMPLES = np.arange(2 * 200, dtype=np.float32).reshape(2, 200)


def split(seed):
    """At random places, some of them twice, so that some blocks are empty."""
    rng = np.random.default_rng(seed)
    return np.split(SAMPLES, np.sort(rng.integers(0, 201, rng.integers(0, 60))), axis=1)


@pytest.mark.parametrize("seed", range(12))
def test_frames_are_plain_slices_however_the_stream_is_divided(seed):
    pieces, last = zip(*framed(split(seed), size=30, step=25, ahead=25), strict=True)
    assert last == (False,) * 6 + (True,)
    np.testing.assert_array_equal(pieces[:-1], [SAMPLES[:, k : k + 30] for k in range(0, 150, 25)])
    np.testing.assert_array_equal(pieces[-1], SAMPLES[:, 150:])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("step", "overlap"), [(12, 1), (2, 16)])
def test_overlapped_pieces_hold_every_whole_step_once(seed, step, overlap):
    *pieces, (rest, last) = overlapped(split(seed), step=step, overlap=overlap)
    first = 0
    for piece, early_last in pieces:
        np.testing.assert_array_equal(piece, SAMPLES[:, first : first + piece.shape[1]])
        assert (piece.shape[1] - overlap) % step == early_last == 0
        first += piece.shape[1] - overlap
    assert last
    assert rest.shape[1] < step + overlap
    np.testing.assert_array_equal(rest, SAMPLES[:, first:])


def test_only_the_seams_are_copied():
    pieces = [piece for piece, _ in overlapped(np.split(SAMPLES, 2, axis=1), step=2, overlap=4)]
    assert sum(piece.shape[1] for piece in pieces if not np.shares_memory(piece, SAMPLES)) == 8


def test_the_ends_are_repeated_and_no_audio_gives_nothing():
    found = np.hstack([*extended([SAMPLES[:, :0], SAMPLES, SAMPLES[:, :0]], before=3, after=2)])
    np.testing.assert_array_equal(found, np.pad(SAMPLES, ((0, 0), (3, 2)), mode="edge"))
    assert [*extended([SAMPLES[:, :0]], before=3), *framed([], size=2, step=2)] == []
