"""The `discover` stage: from unlabelled audio to a table of sounds and their types."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import overload

import numpy as np

from birdhmm.core.errors import UsageError
from birdhmm.core.parallel import run_batch
from birdhmm.core.recording import CHANNEL, Recording
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.frontend.peaks import detector_for
from birdhmm.frontend.snr import SLICE_FRAMES, slice_seconds, snr_frequency_of
from birdhmm.io.audio import AudioReader
from birdhmm.io.audio.clock import start_of
from birdhmm.io.output.files import scratch_beside
from birdhmm.io.tables.text import write_table
from birdhmm.species.discovery.grouping import NO_TYPE, group_sounds
from birdhmm.species.discovery.segmentation import Sound, find_sounds
from birdhmm.stages.front_end import analyse
from birdhmm.stages.result_tables import channel_cell, clock_cells

COLUMNS = ("path", "start_s", "end_s", "type", "low_hz", "high_hz", "similarity", "datetime", "zone", CHANNEL, "site")
# A sound's box, and where the sound itself lies in its recording's temporary file.
_RECORD = np.dtype([("box", np.float64, 4), ("clarity", np.float64), ("recording", np.int64), ("offset", np.int64)])


@dataclass(frozen=True)
class _StoredSounds(Sequence[Sound]):
    """Sounds in this run's temporary files, so that memory holds only a small record of each."""

    folder: Path
    records: np.ndarray[tuple[int], np.dtype[np.void]]

    def __len__(self) -> int:
        return len(self.records)

    @overload
    def __getitem__(self, index: int) -> Sound: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Sound]: ...
    def __getitem__(self, index: int | slice) -> Sound | Sequence[Sound]:
        if isinstance(index, slice):
            return _StoredSounds(self.folder, self.records[index])
        with (self.folder / str(self.records[index]["recording"])).open("rb") as file:
            file.seek(self.records[index]["offset"])
            return pickle.load(file)


def discover_types(
    recordings: Sequence[Recording], front_end: FrontEnd, output: Path, *, jobs: int | None = 1
) -> tuple[int, int]:
    """Write a row for each song or call, in the recordings' order. Returns the number of rows and of types."""
    settings = front_end.settings
    if not detector_for(settings.detect).keeps_bands:
        raise UsageError(f"discover needs the SNR spectrogram, which detect.method={settings.detect.method} lacks")
    with scratch_beside(output) as scratch:
        work = partial(_find, front_end, scratch)
        tasks = sorted(enumerate(recordings), key=lambda task: task[1].key)  # so that the input's order changes no type
        found = run_batch(work, tasks, jobs=jobs, title="sounds")
        records = np.concatenate([np.empty(0, _RECORD), *found])
        types = group_sounds(_StoredSounds(scratch, records), records["clarity"], settings.discover, jobs=jobs)

    def rows() -> Iterator[Sequence[object]]:
        firsts = np.flatnonzero(np.diff(records["recording"], prepend=-1))
        for own in sorted(np.split(np.arange(len(records)), firsts)[1:], key=lambda own: records["recording"][own[0]]):
            recording = recordings[records["recording"][own[0]]]
            start, place = start_of(recording.path), (channel_cell(recording, settings), recording.site)
            for k in own:
                start_s, end_s, *band_hz = records["box"][k].tolist()
                kind, similarity = (
                    ("", "") if types.number[k] == NO_TYPE else (types.number[k] + 1, f"{types.similarity[k]:.3f}")
                )
                box = f"{start_s:.3f}", f"{end_s:.3f}", kind, *map(round, band_hz)
                yield recording.path, *box, similarity, *clock_cells(start, start_s), *place

    write_table(output, COLUMNS, rows())
    return len(records), int(types.number.max(initial=NO_TYPE)) + 1


def _find(front_end: FrontEnd, folder: Path, task: tuple[int, Recording]) -> np.ndarray[tuple[int], np.dtype[np.void]]:
    """Write one recording's sounds to a file in `folder`, and return their records in order of time."""
    (number, recording), settings, records = task, front_end.settings, []
    with AudioReader(recording, settings.audio) as audio, (folder / str(number)).open("wb") as file:
        for window in analyse(audio, front_end):
            for sound in find_sounds(window.snr, settings):
                slices = window.first_row_frame // SLICE_FRAMES + np.array(sound.slices)
                if window.first <= slices.mean() * SLICE_FRAMES < window.end:
                    times_s = recording.start_s + slices * slice_seconds(settings.detect)
                    band_hz = snr_frequency_of(np.array(sound.bands) - 0.5, settings.detect)
                    records.append(((*times_s, *np.maximum(0, band_hz)), sound.clarity, number, file.tell()))
                    pickle.dump(sound, file)
    return np.array(sorted(records), _RECORD)
