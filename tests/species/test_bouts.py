from itertools import combinations

import numpy as np
import pytest

from birdhmm.species.decoding import bouts
from birdhmm.species.decoding.bouts import choose_species, joined_bouts
from birdhmm.species.decoding.events import NO_SPECIES, Event


@pytest.mark.parametrize("seed", range(5))
def test_the_chosen_set_is_the_best_of_all_subsets(seed):
    rng = np.random.default_rng(seed)
    label = np.concatenate([rng.choice(rng.choice(6, 3), 30), [5]])
    scores, weights = rng.uniform(0, 0.6, (31, 7)), rng.uniform(0.3, 1, 31)
    scores[np.arange(31), label] += 1.2

    def merit(chosen):
        best = np.maximum(scores[:, [*chosen, -1]].max(axis=1), bouts._LEAST_SCORE)
        return weights @ best - bouts._PENALTY * len(chosen)

    best = max((chosen for size in range(7) for chosen in combinations(range(6), size)), key=merit)
    assert set(choose_species(scores, weights).tolist()) - {NO_SPECIES} == set(best)


def test_bouts_join_across_short_pauses_and_keep_species_apart():
    def event(start_s, species, confidence, hz):
        return Event(start_s, start_s + 1, hz, hz + 100, species, confidence > 0.5, confidence, 1)

    found = joined_bouts(
        [event(0, 1, 0.6, 900), event(1.5, 2, 0.9, 1), event(2, 1, 0.8, 500), event(5, 1, 0.7, 1), event(3, 1, 0.2, 1)],
        1.5,
    )
    assert found[0] == Event(0, 3, 500, 1000, 1, True, 0.8, 2)
    assert [(bout.start_s, bout.best_guess, bout.named) for bout in found[1:]] == [
        (1.5, 2, True),
        (3, 1, False),
        (5, 1, True),
    ]
