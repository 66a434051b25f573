"""The archive of a species model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from birdhmm.core.arrays import offsets_of
from birdhmm.core.config import CALIBRATE_SECTIONS
from birdhmm.core.errors import InputError
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.hmm.model import Hmm
from birdhmm.io.archives.common import get_recordings, put, put_recordings, reading, writing
from birdhmm.io.archives.matcher import get_matcher, put_matcher
from birdhmm.io.archives.species import get_species, merged_species, put_species
from birdhmm.species.classifier.model import NoteClassifier
from birdhmm.species.classifier.training import network_of
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.model import EXAMPLE, Calibration, Model, SpeciesModel, Unit
from birdhmm.species.songs.features import SONG_FEATURES

_CONFIDENCES = ("recordings", "events")


def write_model(path: Path, front_end: FrontEnd, model: Model) -> None:
    """Write a model archive, in the layout that docs/formats.md gives."""
    units = [unit for entry in model.species for unit in entry.units]
    hmms = [unit.hmm for unit in units]
    with writing(path, "model", front_end, also=["cluster", *CALIBRATE_SECTIONS * bool(model.calibration)]) as file:
        put_species(file, model.species, [len(entry.units) for entry in model.species])
        put(file, "hmms/cluster", np.array([unit.cluster for unit in units], np.int64))
        put(file, "hmms/tracks", np.array([unit.tracks for unit in units], np.int64))
        put(file, "hmms/states", np.array([hmm.states for hmm in hmms], np.int64))
        put(file, "hmms/components", np.array([hmm.components for hmm in hmms], np.int64))
        put(file, "hmms/example_offsets", offsets_of([len(unit.examples) for unit in units]))
        put(file, "examples", np.concatenate([np.empty(0, EXAMPLE), *(unit.examples for unit in units)]))
        put(file, "states/stay", np.array([stay for hmm in hmms for stay in hmm.stay]))
        for name in ("weights", "means", "variances"):
            rows = [row for hmm in hmms for state in getattr(hmm.emissions, name) for row in state]
            put(file, f"gaussians/{name}", np.array(rows))
        if model.calibration:
            _put_calibration(file.create_group("calibration"), model.calibration)
        if model.background is not None:
            put_recordings(file.create_group("background"), model.background)


def read_model(paths: Sequence[Path]) -> Model:
    """The species of one or more archives. Several join without a calibration, which holds for its own species only."""
    entries, calibration, background = [], None, None
    for path in paths:
        with reading(path, "model") as file:
            units = _get_units(file)
            entries += [(path, SpeciesModel(name, own, units[rows])) for name, own, rows in get_species(file)]
            if len(paths) == 1 and "calibration" in file:
                calibration = _get_calibration(file)
                background = get_recordings(file["background"]) if "background" in file else None
                if calibration.matcher and calibration.events.weights.shape[1] != len(SONG_FEATURES) + 1:
                    raise InputError(f"{path}: its confidence does not fit its matcher; train it again")
    return Model(merged_species(entries), calibration, background)


def read_whole_model(path: Path) -> Model:
    """One archive's model. Raises InputError for an empty shard."""
    if not (model := read_model([path])).species:
        raise InputError(f"{path}: holds no species; merge it with the other shards")
    return model


def _get_units(file: Any) -> list[Unit]:
    stay, examples, offsets = file["states/stay"][:], file["examples"][:], file["hmms/example_offsets"][:].tolist()
    weights, means, variances = (file["gaussians"][name][:] for name in ("weights", "means", "variances"))
    table = (file["hmms"][name][:].tolist() for name in ("cluster", "tracks", "states", "components"))
    units = []
    state = gaussian = 0
    for cluster, tracks, states, components, *own in zip(*table, offsets[:-1], offsets[1:], strict=True):
        rows = slice(gaussian, gaussian + states * components)
        emissions = Mixtures(
            weights[rows].reshape(states, components),
            means[rows].reshape(states, components, -1),
            variances[rows].reshape(states, components, -1),
        )
        units.append(Unit(Hmm(stay[state : state + states], emissions), cluster, tracks, examples[slice(*own)]))
        state, gaussian = state + states, rows.stop
    return units


def _put_calibration(group: Any, calibration: Calibration) -> None:
    for name, values in calibration.classifier.network.weights.items():
        put(group, f"network/{name}", values)
    put(group, "prototypes", calibration.classifier.prototypes)
    put(group, "owner", calibration.classifier.prototype_class)
    for name in _CONFIDENCES:
        put(group, f"{name}/weights", getattr(calibration, name).weights)
        put(group, f"{name}/thresholds", getattr(calibration, name).thresholds)
    if calibration.matcher:
        put_matcher(group.create_group("matcher"), calibration.matcher)


def _get_calibration(file: Any) -> Calibration:
    group = file["calibration"]
    network = network_of({name: values[:] for name, values in group["network"].items()})
    recordings, events = (
        Confidence(*(file[f"calibration/{name}/{part}"][:] for part in ("weights", "thresholds")))
        for name in _CONFIDENCES
    )
    matcher = get_matcher(group["matcher"]) if "matcher" in group else None
    return Calibration(NoteClassifier(network, group["prototypes"][:], group["owner"][:]), recordings, events, matcher)
