"""The archive of a source model, which train-sources writes and enumerate reads."""

from pathlib import Path

import numpy as np

from birdhmm.core.config import Settings
from birdhmm.io.archives.common import (
    get_mixtures,
    get_recordings,
    get_text,
    put,
    put_mixtures,
    put_recordings,
    put_text,
    read_settings,
    reading,
    writing_settings,
)
from birdhmm.nn.network import Network
from birdhmm.sources.model import SourceModel
from birdhmm.sources.network import LAYERS
from birdhmm.sources.presence import PresenceModel
from birdhmm.sources.subsets import SubsetModel


def write_sources(path: Path, settings: Settings, model: SourceModel) -> None:
    """Store the classes, the training recordings, and the networks or the Gaussian mixtures."""
    with writing_settings(path, "sources", settings) as file:
        put_text(file, "classes", model.classes)
        put_recordings(file, model.recordings)
        if isinstance(model.method, SubsetModel):
            put_mixtures(file, "mixtures", model.method.classes)
        else:
            for name in model.method.networks[0].weights:
                put(file, f"networks/{name}", np.array([network.weights[name] for network in model.method.networks]))


def read_sources(path: Path) -> SourceModel:
    """The model of whichever method the archive's settings name."""
    settings = read_settings(path, "sources").sources
    with reading(path, "sources") as file:
        method: PresenceModel | SubsetModel
        if settings.method == "network":
            stacks = {name: values[:] for name, values in file["networks"].items()}
            method = PresenceModel(
                [Network(LAYERS, {name: stacks[name][k] for name in stacks}) for k in range(settings.networks)]
            )
        else:
            method = SubsetModel(get_mixtures(file, "mixtures"), settings)
        return SourceModel(get_text(file, "classes"), get_recordings(file), method)
