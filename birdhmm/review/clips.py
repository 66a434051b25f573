"""The sound and spectrogram of a candidate, its match, and a training example to compare it with."""

import math
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import load_settings
from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key
from birdhmm.core.recording import CHANNEL, Detection, Recording
from birdhmm.io.archives.common import read_front_end
from birdhmm.io.archives.models import read_whole_model
from birdhmm.io.audio import read_excerpts
from birdhmm.report.exhibits import match_of
from birdhmm.report.media import Axes, picture_url, sound_url
from birdhmm.report.page import marks_of
from birdhmm.report.plots.spectrogram import RANGE_DB, spectrogram
from birdhmm.species.decoding.events import LEAST_Z
from birdhmm.species.matcher.explanation import trace_of
from birdhmm.species.matcher.model import PhraseHmm
from birdhmm.stages.reporting import read_around

_LEAST_S, _LONGEST_S = 3.0, 60.0  # of a clip
_MARGIN_S, _CONTEXT_S = 0.4, 6.0  # either side of the box: always, and on request
_EXAMPLE_SHARE = 2 / 3  # of the candidate's width on the page, so that both have one scale
_EXAMPLE_S = 1.0  # the length of an example whose end is not known
_LEAST_TOP_HZ, _OVER_BOX = 2000, 1.3
_LOW_VOICE_HZ = 4000  # a picture that ends below this gets a longer window, for finer frequencies
_LEAST_RANGE_DB = 28  # from white to black, so that noise alone stays pale
_COLUMNS = 900
_UNITS = 1000  # across and up the drawing of a match


class Clips:
    """Makes clips with a model's settings, or with the defaults if there is no model."""

    def __init__(self, model: Path | None) -> None:
        self._model = read_whole_model(model) if model else None
        self._front_end = read_front_end([model], "model") if model else None
        self._settings = self._front_end.settings if self._front_end else load_settings()

    def candidate(self, found: Detection, *, context: bool, type_hz: float | None = None) -> dict[str, Any]:
        """A candidate's clip, or its `fault`. The examples of a type are cut close, and scaled alike by `type_hz`."""
        start_s, seconds = _window(found, _CONTEXT_S if context else _MARGIN_S, _LEAST_S if type_hz is None else 0)
        return self._clip(
            found, start_s, seconds, self._top_hz(max(type_hz, found.high_hz / _OVER_BOX) if type_hz else found.high_hz)
        )

    def comparison(self, found: Detection, named: tuple[str, float] | None) -> dict[str, Any]:
        """Where the model's HMM matched a candidate, and the training example that the HMM was cut from.

        Without a model there is no match, and the example is the file and time that the results have `named`.
        """
        recordings, hmms = self._training(found.species)
        detect, top_hz, match = self._settings.detect, self._top_hz(found.high_hz), None
        number = max(range(len(hmms)), key=lambda n: (n + 1 == found.hmm, hmms[n].agreement), default=0)
        if hmms and self._front_end and found.end_s - found.start_s < _LONGEST_S:
            try:
                samples, first_s = read_around(found, self._settings)
                snr = self._front_end.analyse(samples, detect.sample_rate_hz)[2]
                matched = match_of(found, snr, first_s, hmms, detect) if len(snr) else None
            except InputError:  # the candidate's own clip says why
                matched = None
            if matched and (found.hmm or matched[1] >= LEAST_Z):
                number, z, trace = matched
                marks = marks_of(trace, found.start_s, Axes(1, top_hz, _UNITS, _UNITS))
                match = {"z": round(z, 1), "start_s": found.start_s, "seconds": 1, **asdict(marks)}
        if hmms:
            trace, source = trace_of(hmms[number], hmms[number].start_s, detect), recordings[hmms[number].recording]
            box = float(trace.edges_s[0]), float(trace.edges_s[-1]), trace.low_hz, trace.high_hz
            example = Detection(*box, source.path, found.species, 1, None, source.channel)
        elif named or recordings:
            path, start_s = named or (recordings[0].path, recordings[0].marked_s[0])
            example = replace(found, path=path, start_s=start_s, end_s=start_s + _EXAMPLE_S, channel=0)
        else:
            return {"match": None, "example": None}
        window = _window(example, _MARGIN_S / 2, _EXAMPLE_SHARE * _window(found, _MARGIN_S, _LEAST_S)[1])
        clip = self._clip(example, *window, top_hz) | {"name": os.path.basename(example.path)}
        return {"match": match, "example": clip | {"box": example.edges if hmms else None}}

    def _training(self, species: str) -> tuple[list[Recording], list[PhraseHmm]]:
        for number, entry in enumerate(self._model.species if self._model else ()):
            if self._model and label_key(entry.species) == label_key(species):
                return entry.recordings, list(self._model.matcher.species[number]) if self._model.matcher else []
        return [], []

    def _top_hz(self, high_hz: float) -> float:
        wanted_hz = max(_LEAST_TOP_HZ, 1000 * math.ceil(_OVER_BOX * high_hz / 1000))
        return min(wanted_hz, self._settings.detect.max_hz)

    def _clip(self, found: Detection, start_s: float, seconds: float, top_hz: float) -> dict[str, Any]:
        detect, recording = self._settings.detect, Recording(found.path, columns={CHANNEL: str(found.channel)})
        try:
            [samples] = read_excerpts(
                recording, [(start_s, start_s + seconds)], self._settings.audio, detect.sample_rate_hz
            )
        except InputError as error:
            return {"fault": str(error).rpartition(": ")[2]}
        seconds = len(samples) / detect.sample_rate_hz
        if start_s + seconds <= found.start_s:
            return {"fault": "the file ends before this stretch"}
        picture, top_hz = _picture(samples, detect.sample_rate_hz, top_hz, found, start_s)
        sound = sound_url(samples, detect)
        return {"start_s": start_s, "seconds": seconds, "top_hz": top_hz, "picture": picture, "sound": sound}


def _window(found: Detection, margin_s: float, least_s: float) -> tuple[float, float]:
    """The start and length of a clip with the box in its middle."""
    length_s = min(found.end_s - found.start_s, _LONGEST_S)
    seconds = max(least_s, length_s + 2 * margin_s)
    return max(0.0, found.start_s - (seconds - length_s) / 2), seconds


def _picture(samples: FloatArray, rate_hz: int, top_hz: float, found: Detection, start_s: float) -> tuple[str, float]:
    """A spectrogram's data URL, and its exact top. The noise is white and the box's loudest sound is black.

    The report's pictures are scaled to the loudest sound anywhere, which would hide a faint candidate.
    """
    level_db, hop = spectrogram(samples, rate_hz * (4 if top_hz < _LOW_VOICE_HZ else 1), columns=_COLUMNS)
    bin_hz = rate_hz / 2 / (len(level_db) - 1)
    level_db = level_db[: round(top_hz / bin_hz) + 1]
    level_db = (level_db[1:] + level_db[:-1]) / 2  # so that the rows lie between the bins, and the first starts at 0 Hz
    first, end = (round(min(time_s - start_s, _LONGEST_S) * rate_hz / hop) for time_s in (found.start_s, found.end_s))
    band = level_db[min(int(found.low_hz / bin_hz), len(level_db) - 1) : int(found.high_hz / bin_hz) + 1]
    peak_db = band[:, first : end + 1].max(initial=-2 * RANGE_DB)
    white_db = max(float(np.median(band)), peak_db - RANGE_DB)
    black_db = max(peak_db, white_db + _LEAST_RANGE_DB)
    return picture_url(level_db, white_db=white_db - 2, black_db=black_db), len(level_db) * bin_hz
