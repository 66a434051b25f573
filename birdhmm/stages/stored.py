"""Read tracks from archives, whole or cut to the rows of a manifest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from birdhmm.core.config import DetectSettings
from birdhmm.core.errors import InputError
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.selections import cut, snr_in_selection, tracks_in_selection
from birdhmm.io.archives.common import read_settings
from birdhmm.io.archives.tracks import Stored, list_stored, read_tracks
from birdhmm.io.inputs.listing import list_inputs
from birdhmm.io.tables.selection import Selection

_SLACK_S = 1e-3  # by which a stretch may overrun the stored recording, since manifests round their times


@dataclass(frozen=True)
class Segment:
    """A stretch of a recording in a tracks archive, not yet read."""

    recording: Recording  # the stretch that is wanted
    stored: Stored  # the recording that holds it


def list_segments(archives: Sequence[Path], selection: Selection, manifest: Path | None) -> list[Segment]:
    """The recordings of tracks archives that `selection` keeps, or else the stretches of them that a manifest lists.

    The manifest's rows then give the labels, and the columns that `selection` sees. Raises InputError for a row that no
    stored recording holds.
    """
    if manifest is None:
        return [Segment(stored.recording, stored) for stored in list_stored(archives, "tracks", selection)]
    by_file, by_audio = defaultdict(list), {}
    for stored in list_stored(archives, "tracks", Selection()):
        by_audio[key := stored.recording.resolved_key] = stored
        by_file[key[0]].append(stored)
    channels = {path: read_settings(path).audio.channel for path in archives}
    segments = []
    for entry in list_inputs([manifest], selection):
        wanted, key = entry.recording, entry.recording.resolved_key
        holders = (s for s in by_file[key[0]] if _holds(s.recording, channels[s.archive], wanted))
        holder = by_audio.get(key) or max(
            holders, key=lambda s: s.recording.selection_box == wanted.selection_box, default=None
        )
        if holder is None:
            raise InputError(entry.missing or f"{entry.where}: the archives hold no tracks for {entry.recording}")
        segments.append(Segment(entry.recording, holder))
    return segments


def _holds(stored: Recording, archive_channel: int, wanted: Recording) -> bool:
    """Whether a stored recording covers the wanted stretch, channel and selection.

    Tracks from no stated channel serve for channel 1, which Raven gives every selection of a mono file.
    """
    return (
        stored.start_s - _SLACK_S <= wanted.start_s
        and wanted.last_s <= stored.last_s + _SLACK_S
        and wanted.channel in (0, stored.channel or archive_channel or 1)
        and (not wanted.selection_box or stored.selection_box in ((), wanted.selection_box))
    )


def read_segments(segments: Iterable[Segment], settings: DetectSettings) -> Iterator[AnalysedRecording]:
    """The analysis of each segment in turn. Consecutive segments of one recording read its tracks only once."""
    whole, held = None, None
    for segment in segments:
        if whole is None or segment.stored != held:
            whole, held = read_tracks(segment.stored), segment.stored
        part = whole if segment.recording == whole.recording else cut(whole, segment.recording, settings)
        if part.recording.selection_box != whole.recording.selection_box:
            snr = snr_in_selection(part.snr[:], part.recording, settings)
            part = replace(part, tracks=tracks_in_selection(part.tracks, part.recording, settings), snr=snr)
        yield part
