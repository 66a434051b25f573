"""Cut results out of their recordings, as padded WAV clips in a folder for each species."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import AudioSettings
from birdhmm.core.errors import InputError
from birdhmm.core.labels import UNKNOWN, label_key, usual_spellings
from birdhmm.core.parallel import run_batch
from birdhmm.core.recording import GUESS, Detection, Recording
from birdhmm.io.audio import AudioReader, read_excerpts
from birdhmm.io.audio.wav import write_wav
from birdhmm.io.output.files import replacing_folder
from birdhmm.io.output.names import safe_name, safe_names
from birdhmm.io.output.ownership import claiming
from birdhmm.io.tables.findings import Finding
from birdhmm.io.tables.selection import CONFIDENCE
from birdhmm.io.tables.text import write_table

log = logging.getLogger(__name__)

LONGEST_S = 120.0  # of a clip before padding, since a decision may cover hours
INDEX = "clips.csv"
_INDEX_COLUMNS = (
    *("clip", "species", "confidence", "best_guess", "verdict", "datetime"),
    *("recording", "clip_start_s", "event_start_s", "event_end_s"),
)
_ALL_CHANNELS = AudioSettings(channel=0, block_s=5)


@dataclass(frozen=True)
class _Clip:
    found: Detection
    name: str  # under the output folder
    span_s: tuple[float, float]  # in the recording
    answer: tuple[object, ...]  # the confidence, best guess and verdict


def export_clips(folder: Path, findings: Iterable[Finding], *, pad_s: float, unknown: bool, jobs: int | None) -> None:
    """Write a clip of each finding at its recording's own rate, with all its channels, and an index of them.

    Rows that say unknown are left out, unless `unknown` is set. A recording that cannot be read is logged.
    """
    events, left_out = [], 0
    for finding in findings:
        if finding.is_placeholder:
            continue
        if unknown or label_key(finding.row.cells["species"] or UNKNOWN) != UNKNOWN:
            found, cells = finding.detection(), finding.row.cells
            events.append(
                (found, (found.confidence if cells.get(CONFIDENCE) else "", cells.get(GUESS), finding.verdict))
            )
        else:
            left_out += 1
    if left_out:
        log.info("%d unknown rows get no clip; choose them with --where 'confidence>0.2' or species=unknown", left_out)
    if not events:
        raise InputError("nothing to export")
    by_path = defaultdict(list)
    for clip in _named(events, pad_s):
        by_path[clip.found.path].append(clip)
    with replacing_folder(folder) as new:
        done = [
            clip for own in run_batch(partial(_cut, new), [*by_path.values()], jobs=jobs, title="clips") for clip in own
        ]
        write_table(new / INDEX, _INDEX_COLUMNS, map(_index_row, done))
    log.info("%d clips in %s", len(done), folder)


def _named(events: Sequence[tuple[Detection, tuple[object, ...]]], pad_s: float) -> Iterator[_Clip]:
    """Clips named `SPECIES/CONFIDENCE_FOLDER_RECORDING_START.wav`, so that a folder lists them by confidence."""
    spellings = usual_spellings(found.species for found, _ in events)
    folders, used, cut = safe_names([*spellings.values(), INDEX]), Counter[str](), 0
    for found, answer in sorted(events, key=lambda event: (event[0].path, event[0].start_s)):
        end_s = found.start_s + LONGEST_S
        cut += found.end_s > end_s
        span_s = max(0.0, found.start_s - pad_s), (end_s if found.to_the_end else min(found.end_s, end_s)) + pad_s
        source = Path(found.path)
        parts = [f"{found.confidence:.3f}"] * (answer[0] != "") + [source.parent.name, source.stem]
        name = "_".join([*map(safe_name, parts), f"{found.start_s:.2f}s"])
        name = f"{folders[spellings[label_key(found.species)]]}/{name}"
        used[name.casefold()] += 1
        copy = f"_{number}" if (number := used[name.casefold()]) > 1 else ""
        yield _Clip(found, f"{name}{copy}.wav", span_s, answer)
    if cut:
        log.warning("%d clips hold only the first %g s of their rows", cut, LONGEST_S)


def _cut(folder: Path, clips: Sequence[_Clip]) -> Sequence[_Clip]:
    """Write the clips of one recording, or none of them if it cannot be read."""
    try:
        # A worker that was spawned does not inherit the claim of `replacing_folder`.
        with AudioReader(Recording(clips[0].found.path), _ALL_CHANNELS) as audio, claiming(None):
            for clip, samples in zip(clips, _excerpts(audio, [clip.span_s for clip in clips]), strict=True):
                _write(folder / clip.name, samples, audio.sample_rate_hz)
    except InputError:
        for clip in clips:
            (folder / clip.name).unlink(missing_ok=True)
        raise
    return clips


def _excerpts(audio: AudioReader, spans_s: Sequence[tuple[float, float]]) -> Iterator[FloatArray]:
    """The audio of spans that are in order of their starts, one at a time. A file that cannot seek is decoded once."""
    rate_hz = audio.sample_rate_hz
    if audio.seekable_s:
        yield from (read_excerpts(audio.recording, [span], _ALL_CHANNELS, rate_hz)[0] for span in spans_s)
        return
    blocks, reached = audio.blocks(rate_hz), 0
    held: list[tuple[int, FloatArray]] = []  # the blocks that reach into the span, each with its first sample's number
    for start_s, end_s in spans_s:
        first, end = round(start_s * rate_hz), round(end_s * rate_hz)
        held = [(at, block) for at, block in held if at + len(block) > first]
        while reached < end and (block := next(blocks, None)) is not None:
            held += [(reached, block)] * (reached + len(block) > first)
            reached += len(block)
        if not held:
            raise InputError(f"{audio.recording}: the file ends before {start_s:g} s")
        yield np.concatenate([block[max(0, first - at) : max(0, end - at)] for at, block in held])


def _write(path: Path, samples: FloatArray, rate_hz: int) -> None:
    """Write 16 bits if they hold the samples exactly, and otherwise 24, or floats if those would clip."""
    steps = samples * 2**15
    if steps.max(initial=0) >= 2**15 or steps.min(initial=0) < -(2**15):
        write_wav(path, samples, rate_hz, "FLOAT")
    else:
        write_wav(path, samples, rate_hz, "PCM_16" if np.array_equal(steps, np.rint(steps)) else "PCM_24")


def _index_row(clip: _Clip) -> Sequence[object]:
    found = clip.found
    times_s = (round(time_s, 6) for time_s in (clip.span_s[0], found.start_s, found.end_s))
    return clip.name, found.species, *clip.answer, found.time and found.time.isoformat(), found.path, *times_s
