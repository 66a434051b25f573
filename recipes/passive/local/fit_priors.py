"""Fit conf/priors.yaml, the weights from which each model's confidence starts.

    PYTHONPATH=recipes/utils python recipes/passive/local/fit_priors.py DATA -o conf/priors.yaml

DATA is the folder of corpora. It uses folds 1 and 2 of species30, the train halves of other-birds and not-birds, and
the two soundscapes as noise. No audio of the passive corpus takes part, though its development tasks chose the two
scales. It is seeded.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from distant import listed
from practice import Job, jobs_of
from scipy.optimize import minimize

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import load_settings
from birdhmm.core.parallel import run_all
from birdhmm.core.recording import AudioKey, by_species
from birdhmm.io.output.files import write_text
from birdhmm.io.tables.selection import Selection
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.confidence.priors import KINDS, blend_of
from birdhmm.species.confidence.trials import Bags, Condition, Trial, recording_bags, song_bags
from birdhmm.species.matcher.model import Matcher
from birdhmm.species.model import SpeciesModel
from birdhmm.species.songs.features import CLASSIFIER_FEATURES, MATCHER_FEATURES, RECORDING_FEATURES, SONG_FEATURES
from birdhmm.species.training.folds import System, trial_of
from birdhmm.species.training.material import Origin, Sample, sample_of
from birdhmm.species.training.pipeline import train_default_system
from birdhmm.stages.calibration import StoredCorpus
from birdhmm.stages.front_end import load_front_end, track_all
from birdhmm.stages.stored import Segment, list_segments, read_segments

FRONT_END = load_front_end(load_settings(None, ["classifier.held_out=false"]))
SHARED_PENALTY, KIND_PENALTY = 0.3, 3.0  # on the squares of the weights that all kinds share, and of each one's change
SONG_WEIGHT, RECORDING_PENALTY = 4.0, 5.0  # a recording's confidence is drawn towards that of its best song
# For each kind. Real windows hold other birds that the classifier learns too, which these jobs' windows seldom do.
CLASSIFIER_SCALE, MATCHER_SCALE = np.array([1, 1, 0.35, 0.35]), np.array([1.5, 1, 1.75, 1.5])
Tried = tuple[FloatArray, list[Trial]]  # a model's share of each kind, and its trials


def samples_of(segment: Segment) -> list[Sample]:
    [item] = read_segments([segment], FRONT_END.settings.detect)
    return list(sample_of(item, Origin(0, 0, np.empty(0, np.int8)), Condition.RECORDED, FRONT_END.settings))


def tried(stored: dict[AudioKey, Segment], samples: dict[AudioKey, list[Sample]], job: Job) -> Tried:
    segments = []
    for recording in job.training:
        held = stored[recording.key].stored
        labelled = replace(recording, duration_s=held.recording.duration_s)
        segments.append(Segment(labelled, replace(held, recording=labelled)))
    groups = by_species(segment for segment in segments if not segment.recording.is_background)
    species = [SpeciesModel(name, [s.recording for s in own], []) for name, own in groups.items()]
    trained = train_default_system(species, StoredCorpus(segments, FRONT_END), FRONT_END)
    system = System(None, trained.classifier, trained.matcher or Matcher([]))
    trials = []
    for recording in job.tests:
        truth = np.array([name in recording.label.split("+") for name in groups], np.int8)
        for sample in samples[recording.key]:
            labelled_sample = replace(sample, origin=Origin(0, 0, truth))
            trials.append(trial_of(labelled_sample, system, FRONT_END.settings, out_of_set=not truth.any()))
    background = any(recording.is_background for recording in job.training)
    return blend_of([entry.recordings for entry in species], background=background), trials


def fitted(models: Sequence[tuple[FloatArray, int, Bags]], start: FloatArray, penalty: float) -> FloatArray:
    """Shape (features + 1, KINDS), from each model's blend, number of species and bags."""
    penalties = np.outer([*np.ones(len(start) - 1), 0.05], [penalty, *[max(penalty, KIND_PENALTY)] * len(KINDS)])

    def weights_at(flat: FloatArray) -> FloatArray:
        changes = flat.reshape(penalties.shape)
        return start[:, None] + changes[:, :1] + changes[:, 1:]

    def objective(flat: FloatArray) -> tuple[float, FloatArray]:
        total, gradient = float(penalties.ravel() @ flat**2 / 2), np.zeros((len(start), len(KINDS)))
        for blend, species, bags in models:
            loss, own = bags.loss(np.tile(weights_at(flat) @ blend, (species, 1)))
            total, gradient = total + loss, gradient + np.outer(own.sum(axis=0), blend)
        return total, np.column_stack([gradient.sum(axis=1), gradient]).ravel() + penalties.ravel() * flat

    return weights_at(minimize(objective, np.full(penalties.size, 0.1), jac=True, method="L-BFGS-B").x)


