"""Training of the default system, from top to bottom: the matcher, the note classifier, and their confidence."""

import logging
from collections.abc import Sequence

from birdhmm.core.parallel import run_all
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.species.confidence.fitting import fit_confidences
from birdhmm.species.confidence.priors import blend_of
from birdhmm.species.matcher.model import Matcher
from birdhmm.species.model import Calibration, SpeciesModel
from birdhmm.species.training.corpus import Corpus, classes_of
from birdhmm.species.training.folds import CrossValidation, System
from birdhmm.species.training.sampling import draw_material

log = logging.getLogger(__name__)


def train_default_system(
    species: Sequence[SpeciesModel], corpus: Corpus, front_end: FrontEnd, *, jobs: int | None = 1
) -> Calibration:
    """Train all that the `calibrate` command adds to a model. `jobs` changes only the rounding.

    `species` gives the names, and the lists of recordings that the matcher's HMMs point into.
    """
    settings = front_end.settings

    # 1. Sort the recordings into classes and folds.
    classes = classes_of(species, corpus.recordings)

    # 2. Draw augmented notes, excerpts of the SNR spectrogram and trial audio, from them and from distant copies.
    material = draw_material(corpus, classes, front_end, jobs=jobs)
    if material.errors:
        log.warning(
            "%d distant copies could not be made, so the model will miss more distant birds; "
            "put the training audio back where detect read it (%s)",
            *(len(material.errors), material.errors[0]),
        )
    data = CrossValidation(material, len(species), settings)
    del material

    # 3. Discover the matcher's HMMs and train the classifier: on everything, and then without each fold.
    hmms = list(run_all(data.discover_hmms, range(len(species)), jobs=jobs, title="matcher"))
    classifiers = list(run_all(data.train_classifier, data.folds, jobs=jobs, title="classifier"))
    systems = [System(fold, classifiers[k], Matcher([own[k] for own in hmms])) for k, fold in enumerate(data.folds)]

    # 4. Try the final system on its own recordings, and each of the others on what it was not trained on.
    trained_on, *others = run_all(data.run_trials, systems, jobs=jobs, title="confidence")
    held_out = [trial for trials in others for trial in trials]
    if settings.classifier.held_out and not held_out:
        log.warning("no species has a second example to hold out, so confidence is only an estimate")

    # 5. Fit confidence and thresholds to those trials.
    blend = blend_of([entry.recordings for entry in species], background=bool(classes[-1]))
    marked = [any(own.is_stretch or own.selection_box for own in entry.recordings) for entry in species]
    recordings, songs = fit_confidences(held_out, trained_on, marked, blend, settings.classifier)
    return Calibration(systems[0].classifier, recordings, songs, systems[0].matcher)
