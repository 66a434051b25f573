"""Bring an archive of an earlier format version up to date in memory, one version at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
import yaml

from birdhmm.core.arrays import IntArray, offsets_of
from birdhmm.frontend.snr import NO_SNR, SLICE_FRAMES, Snr, snr_from_bands
from birdhmm.frontend.spans import SPAN_FRAMES

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Archive:
    """An open HDF5 file, seen in the current format. The file itself is never changed."""

    file: Any  # or the archive as an earlier step saw it
    attrs: dict[str, Any]
    supplied: dict[str, Callable[[], Any]] = field(default_factory=dict)  # functions that make datasets which it lacks

    def __getitem__(self, name: str) -> Any:
        return self.supplied[name]() if name in self.supplied else self.file[name]

    def __contains__(self, name: str) -> bool:
        return name in self.supplied or name in self.file


def migrated(file: Any) -> Archive:
    """An open h5py file of any supported format version, seen in the current one."""
    archive = Archive(file, dict(file.attrs))
    for version in range(file.attrs["format_version"], FORMAT_VERSION):
        archive = _STEPS[version](archive)
    return archive


def _from_version_1(archive: Archive) -> Archive:
    """Version 1 stored all settings together, had no SNR spectrogram, and had one confidence for all species."""
    attrs, supplied = archive.attrs, dict[str, Callable[[], Any]]()
    if "bands" in archive:
        frames = cache(lambda: archive["recordings/band_offsets"][:])
        supplied["recordings/snr_offsets"] = slices = cache(lambda: offsets_of(np.diff(frames()) // SLICE_FRAMES))
        supplied["snr"] = lambda: _EstimatedSnr(archive["bands"], frames(), slices())

    def for_each_species(name: str, *shape: int) -> Any:
        return np.tile(archive[name][:], (len(archive["species/name"]), *shape))

    for group in ("calibration/recordings", "calibration/events") if "calibration" in archive else ():
        supplied[f"{group}/weights"] = partial(for_each_species, f"{group}/weights", 1)
        supplied[f"{group}/thresholds"] = partial(for_each_species, f"{group}/threshold")
    shaping, later = _split_version_1(attrs["settings"], attrs["kind"], "calibration" in archive)
    return Archive(archive, attrs | {"settings": shaping, "later_settings": later}, supplied)


@dataclass(frozen=True)
class _EstimatedSnr:
    """Stands in for the `snr` dataset, computing rows from the stored bands. A slice must lie in one recording."""

    bands: Any
    frames: IntArray  # the recordings' offsets in the bands
    slices: IntArray  # and in the SNR spectrogram

    def __getitem__(self, rows: slice) -> Snr:
        number = np.searchsorted(self.slices, rows.start, "right") - 1
        first, end = ((row - self.slices[number]) * SLICE_FRAMES for row in (rows.start, rows.stop))
        starts = range(self.frames[number] + first - first % SPAN_FRAMES, self.frames[number] + end, SPAN_FRAMES)
        spans = (self.bands[start : min(start + SPAN_FRAMES, self.frames[number + 1])] for start in starts)
        snr = np.concatenate([NO_SNR, *map(snr_from_bands, spans)])
        return snr[first % SPAN_FRAMES // SLICE_FRAMES :][: rows.stop - rows.start]


@lru_cache
def _split_version_1(text: str, kind: str, calibrated: bool) -> tuple[str, str]:
    """Version 1's settings as YAML for the current attributes `settings` and `later_settings`."""
    tree = dict(yaml.safe_load(text))
    tree["detect"]["decimate"] = False  # as it analysed audio then, so that its models keep their exact answers
    sections = {
        "detector": ["detect", "detector_training"],
        "peaks": ["detect"],
        "tracks": ["detect", "track"],
        "clusters": ["detect", "track", "cluster"],
        "model": ["detect", "track", "cluster", "syllables", "hmm", *["classifier"] * calibrated],
        "sources": ["sources"],
    }[kind]
    # A default of version 1 that has shaped nothing yet was not the user's choice, and gives way to the current one.
    for section, key, default in (("classifier", "hmm_weight", 0.15), ("decode", "max_pause_s", 1.5)):
        if not calibrated and tree[section][key] == default:
            del tree[section][key]
    return yaml.safe_dump({name: tree.pop(name) for name in sections}), yaml.safe_dump(tree)


_STEPS: dict[int, Callable[[Archive], Archive]] = {1: _from_version_1}
