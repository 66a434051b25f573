"""From labelled tracks to clusters and models, species by species."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from birdhmm.core.config import Settings
from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.labels import BACKGROUND, label_key
from birdhmm.core.parallel import WHOLE, Shard, run_all
from birdhmm.core.recording import Recording, by_species, require_label
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.frontend.tracks import Tracks
from birdhmm.hmm.baum_welch import Engine, expectations
from birdhmm.hmm.model import Sequences
from birdhmm.io.output.files import scratch_beside
from birdhmm.io.tables.selection import Selection
from birdhmm.species.model import UNCLUSTERED, Model, SpeciesClusters, SpeciesModel, digest_of, places_of
from birdhmm.species.syllables.clustering import cluster_species, clusterer_for
from birdhmm.species.syllables.observations import observations
from birdhmm.species.syllables.training import Plan, check_budget, plan_models, train_units, with_examples
from birdhmm.stages.calibration import calibrate
from birdhmm.stages.front_end import track_all
from birdhmm.stages.stored import Segment, list_segments, read_segments

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Task:
    species: str
    segments: list[Segment]
    clusters: SpeciesClusters | None
    plan: Plan


def train_from_audio(
    recordings: Sequence[Recording],
    front_end: FrontEnd,
    beside: Path,
    *,
    engine: Engine = expectations,
    jobs: int | None = 1,
) -> Model:
    """Detect and track, then `train_from_tracks`. The tracks wait in a temporary archive `beside` a path."""
    check_budget(front_end.settings)
    clusterer_for(front_end.settings.cluster)  # refuse an unknown method before the audio is read
    for recording in recordings:
        require_label(recording)
    _check_background(recordings, front_end.settings)
    with scratch_beside(beside) as scratch:
        track_all(recordings, front_end, archive := scratch / "tracks.h5", jobs=jobs)
        read = {label_key(segment.recording.label) for segment in list_segments([archive], Selection(), None)}
        for name in sorted({recording.label for recording in recordings if label_key(recording.label) not in read}):
            log.error("%s is left out of the model: none of its recordings could be read", name)
        return train_from_tracks(archive, front_end, engine=engine, jobs=jobs)


def train_from_tracks(
    archive: Path,
    front_end: FrontEnd,
    *,
    audio_folder: Path = Path(),
    engine: Engine = expectations,
    jobs: int | None = 1,
) -> Model:
    """Cluster, train the track HMMs and calibrate. `audio_folder` holds recordings whose paths are not absolute."""
    segments, settings = list_segments([archive], Selection(), None), front_end.settings
    _check_background([segment.recording for segment in segments], settings)
    clusters = cluster_all(segments, settings, jobs=jobs) if settings.syllables.count else None
    model = train_all(segments, clusters, settings, engine=engine, jobs=jobs)
    return calibrate(model, segments, front_end, audio_folder=audio_folder, jobs=jobs)


def _check_background(recordings: Sequence[Recording], settings: Settings) -> None:
    if not settings.classifier.epochs and any(recording.is_background for recording in recordings):
        raise UsageError(f"only the network learns from {BACKGROUND} recordings, and classifier.epochs is 0")


def cluster_all(
    segments: Sequence[Segment], settings: Settings, *, jobs: int | None = 1, shard: Shard = WHOLE
) -> list[SpeciesClusters]:
    """The syllable types of each species in the shard."""
    return list(run_all(partial(_cluster, settings), shard.of(_species(segments)), jobs=jobs, title="cluster"))


def train_all(
    segments: Sequence[Segment],
    clusters: Sequence[SpeciesClusters] | None,
    settings: Settings,
    *,
    engine: Engine = expectations,
    jobs: int | None = 1,
    shard: Shard = WHOLE,
) -> Model:
    """Track HMMs for each species in the shard: of its syllables and the rest; or, without clusters, just one."""
    groups = _species(segments)
    if clusters is None:
        tasks = [_Task(name, own, None, Plan([], settings.hmm.components)) for name, own in groups]
    else:
        found = {label_key(entry.species): entry for entry in clusters}
        for name, _ in groups:
            if label_key(name) not in found:
                raise InputError(f"{name} has no clusters; give every shard that birdhmm cluster made")
        plans = plan_models({name: found[label_key(name)].cluster for name, _ in groups}, settings)
        tasks = [_Task(name, own, found[label_key(name)], plans[name]) for name, own in groups]
    models = []
    for model, tracks in run_all(partial(_train, settings, engine), shard.of(tasks), jobs=jobs, title="train"):
        if model.units:
            models.append(model)
            continue
        low = settings.track.min_median_hz
        log.error(
            "%s is left out of the model: %d tracks in %d recordings, and it takes %d; "
            "add recordings with clear song%s",
            *(model.species, tracks, len(model.recordings), _least_tracks(settings)),
            f", or lower track.min_median_hz ({low:g}) for a low voice" if low else "",
        )
    if not models and shard == WHOLE:
        raise InputError("no species has enough tracks to train on")
    return Model(models)


def _least_tracks(settings: Settings) -> int:
    return 1 if settings.classifier.epochs and settings.matcher.hmms else settings.hmm.min_tracks


def _species(segments: Sequence[Segment]) -> list[tuple[str, list[Segment]]]:
    if not (groups := [group for group in by_species(segments).items() if label_key(group[0]) != BACKGROUND]):
        raise InputError("no recordings of a species to train on")
    return groups


def _cluster(settings: Settings, group: tuple[str, list[Segment]]) -> SpeciesClusters:
    return cluster_species(group[0], list(read_segments(group[1], settings.detect)), settings)


def _train(settings: Settings, engine: Engine, task: _Task) -> tuple[SpeciesModel, int]:
    items = list(read_segments(task.segments, settings.detect))
    tracks = Tracks.join([item.tracks for item in items])
    if task.clusters and task.clusters.digest != digest_of(tracks):
        raise InputError(
            f"the clusters of {task.species} were made from other tracks; "
            "give cluster and train-hmm the same archives and the same --where"
        )
    units = []
    if len(tracks) >= _least_tracks(settings):
        cluster = task.clusters.cluster if task.clusters else np.full(len(tracks), UNCLUSTERED)
        observed = Sequences.join([observations(item.tracks, settings) for item in items])
        units = train_units(observed, cluster, task.plan, settings.hmm, engine)
        units = with_examples(units, tracks, observed, cluster, places_of(items, settings.detect))
    return SpeciesModel(task.species, [item.recording for item in items], units), len(tracks)
