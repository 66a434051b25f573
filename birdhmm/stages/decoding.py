"""From audio or stored tracks to a table of answers."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import ceil
from pathlib import Path
from typing import Any, TypeVar

from birdhmm import __version__
from birdhmm.core.config import Settings
from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.parallel import Shard, outcomes
from birdhmm.core.recording import UTTERANCE, Recording, distinct_audio
from birdhmm.frontend.analysis import USABLE_BAND, FrontEnd
from birdhmm.frontend.windows import MARGIN_FRAMES, WINDOW_FRAMES, cut_windows, is_windowed
from birdhmm.io.archives.common import KINDS, is_archive, read_front_end, require_same_front_end
from birdhmm.io.audio import AudioReader
from birdhmm.io.inputs.listing import list_inputs, present
from birdhmm.io.output.journal import Journal, journal_beside
from birdhmm.io.tables.manifest import Listed
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import write_table
from birdhmm.species.syllables.scores import share_above
from birdhmm.stages.front_end import analyse
from birdhmm.stages.result_tables import ResultTable
from birdhmm.stages.stored import Segment, list_segments, read_segments

log = logging.getLogger(__name__)
_MUCH_HIDDEN = 0.2  # a sample rate that cuts off this share of the training tracks gets a warning
_SMALL_BYTES = 4_000_000  # a smaller file is never shared between processes

Piece = TypeVar("Piece", Listed, Segment)
Utterance = Sequence[Recording | Segment]  # what one decision is made on; nearly always a single recording


@dataclass(frozen=True)
class _Part:
    """One window of a long file, so that several processes can share the file."""

    whole: Recording  # with its duration
    number: int


def list_utterances(
    inputs: Sequence[Path], selection: Selection, segments: Path | None, shard: Shard, front_end: FrontEnd, model: Path
) -> Sequence[Utterance]:
    """This shard's utterances: recordings to read, or stored tracks whose front end must be the `model`'s."""
    archives = [path for path in inputs if is_archive(path)]
    if not archives:
        if segments:
            raise UsageError("--segments cuts tracks archives; for audio, give that manifest as the input")
        groups = shard.of(_grouped(list_inputs(inputs, selection)))
        present([entry for group in groups for entry in group])
        return [[entry.recording for entry in group] for group in groups if not any(entry.missing for entry in group)]
    made = read_front_end(archives, "tracks")
    if len(archives) < len(inputs):
        raise UsageError("give either tracks archives or audio, not both")
    require_same_front_end(made, front_end, KINDS["tracks"].fixed, ours=archives[0], theirs=model)
    return shard.of(_grouped(list_segments(archives, selection, segments)))


def _grouped(pieces: Sequence[Piece]) -> list[list[Piece]]:
    groups: defaultdict[str | int, list[Piece]] = defaultdict(list)
    for index, piece in enumerate(distinct_audio(pieces)):
        groups[piece.recording.columns.get(UTTERANCE) or index].append(piece)
    return list(groups.values())


def decode_all(
    utterances: Sequence[Utterance],
    answers: ResultTable,
    front_end: FrontEnd,
    model: Path,
    output: Path | None,
    *,
    options: object = None,
    jobs: int | None = 1,
) -> None:
    """Write the table, in the utterances' order. With an `output` file, a stopped run resumes from its journal.

    `options` is anything else that shapes the rows; a run with other options starts afresh.
    """
    settings, allowed = front_end.settings.to_yaml(), answers.decoder.allowed.tolist()
    common = repr((__version__, _stamp(model), settings, answers.columns, allowed, options))
    keys = [(common, [_identity(piece) for piece in utterance]) for utterance in utterances]
    with journal_beside(output) as journal:
        if finished := sum(key in journal for key in keys):
            log.info("resuming: %d of %d recordings were done already", finished, len(keys))
        write_table(output, answers.columns, answers.table(_rows(utterances, keys, journal, answers, front_end, jobs)))


def _rows(
    utterances: Sequence[Utterance],
    keys: Sequence[object],
    journal: Journal,
    answers: ResultTable,
    front_end: FrontEnd,
    jobs: int | None,
) -> Iterator[Sequence[object]]:
    plans = [
        [] if key in journal else [_tasks(piece, front_end.settings) for piece in utterance]
        for key, utterance in zip(keys, utterances, strict=True)
    ]
    tasks = [task for plan in plans for piece in plan for task in piece]
    done = outcomes(partial(_work, answers, front_end), tasks, jobs=jobs, title="decode")
    rates_seen: set[int] = set()
    succeeded = False
    for key, plan in zip(keys, plans, strict=True):
        results: list[list[Any]] = [list(islice(done, len(piece))) for piece in plan]
        if faults := [part for piece in results for part in piece if isinstance(part, InputError)]:
            log.error("%s", faults[0])
            continue
        succeeded = True
        if not plan:
            yield from journal[key]
            continue
        pieces = [_joined(parts) for parts in results]
        if pieces[0][0].sample_rate_hz not in rates_seen:
            rates_seen.add(pieces[0][0].sample_rate_hz)
            _check_rate(pieces[0][0], answers)
        journal.add(key, rows := answers.rows(pieces))
        yield from rows
    next(done, None)
    if utterances and not succeeded:
        raise InputError()


def _tasks(piece: Recording | Segment, settings: Settings) -> Sequence[Recording | Segment | _Part]:
    """The piece itself, or a task for each window of a long file that can be read from any point."""
    if isinstance(piece, Segment) or not is_windowed(settings) or _stamp(piece.path)[0] < _SMALL_BYTES:
        return [piece]
    try:
        with AudioReader(piece, settings.audio) as audio:
            whole = replace(audio.as_read(), duration_s=min(audio.seekable_s, piece.last_s) - piece.start_s)
    except InputError:  # the worker will meet it too
        return [piece]
    count = ceil(whole.duration_s / settings.detect.hop_s / WINDOW_FRAMES)
    return [_Part(whole, number) for number in range(count)] if count > 1 else [piece]


def _work(answers: ResultTable, front_end: FrontEnd, task: Recording | Segment | _Part) -> tuple[Recording, list[Any]]:
    """The recording as it was read, and what the table keeps of each of the task's windows."""
    settings = front_end.settings
    if isinstance(task, Segment):
        [item] = read_segments([task], settings.detect)
        windows = cut_windows(item.tracks, item.bands, item.snr, settings)
        return item.recording, [answers.of_window(window, item.recording.start_s) for window in windows]
    if isinstance(task, Recording):
        with AudioReader(task, settings.audio) as audio:
            kept = [answers.of_window(window, task.start_s) for window in analyse(audio, front_end)]
            return audio.as_read(), kept
    lead, hop_s = MARGIN_FRAMES if task.number else 0, settings.detect.hop_s
    start_s = task.whole.start_s + (task.number * WINDOW_FRAMES - lead) * hop_s
    end_s = start_s + (lead + WINDOW_FRAMES + MARGIN_FRAMES) * hop_s + 2 * settings.detect.first_centre_s
    stretch = replace(task.whole, start_s=start_s, end_s=min(end_s, task.whole.last_s))
    with AudioReader(stretch, settings.audio) as audio:
        kept = [answers.of_window(window, start_s) for window in islice(analyse(audio, front_end, first=lead), 1)]
        return replace(task.whole, gaps_s=tuple(audio.gaps_s)), kept


def _joined(parts: Sequence[tuple[Recording, list[Any]]]) -> tuple[Recording, list[Any]]:
    gaps_s = tuple(sorted(gap for recording, _ in parts for gap in recording.gaps_s))
    return replace(parts[0][0], gaps_s=gaps_s), [kept for _, windows in parts for kept in windows]


def _check_rate(recording: Recording, answers: ResultTable) -> None:
    rate = recording.sample_rate_hz
    if (hidden := share_above(answers.decoder.model.species, USABLE_BAND * rate / 2)) > _MUCH_HIDDEN:
        log.warning(
            "recordings sampled at %d Hz, such as %s, cannot hold the top %.0f%% of what the model knows",
            *(rate, recording, 100 * hidden),
        )


def _identity(piece: Recording | Segment) -> object:
    if isinstance(piece, Segment):
        return piece.recording.key, piece.recording.id, piece.recording.site, _stamp(piece.stored.archive)
    return piece.key, piece.id, piece.site, _stamp(piece.path)


def _stamp(path: str | Path) -> tuple[int, int]:
    status = os.stat(path) if os.path.exists(path) else None
    return (status.st_size, status.st_mtime_ns) if status else (0, 0)