def leaning(weights: FloatArray, names: Sequence[str], models: Sequence[tuple[FloatArray, int, Bags]]) -> FloatArray:
    """Scale the network's and the matcher's weights, and fit each kind's intercept again."""
    leant = weights.copy()
    leant[np.isin([*names, ""], CLASSIFIER_FEATURES)] *= CLASSIFIER_SCALE
    leant[np.isin([*names, ""], MATCHER_FEATURES)] *= MATCHER_SCALE

    def loss(intercepts: FloatArray) -> float:
        leant[-1] = intercepts
        return sum(bags.loss(np.tile(leant @ blend, (species, 1)))[0] for blend, species, bags in models)

    leant[-1] = minimize(loss, weights[-1], method="L-BFGS-B").x
    return leant


def priors_of(results: Sequence[Tried]) -> tuple[FloatArray, FloatArray]:
    """For songs, and for recordings."""
    sized = [(blend, len(trials[0].truth), trials, np.ones(len(trials))) for blend, trials in results]
    models = [(b, n, song_bags(t, w, b)) for b, n, t, w in sized]
    songs = leaning(fitted(models, np.zeros(len(SONG_FEATURES) + 1), SHARED_PENALTY), SONG_FEATURES, models)
    models = [
        (b, n, recording_bags(t, w, b, Confidence(np.tile(songs @ b, (n, 1)), np.ones(n)))) for b, n, t, w in sized
    ]
    start = SONG_WEIGHT * np.isin([*RECORDING_FEATURES, ""], "best_song")
    return songs, leaning(fitted(models, start, RECORDING_PENALTY), RECORDING_FEATURES, models)


def as_yaml(songs: FloatArray, recordings: FloatArray) -> str:
    lines = [
        "# Written by recipes/passive/local/fit_priors.py.",
        f"# A weight for each kind of model: {', '.join(KINDS)}.",
    ]
    for title, names, table in (("songs", SONG_FEATURES, songs), ("recordings", RECORDING_FEATURES, recordings)):
        rows = zip((*names, "intercept"), np.round(table, 2).tolist(), strict=True)
        lines += [f"{title}:", *(f"  {name}: {row}" for name, row in rows)]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", dest="output", type=Path, required=True)
    given = parser.parse_args()
    corpus = [r for r in listed(given.data / "species30/manifest.csv") if r.columns["fold"] != "3"]
    other_birds, sounds = (
        [r for r in listed(given.data / name / "manifest.csv") if r.columns["split"] == "train"]
        for name in ("other-birds", "not-birds")
    )
    with TemporaryDirectory() as folder:
        jobs = list(jobs_of(corpus, other_birds, sounds, listed(given.data / "formats/soundscape"), Path(folder)))
        audio = {r.key: replace(r, label="") for job in jobs for r in (*job.training, *job.tests)}
        track_all(list(audio.values()), FRONT_END, archive := Path(folder, "tracks.h5"), jobs=None)
        stored = {segment.recording.key: segment for segment in list_segments([archive], Selection(), None)}
        tested = list(dict.fromkeys(recording.key for job in jobs for recording in job.tests))
        samples = run_all(samples_of, [stored[key] for key in tested], jobs=None, title="samples")
        work = partial(tried, stored, dict(zip(tested, samples, strict=True)))
        write_text(given.output, as_yaml(*priors_of(list(run_all(work, jobs, jobs=None, title="jobs")))))


if __name__ == "__main__":
    main()
