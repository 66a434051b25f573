"""The archive of a source model, which train-sources writes and enumerate reads."""

from pathlib import Path

from birdhmm.core.config import Settings
from birdhmm.io.archives.common import (
    get_recordings,
    get_text,
    put,
    put_recordings,
    put_text,
    read_settings,
    reading,
    writing_settings,
)
from birdhmm.sources.format1_model import Format1Model
from birdhmm.sources.method import Finder
from birdhmm.sources.model import METHODS, SourceModel


def write_sources(path: Path, settings: Settings, model: SourceModel) -> None:
    """Store the classes, the training recordings, and the method's arrays."""
    with writing_settings(path, "sources", settings) as file:
        put_text(file, "classes", model.classes)
        put_recordings(file, model.recordings)
        for name, values in model.method.arrays().items():
            put(file, f"{model.method.group}/{name}", values)


def read_sources(path: Path) -> SourceModel:
    """The model of whichever method the archive's settings name.

    The networks of format 1 take other features, so no migration could turn them into today's.
    """
    settings = read_settings(path, "sources").sources
    with reading(path, "sources") as file:
        kind: type[Finder] = Format1Model if Format1Model.group in file else METHODS[settings.method]
        method = kind.from_arrays({name: values[:] for name, values in file[kind.group].items()}, settings)
        return SourceModel(get_text(file, "classes"), get_recordings(file), method)
