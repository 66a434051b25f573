"""Summarise an archive for `birdhmm info`."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from birdhmm.io.archives.annotators import read_annotator
from birdhmm.io.archives.common import get_recordings, read_settings, reading
from birdhmm.io.archives.models import read_model
from birdhmm.io.archives.species import read_clusters
from birdhmm.io.archives.tracks import list_stored
from birdhmm.io.tables.selection import Selection
from birdhmm.species.model import Model


def summarise(path: Path) -> dict[str, Any]:
    """Facts about an archive of any kind, as values that JSON can hold. `species`, if present, has a row for each."""
    with reading(path) as file:
        kind = file.attrs["kind"]
        facts = {
            "kind": kind,
            "format_version": int(file.attrs["format_version"]),
            "tool_version": file.attrs["tool_version"],
        }
        if kind == "detector":
            return facts | {"components": file["detector/weights"].shape[1]}
        recordings = get_recordings(file)
        facts |= {
            "recordings": len(recordings),
            "audio_s": round(sum(item.duration_s for item in recordings), 3),
        }
        frames = len(file["tracks/level_db"]) if kind == "tracks" else 0
    settings = read_settings(path)
    if kind == "model":
        model = read_model([path])
        facts["calibrated"] = bool(model.calibration)
        if model.calibration:
            facts["threshold"] = float(np.median(model.calibration.recordings.thresholds))
            facts["event_threshold"] = float(np.median(model.calibration.events.thresholds))
        return facts | {"species": _model_rows(model)}
    if kind == "clusters":
        return facts | {"species": _cluster_rows(path, settings.syllables.min_tracks)}
    if kind == "annotator":
        repertoire, own = read_annotator(path).repertoire, settings.annotator
        counts = zip(repertoire.labels, repertoire.counts.tolist(), strict=True)
        return facts | {
            "band_hz": f"{own.min_hz:g} to {own.max_hz:g}",
            "syllables": int(repertoire.counts.sum()),
            "types": len(repertoire.labels),
            "labels": ", ".join(f"{label} ({count})" for label, count in counts),
        }
    sizes = Counter(recording.label for recording in recordings)
    if kind == "sources":
        classes = ", ".join(f"{name} ({count})" for name, count in sizes.items())
        return facts | {"method": settings.sources.method, "classes": classes}
    found: Counter[str] = Counter()
    for stored in list_stored([path], kind, Selection()):
        found[stored.recording.label] += stored.end - stored.start
    facts[kind] = found.total()
    if kind == "tracks":
        facts["detected_s"] = round(frames * settings.detect.hop_s, 3)
    return facts | {
        "species": [{"species": name, "recordings": sizes[name], kind: found[name]} for name in sorted(sizes)]
    }


def _model_rows(model: Model) -> list[dict[str, Any]]:
    rows = [
        {
            "species": entry.species,
            "recordings": len(entry.recordings),
            "tracks": sum(unit.tracks for unit in entry.units),
            "syllables": len(entry.syllables),
            "rest_components": entry.rest_components,
        }
        for entry in model.species
    ]
    if (calibration := model.calibration) and (matcher := model.matcher):
        for k, row in enumerate(rows):
            row["matcher_hmms"], row["agreement"] = len(matcher.species[k]), round(float(matcher.agreement[k]), 1)
            row["threshold"] = float(calibration.recordings.thresholds[k])
            row["event_threshold"] = float(calibration.events.thresholds[k])
    return rows


def _cluster_rows(path: Path, min_tracks: int) -> list[dict[str, Any]]:
    rows = []
    for entry in read_clusters([path]):
        sizes = entry.sizes
        large = sizes[sizes >= min_tracks]
        rows.append(
            {
                "species": entry.species,
                "recordings": len(entry.recordings),
                "tracks": len(entry.cluster),
                "clusters": len(sizes),
                "large_clusters": len(large),
                "tracks_in_large": int(large.sum()),
            }
        )
    return rows
