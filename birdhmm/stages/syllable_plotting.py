"""Choose the recording and the seconds in which to draw transcriptions, and read their audio."""

import os
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from birdhmm.annotation.syllables import songs_of
from birdhmm.core.config import Settings
from birdhmm.core.errors import InputError, UsageError
from birdhmm.io.audio import AudioReader, read_excerpts
from birdhmm.io.inputs.transcripts import read_transcripts
from birdhmm.io.paths import AUDIO_SUFFIXES, absolute
from birdhmm.io.tables.selection import Selection
from birdhmm.report.plots.transcription import transcription_figure
from birdhmm.stages.plotting import check_span, choose_recording

_SPAN_S, _LEAD_S = 5.0, 0.2  # drawn by default, from this long before the longest song
_RATE_OVER_BAND = 2.4


def plot_transcription(
    sources: Sequence[Path],
    selection: Selection,
    settings: Settings,
    *,
    name: str | None,
    start_s: float | None,
    end_s: float | None,
) -> Figure:
    """A recording's spectrogram over a row of syllables for each table or annotation file among `sources`.

    The recording is the audio file among them, or the first that they all hold and whose path holds `name`.
    """
    audio = [absolute(path) for path in sources if path.suffix.lower() in AUDIO_SUFFIXES]
    tables = [path for path in sources if path.suffix.lower() not in AUDIO_SUFFIXES]
    if len(audio) > 1 or not tables:
        raise UsageError(
            "--kind transcription takes tables of syllables or annotation files, and one audio file at most"
        )
    held = [
        {os.path.realpath(own.recording.path): own for own in read_transcripts([table], selection, elsewhere=audio)[0]}
        for table in tables
    ]
    shared = [path for path in map(os.path.realpath, audio or held[0]) if all(path in own for own in held)]
    if not shared:
        raise InputError(f"{' and '.join(map(str, tables))}: no syllables of {''.join(audio) or 'one same recording'}")
    shared.sort(key=lambda path: not held[0][path].syllables)
    path = shared[choose_recording([held[0][path].recording for path in shared], name)]
    first = held[0][path]
    if start_s is None:
        longest = max(songs_of(first.syllables), key=len, default=[])
        start_s = max(0.0, end_s - _SPAN_S if end_s else longest[0].start_s - _LEAD_S if longest else 0)
    end_s = start_s + _SPAN_S if end_s is None else end_s
    check_span(start_s, end_s)
    with AudioReader(first.recording, settings.audio) as reader:
        rate_hz = min(reader.sample_rate_hz, round(_RATE_OVER_BAND * settings.annotator.max_hz))
    [samples] = read_excerpts(first.recording, [(start_s, end_s)], settings.audio, rate_hz)
    rows = [(table.name, own[path].syllables) for table, own in zip(tables, held, strict=True)]
    return transcription_figure(samples, start_s, rate_hz, rows, title=Path(path).name)
