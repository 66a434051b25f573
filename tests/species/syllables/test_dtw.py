import numpy as np
import pytest

from birdhmm.core.config import load_settings
from birdhmm.frontend.tracks import track_features
from birdhmm.hmm.model import Sequences
from birdhmm.species.syllables.dtw import PartialDtw, search_starts
from birdhmm.species.syllables.paths import frame_distances, partial_paths

SETTINGS = load_settings("paper")


def track(frequency_hz):
    return track_features(np.asarray(frequency_hz, float), np.array([0, len(frequency_hz)]), SETTINGS.track)


def naive_matches(probe, other, settings):
    """Every candidate as (cost, probe start, probe end, other start, other end), one cell at a time."""
    scale = np.array([settings.frequency_scale_hz, settings.delta_scale_hz])
    distance = np.abs((probe[:, None, :2] - other[None, :, :2]) / scale).sum(axis=-1)
    for start in search_starts(len(probe), settings):
        row = [(distance[start, j], j) for j in range(len(other))]
        for i in range(start + 1, len(probe)):
            steps = [
                min((row[j - k][0] + settings.warp_cost * (k != 1), row[j - k][1]) for k in range(3) if j >= k)
                for j in range(len(other))
            ]
            row = [(total + distance[i, j], origin) for j, (total, origin) in enumerate(steps)]
            length = i - start + 1
            for j, (total, origin) in enumerate(row if length >= settings.min_match_frames else []):
                left_out = 1 - (length + j - origin + 1) / (len(probe) + len(other))
                cost = (total + settings.short_cost) / length + settings.unmatched_cost * left_out
                yield cost, start, i + 1, origin, j + 1


@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_finds_what_a_naive_search_finds(seed):
    rng = np.random.default_rng(seed)
    lengths = [*rng.integers(14, 60, 25), 800]  # enough columns for several tiles, and one track wider than a tile
    probe, *others = (track(4000 + np.cumsum(rng.normal(0, 40, length))) for length in lengths)
    matches = PartialDtw(Sequences.stack(others), SETTINGS.cluster).match(probe, first=2)
    for n, other in enumerate(others[2:]):
        cost, *ends = min(naive_matches(probe, other, SETTINGS.cluster))
        assert matches.cost[n] == pytest.approx(cost, rel=1e-4)
        assert [*matches.on_probe[n], *matches.on_other[n]] == ends


def test_a_syllable_is_found_inside_a_longer_track_though_its_own_start_is_wrong():
    syllable = 5000 + 600 * np.sin(np.arange(60) / 8)
    probe = track([*np.linspace(9000, 8000, 18), *syllable])
    other = track([*np.full(40, 2500), *syllable, *np.full(30, 2500)])
    matches = PartialDtw(Sequences.stack([other]), SETTINGS.cluster).match(probe)
    (start, end), (other_start, _) = matches.on_probe[0], matches.on_other[0]
    assert start >= 17
    assert end - start >= 35
    assert other_start - start == pytest.approx(40 - 18, abs=1)


def test_a_slower_rendition_costs_less_than_another_shape():
    def arch(length, height):
        return track(5000 + height * np.sin(np.linspace(0, np.pi, length)))

    slower, inverted = (
        PartialDtw(Sequences.stack([arch(65, 800), arch(50, -800)]), SETTINGS.cluster).match(arch(50, 800)).cost
    )
    assert slower < SETTINGS.cluster.max_cost < inverted


def test_the_paths_that_are_drawn_have_the_kernels_costs():
    rng, settings = np.random.default_rng(5), SETTINGS.cluster
    probe, other = (track(4000 + np.cumsum(rng.normal(0, 40, length))) for length in (50, 80))
    paths = partial_paths(probe, other, settings)
    assert paths[0].cost == PartialDtw(Sequences.stack([other]), settings).match(probe).cost[0]
    for path in paths:
        total = frame_distances(probe, other, settings)[path.on_probe, path.on_other].sum()
        total += settings.warp_cost * np.sum(np.diff(path.on_other) != 1) + settings.short_cost
        left_out = 1 - (len(path.on_probe) + np.ptp(path.on_other) + 1) / 130
        assert total / len(path.on_probe) + settings.unmatched_cost * left_out == pytest.approx(path.cost, rel=1e-4)
