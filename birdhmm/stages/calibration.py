"""From a model of track HMMs and its training data to a model with a matcher, a network and confidence."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from birdhmm.core.labels import label_key
from birdhmm.core.parallel import run_all
from birdhmm.core.recording import by_species
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.species.classifier.model import Judge
from birdhmm.species.confidence.fitting import fit_confidences
from birdhmm.species.matcher.model import Matcher
from birdhmm.species.model import Calibration, Model
from birdhmm.species.training.pipeline import Fold, Training, Trial, trial_of
from birdhmm.stages.material import gather
from birdhmm.stages.stored import Segment

log = logging.getLogger(__name__)


def calibrate(
    model: Model,
    segments: Sequence[Segment],
    front_end: FrontEnd,
    *,
    audio_folder: Path = Path(),
    jobs: int | None = 1,
) -> Model:
    settings = front_end.settings
    if not settings.classifier.epochs:
        return replace(model, calibration=None)
    model = _listing_all(model, segments)
    judge, matcher, examples, trials = train_and_try(model, segments, front_end, audio_folder=audio_folder, jobs=jobs)
    if settings.classifier.held_out and not trials:
        log.warning("no species has a second example to hold out, so confidence is only an estimate")
    background = any(segment.recording.is_background for segment in segments)
    recordings, events = fit_confidences(trials, examples, model, background, settings)
    return replace(model, calibration=Calibration(judge, recordings, events, matcher))


def _listing_all(model: Model, segments: Sequence[Segment]) -> Model:
    """The matcher's HMMs point to the recordings that they come from, even to any that train-hmm did not have."""
    groups, entries = {label_key(name): own for name, own in by_species(segments).items()}, []
    for entry in model.species:
        listed = {recording.key for recording in entry.recordings}
        more = [s.recording for s in groups.get(label_key(entry.species), []) if s.recording.key not in listed]
        entries.append(replace(entry, recordings=[*entry.recordings, *more]))
    return Model(entries)


def train_and_try(
    model: Model, segments: Sequence[Segment], front_end: FrontEnd, *, audio_folder: Path = Path(), jobs: int | None = 1
) -> tuple[Judge, Matcher, list[Trial], list[Trial]]:
    """The network and the matcher of all the data; their trials on it; and the trials of those that lacked a fold."""
    material = gather(model, segments, front_end, audio_folder=audio_folder, jobs=jobs)
    training = Training(material, len(model.species), front_end.settings)
    del material
    folds = training.folds()
    hmms = list(zip(*run_all(training.hmms, range(training.species), jobs=jobs, title="matcher"), strict=True))
    judges = list(run_all(training.judge, folds, jobs=jobs, title="network"))
    tried = [(judge, Matcher(list(own)), fold) for judge, own, fold in zip(judges, hmms, folds, strict=True)]
    examples, *trials = run_all(partial(_try, training, tried), range(len(tried)), jobs=jobs, title="confidence")
    return *tried[0][:2], examples, [trial for own in trials for trial in own]


def _try(training: Training, tried: Sequence[tuple[Judge, Matcher, Fold]], number: int) -> list[Trial]:
    judge, matcher, fold = tried[number]
    return [trial_of(*held, judge, matcher, training.settings) for held in training.held_out(judge, fold)]
