"""Read what each figure of `birdhmm plot` shows, and have it drawn."""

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
from birdhmm.report.plots.spectrogram import sources_figure, tracks_figure
from birdhmm.report.plots.syllables import dtw_figure
from birdhmm.sources.bands import SAMPLE_RATE_HZ
from birdhmm.species.syllables.dtw_clustering import match_all
from birdhmm.stages.event_scoring import score_events
from birdhmm.stages.scoring import score_species

DEFAULT_SPAN_S = 8.0  # of a spectrogram with tracks
MAX_SPAN_S = 300.0  # of any spectrogram, whose audio is held in memory
_MARGIN_S = 0.25  # left at each side of the busiest span's tracks
_DTW_TRACKS, _DTW_FRAMES = 8, 500  # the DTW figure chooses among so many longest tracks, of so many frames at most
_SEGMENT_S = 1  # for the precision and recall of events, as score has by default


def choose_recording(recordings: Sequence[Recording], name: str | None) -> int:
    """The index of the first recording whose path or id holds `name`, or of the very first if there is no name."""
    for index, recording in enumerate(recordings):
        if not name or name in recording.path or name in recording.id:
            return index
    raise UsageError(f"no recording has {name} in its path or id" if name else "no recordings to draw")


def plot_tracks(tracked: AnalysedRecording, front_end: FrontEnd, start_s: float | None, end_s: float | None) -> Figure:
    """A recording's spectrogram and tracks between two times in its file. Without times, its busiest span."""
    recording, settings = tracked.recording, front_end.settings
    last_s = recording.start_s + recording.duration_s
    if start_s is None:
        start_s = _busiest(tracked, front_end) if end_s is None else recording.start_s
    if start_s >= last_s:
        raise UsageError(f"--start {start_s:g}: {recording} ends at {last_s:.2f} s")
    end_s = min(last_s, start_s + DEFAULT_SPAN_S if end_s is None else end_s)
    check_span(start_s, end_s)
    [samples] = read_excerpts(recording, [(start_s, end_s)], settings.audio, settings.detect.sample_rate_hz)
    title = " · ".join(filter(None, (recording.label, Path(recording.path).name)))
    return tracks_figure(samples, start_s, tracked, settings.detect, title=title)


def _busiest(tracked: AnalysedRecording, front_end: FrontEnd) -> float:
    """The start of the DEFAULT_SPAN_S that hold the most track frames."""
    times = np.sort(tracked.tracks.times_s(front_end.settings.detect))
    best = (
        times[np.argmax(np.searchsorted(times, times + DEFAULT_SPAN_S - 2 * _MARGIN_S) - np.arange(len(times)))]
        if len(times)
        else 0
    )
    return tracked.recording.start_s + max(0.0, min(best - _MARGIN_S, tracked.recording.duration_s - DEFAULT_SPAN_S))


def choose_species(names: Sequence[str], wanted: str | None) -> int:
    """The index of the species `wanted` under any spelling, or 0 if none is. Raises UsageError if it is not there."""
    if not names:
        raise UsageError("no species to draw")
    keys = [label_key(name) for name in names]
    if wanted and label_key(wanted) not in keys:
        raise UsageError(f"no species {wanted}; the nearest is {nearest(wanted, names)}")
    return keys.index(label_key(wanted)) if wanted else 0


def plot_dtw(tracked: Iterable[AnalysedRecording], settings: Settings, species: str | None) -> Figure:
    """The partial DTW of the two that match best among a species' longest tracks."""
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
    """A curve for each system in a recipe's results, from the rows whose condition reads `name=number`."""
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
    """Precision-recall curves of events by segment, or of decisions by recording."""
    if "low_hz" in stream_table(results)[0]:
        report = score_events(
            reference, results, selection, segment_s=_SEGMENT_S, count_missing=False, only_marked=False
        )
    else:
        report = score_species(reference, results, selection, against=None, count_missing=False)
    if not report["ranking"]:
        raise InputError(f"{reference}: a curve needs a species that is present in some places and absent in others")
    return precision_recall_figure(report["ranking"])


def plot_sources(
    path: Path, tables: Sequence[Path], settings: AudioSettings, start_s: float | None, end_s: float | None
) -> Figure:
    """An audio file's spectrogram, and the sources that each table gives for it. Without times, its beginning."""
    start_s = start_s or 0.0
    end_s = start_s + MAX_SPAN_S if end_s is None else end_s
    check_span(start_s, end_s)
    if not tables:
        raise UsageError("--kind sources takes an audio file, then one or more tables")
    [samples] = read_excerpts(Recording(str(path)), [(start_s, end_s)], settings, SAMPLE_RATE_HZ)
    answers = {}
    for table in tables:
        if (stretches := read_stretches(table, table.parent, Selection()).files.get(str(path.resolve()))) is None:
            raise InputError(f"{table}: no row for {path}")
        answers[str(table) if table.stem in answers else table.stem] = stretches
    return sources_figure(samples, start_s, answers, title=path.name)


def check_span(start_s: float, end_s: float) -> None:
    """Raise UsageError unless a spectrogram can be drawn between these times."""
    if not 0 < round(end_s - start_s, 6) <= MAX_SPAN_S:
        raise UsageError(f"--end must be after --start, by {MAX_SPAN_S:g} s at most")
