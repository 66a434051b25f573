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
_BATCH_SAMPLES = 2**24  # of one channel, held at once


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
    recording = Recording(clips[0].found.path)
    with AudioReader(recording, _ALL_CHANNELS) as audio:
        rate_hz = audio.sample_rate_hz
    size = max(1, int(_BATCH_SAMPLES / rate_hz / max(clip.span_s[1] - clip.span_s[0] for clip in clips)))
    for first in range(0, len(clips), size):
        batch = clips[first : first + size]
        try:
            excerpts = read_excerpts(recording, [clip.span_s for clip in batch], _ALL_CHANNELS, rate_hz)
        except InputError:
            for clip in clips[:first]:
                (folder / clip.name).unlink()
            raise
        with claiming(None):  # a worker that was spawned does not inherit that of `replacing_folder`
            for clip, samples in zip(batch, excerpts, strict=True):
                _write(folder / clip.name, samples, rate_hz)
    return clips


def _write(path: Path, samples: FloatArray, rate_hz: int) -> None:
    """Write 16 bits if they hold the samples exactly, and otherwise 24, or floats if those would clip."""
    steps = samples * 2**15
    if steps.max() >= 2**15 or steps.min() < -(2**15):
        write_wav(path, samples, rate_hz, "FLOAT")
    else:
        write_wav(path, samples, rate_hz, "PCM_16" if np.array_equal(steps, np.rint(steps)) else "PCM_24")


def _index_row(clip: _Clip) -> Sequence[object]:
    found = clip.found
    times_s = (round(time_s, 6) for time_s in (clip.span_s[0], found.start_s, found.end_s))
    return clip.name, found.species, *clip.answer, found.time and found.time.isoformat(), found.path, *times_s
