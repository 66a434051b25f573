"""Gather what each figure shows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from birdhmm.core.config import AudioSettings, Settings
from birdhmm.core.errors import InputError, UsageError, nearest
from birdhmm.core.labels import label_key
from birdhmm.core.recording import Recording, by_species
from birdhmm.frontend.analysis import AnalysedRecording, FrontEnd
from birdhmm.frontend.tracks import Tracks
from birdhmm.io.audio import read_excerpts
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.stretches import read_stretches
from birdhmm.io.tables.text import read_table, stream_table
from birdhmm.report.plots.results import curve_figure, precision_recall_figure
from birdhmm.report.plots.sources import sources_figure
from birdhmm.report.plots.spectrogram import tracks_figure
from birdhmm.report.plots.syllables import dtw_figure
from birdhmm.sources.bands import SAMPLE_RATE_HZ
from birdhmm.species.syllables.discovery import match_all
from birdhmm.stages.event_scoring import score_events
from birdhmm.stages.scoring import score_species

DEFAULT_SPAN_S = 8.0
MAX_SPAN_S = 300.0
_DTW_TRACKS, _DTW_FRAMES = 8, 500


def choose_recording(recordings: Sequence[Recording], name: str | None) -> int:
    """The position of the first recording whose path or id holds `name`."""
    for index, recording in enumerate(recordings):
        if not name or name in recording.path or name in recording.id:
            return index
    raise UsageError(f"no recording has {name} in its path or id" if name else "no recordings to draw")


def plot_tracks(tracked: AnalysedRecording, front_end: FrontEnd, start_s: float | None, end_s: float | None) -> Figure:
    """Without times, show the DEFAULT_SPAN_S that hold the most tracks."""
    recording, settings = tracked.recording, front_end.settings
    last_s = recording.start_s + recording.duration_s
    if start_s is None:
        start_s = _busiest(tracked, front_end) if end_s is None else recording.start_s
    if start_s >= last_s:
        raise UsageError(f"--start {start_s:g}: {recording} ends at {last_s:.2f} s")
    end_s = min(last_s, start_s + DEFAULT_SPAN_S if end_s is None else end_s)
    _check_span(start_s, end_s)
    [samples] = read_excerpts(recording, [(start_s, end_s)], settings.audio, settings.detect.sample_rate_hz)
    title = " · ".join(filter(None, (recording.label, Path(recording.path).name)))
    return tracks_figure(samples, start_s, tracked, settings.detect, title=title)


def _busiest(tracked: AnalysedRecording, front_end: FrontEnd) -> float:
    times = np.sort(tracked.tracks.times_s(front_end.settings.detect))
    best = (
        times[np.argmax(np.searchsorted(times, times + DEFAULT_SPAN_S - 0.5) - np.arange(len(times)))]
        if len(times)
        else 0
    )
    return tracked.recording.start_s + max(0.0, min(best - 0.25, tracked.recording.duration_s - DEFAULT_SPAN_S))


def choose_species(names: Sequence[str], wanted: str | None) -> int:
    if not names:
        raise UsageError("no species to draw")
    keys = [label_key(name) for name in names]
    if wanted and label_key(wanted) not in keys:
        raise UsageError(f"no species {wanted}; the nearest is {nearest(wanted, names)}")
    return keys.index(label_key(wanted)) if wanted else 0


def plot_dtw(tracked: Iterable[AnalysedRecording], settings: Settings, species: str | None) -> Figure:
    """Of a species' longest tracks, the two that match best."""
    groups = by_species(tracked)
    name = list(groups)[choose_species(list(groups), species)]
    tracks = Tracks.join([item.tracks for item in groups[name]]).sequences
    order = np.argsort(tracks.lengths, kind="stable")
    tracks = tracks.take(order[tracks.lengths[order] <= _DTW_FRAMES][-_DTW_TRACKS:])
    if len(tracks) < 2:
        raise InputError(f"{name} has no two tracks to match")
    pairs = np.triu_indices(len(tracks), 1)
    best = match_all(tracks, settings.cluster)[0][pairs].argmin()
    return dtw_figure(tracks[pairs[0][best]], tracks[pairs[1][best]], settings, title=f"Partial DTW: {name}")


def plot_curve(path: Path) -> Figure:
    """Rows of a recipe's results whose condition reads `name=number`, as one curve for each system."""
    curves = defaultdict(list)
    labels = set()
    for row in read_table(path, key_column="condition").rows:
        if match := re.fullmatch(r"(\w+)=([\d.]+)", row.cells["condition"]):
            try:
                point = [float(text) for text in (match[2], *(row.cells[name] for name in ("value", "low", "high")))]
                curves[f"{row.cells['system']}, {row.cells['protocol']}"].append(point)
                labels.add((match[1].replace("_", " ").capitalize(), f"{row.cells['metric'].capitalize()} (%)"))
            except (KeyError, ValueError):
                raise InputError(f"{row.where}: not a row of a recipe's results") from None
    if len(labels) != 1:
        raise InputError(f"{path}: a curve needs one metric, and conditions of one kind such as training_percent=25")
    x_label, y_label = labels.pop()
    return curve_figure({name: np.array(points) for name, points in curves.items()}, x_label=x_label, y_label=y_label)


def plot_precision_recall(reference: Path, results: Path, selection: Selection) -> Figure:
    """Of events by the second, or of decisions."""
    if "low_hz" in stream_table(results)[0]:
        report = score_events(reference, results, selection, segment_s=1, count_missing=False, only_marked=False)
    else:
        report = score_species(reference, results, selection, against=None, count_missing=False)
    if not report["ranking"]:
        raise InputError(f"{reference}: a curve needs a species that is present in some places and absent in others")
    return precision_recall_figure(report["ranking"])


def plot_sources(
    path: Path, tables: Sequence[Path], settings: AudioSettings, start_s: float | None, end_s: float | None
) -> Figure:
    """Each table's row of the figure takes the table's name. Without times, show the first MAX_SPAN_S."""
    start_s = start_s or 0.0
    end_s = start_s + MAX_SPAN_S if end_s is None else end_s
    _check_span(start_s, end_s)
    if not tables:
        raise UsageError("--kind sources takes an audio file, then one or more tables")
    [samples] = read_excerpts(Recording(str(path)), [(start_s, end_s)], settings, SAMPLE_RATE_HZ)
    answers = {}
    for table in tables:
        if (stretches := read_stretches(table, table.parent, Selection()).files.get(str(path.resolve()))) is None:
            raise InputError(f"{table}: no row for {path}")
        answers[str(table) if table.stem in answers else table.stem] = stretches
    return sources_figure(samples, start_s, answers, title=path.name)


def _check_span(start_s: float, end_s: float) -> None:
    if not 0 < round(end_s - start_s, 6) <= MAX_SPAN_S:
        raise UsageError(f"--end must be after --start, by {MAX_SPAN_S:g} s at most")
