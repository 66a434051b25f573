"""Viterbi, Baum-Welch and DTW beside other libraries, on the paper's tracks and models."""

import os
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from dtaidistance import dtw
from hmmlearn.hmm import GMMHMM, GaussianHMM
from tables import Results, markdown, write_page
from timing import CPUS, Timer, call, ratio, rounds

from birdhmm.core.recording import Recording
from birdhmm.hmm.baum_welch import expectations
from birdhmm.hmm.model import Hmm
from birdhmm.hmm.viterbi import ViterbiScorer
from birdhmm.io.archives.common import read_front_end
from birdhmm.io.archives.models import read_model
from birdhmm.species.syllables.dtw import search_starts
from birdhmm.species.syllables.dtw_clustering import match_all
from birdhmm.stages.front_end import track_audio

TRACKS, MODELS = 300, 60  # tracks spread over the hour, and single-Gaussian HMMs to score them on
os.sched_setaffinity(0, CPUS[:1])
front_end = read_front_end([Path("paper.h5")], "model")
all_tracks = track_audio(front_end, Recording("audio/hour.wav")).tracks.sequences
tracks = all_tracks.take(np.arange(TRACKS) * len(all_tracks) // TRACKS)
frames = tracks.frames.astype(np.float64)
hmms = [unit.hmm for entry in read_model([Path("paper.h5")]).species for unit in entry.units]
singles, mixture = [hmm for hmm in hmms if hmm.components == 1][:MODELS], max(hmms, key=lambda hmm: hmm.components)
results = Results()
rows: list[tuple[str, ...]] = []


def in_hmmlearn(hmm: Hmm) -> Any:
    """The same HMM as a model of hmmlearn, whose last state has no exit."""
    mixtures = hmm.emissions
    if hmm.components == 1:
        model = GaussianHMM(hmm.states, "diag", init_params="", n_iter=1)
        model.means_, model.covars_ = mixtures.means[:, 0], mixtures.variances[:, 0]
    else:
        model = GMMHMM(hmm.states, hmm.components, covariance_type="diag", init_params="", n_iter=1)
        model.weights_, model.means_, model.covars_ = mixtures.weights, mixtures.means, mixtures.variances
    model.startprob_ = np.eye(hmm.states)[0]
    model.transmat_ = np.diag([*hmm.stay[:-1], 1]) + np.diag(1 - hmm.stay[:-1], k=1)
    model._check()
    return model


def compare(name: str, title: str, ours: Timer, rivals: dict[str, Timer], *, more_work: float = 1) -> None:
    """Add a row for each rival: how many times as fast ours is. Ours does `more_work` times the rival's work."""
    ours()  # compiles
    own, *others = rounds(ours, *rivals.values())
    for rival, seconds in zip(rivals, others, strict=True):
        cell = ratio(results, name, f"times_as_fast_as_{rival}", [more_work * value for value in seconds], own)
        rows.append((title, rival, cell))


converted = [in_hmmlearn(hmm) for hmm in singles]
rivals = {"hmmlearn": call(lambda: [model.decode(frames, tracks.lengths) for model in converted])}
if has_pomegranate := bool(find_spec("pomegranate")):
    import torch

    from birdhmm.hmm import pomegranate_engine

    first = pomegranate_engine.to_pomegranate(singles[0])
    one_by_one = [torch.tensor(tracks[k][None], dtype=torch.float64) for k in range(TRACKS)]
    rivals["pomegranate"] = call(lambda: list(map(first.viterbi, one_by_one)), share=1 / len(singles))
title = f"Viterbi, {TRACKS} tracks on {len(singles)} models"
compare("viterbi", title, call(lambda: ViterbiScorer([replace(hmm) for hmm in singles]).scores(tracks)), rivals)

for hmm in (singles[0], mixture):
    rivals = {"hmmlearn": call(partial(in_hmmlearn(hmm)._do_estep, frames, tracks.lengths))}
    if has_pomegranate:
        rivals["pomegranate"] = call(partial(pomegranate_engine.expectations, hmm, tracks))
    title = f"a Baum-Welch pass, {hmm.components} Gaussians a state"
    compare(f"baum-welch-{hmm.components}", title, call(partial(expectations, hmm, tracks)), rivals)

settings, ordered = front_end.settings.cluster, tracks.take(np.argsort(tracks.lengths))
later = ordered.lengths.sum() - np.cumsum(ordered.lengths)
our_cells = sum(
    (length - search_starts(length, settings)).sum() * rest for length, rest in zip(ordered.lengths, later, strict=True)
)
contours = [ordered[k][:, 0].astype(np.float64) for k in range(TRACKS)]
rivals = {"dtaidistance": call(lambda: dtw.distance_matrix_fast(contours, parallel=False, use_pruning=False))}
title = "DTW cells a second: ours partial in two dimensions, theirs whole in one"
compare(
    "dtw", title, call(lambda: match_all(ordered, settings)), rivals, more_work=our_cells / (ordered.lengths @ later)
)

write_page(
    "kernels.md",
    "## Kernels",
    markdown(("work", "beside", "times as fast"), rows),
    "pomegranate's Viterbi is timed on one model, and multiplied."
    if has_pomegranate
    else "pomegranate is not installed.",
)
results.write("kernels.csv")
