import numpy as np
import pytest

from birdhmm.hmm.baum_welch import expectations
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.hmm.model import Hmm, Sequences
from birdhmm.io.archives.models import read_model
from tests.conftest import birdhmm
from tests.helpers import random_hmm, rows, sample

pytest.importorskip("pomegranate", reason="the pomegranate extra is absent; make pomegranate installs it")

import torch

from birdhmm.hmm import pomegranate_engine as engine


@pytest.mark.parametrize("components", [1, 3])
def test_conversion_keeps_parameters_and_likelihoods(components):
    rng = np.random.default_rng(0)
    hmm = random_hmm(rng, 5, components)
    data = sample(rng, hmm, 4)
    theirs = engine.to_pomegranate(hmm)
    totals = [theirs.log_probability(torch.tensor(data[n], dtype=torch.float64)[None]).item() for n in range(4)]
    np.testing.assert_allclose(totals, expectations(hmm, data).log_likelihoods, rtol=1e-5)
    back = engine.from_pomegranate(theirs)
    np.testing.assert_allclose(back.stay, hmm.stay)
    for name in ("weights", "means", "variances"):
        np.testing.assert_allclose(getattr(back.emissions, name), getattr(hmm.emissions, name))


def test_both_engines_gather_the_same_statistics():
    rng = np.random.default_rng(1)
    hmm, data = random_hmm(rng, 6, 3), sample(rng, random_hmm(rng, 6, 2), 30)
    ours, theirs = expectations(hmm, data), engine.expectations(hmm, data)
    for name in ("log_likelihoods", "counts", "first", "second"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-4, atol=1e-3)


def test_a_sequence_on_which_pomegranate_underflows_still_counts():
    emissions = Mixtures(np.ones((3, 1)), np.array([0.0, 50, 500]).reshape(3, 1, 1), np.ones((3, 1, 1)))
    hmm, data = Hmm(np.full(3, 0.5), emissions), Sequences.stack([np.zeros((8, 1), np.float32)])
    ours, theirs = expectations(hmm, data), engine.expectations(hmm, data)
    np.testing.assert_allclose(theirs.log_likelihoods, ours.log_likelihoods, rtol=1e-6)
    np.testing.assert_allclose(theirs.counts, ours.counts, atol=1e-5)


def test_both_engines_train_to_the_same_models_and_decisions(staged, tmp_path):
    tracks, models, results = staged / "tracks.h5", [], []
    for name in ("numba", "pomegranate"):
        birdhmm(
            *("train-hmm", tracks, "--where", "fold=1,2", "--clusters", staged / "clusters.h5", "-j1"),
            *("--set", "syllables.count=2", "--set", "hmm.components=4", "--set", "hmm.iterations=3"),
            *("--engine", name, "-o", tmp_path / f"{name}.h5"),
        )
        models.append([unit.hmm for species in read_model([tmp_path / f"{name}.h5"]).species for unit in species.units])
        results.append(rows(birdhmm("decode", tmp_path / f"{name}.h5", tracks, "-j1").out))
    for ours, theirs in zip(*models, strict=True):
        np.testing.assert_allclose(ours.emissions.means, theirs.emissions.means, atol=0.5)
        np.testing.assert_allclose(ours.emissions.variances, theirs.emissions.variances, rtol=0.01)
    for ours, theirs in zip(*results, strict=True):
        assert ours["best_guess"] == theirs["best_guess"]
        assert float(ours["confidence"]) == pytest.approx(float(theirs["confidence"]), abs=0.01)
