"""Choose the seconds of a detection that best show why it was made."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.core.labels import label_key
from birdhmm.core.recording import Detection
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.frontend.snr import Snr
from birdhmm.frontend.windows import cut_windows
from birdhmm.report.media import Axes, sound_url, spectrogram_url
from birdhmm.report.page import Exhibit, Matched, marks_of
from birdhmm.species.decoding.events import LEAST_Z
from birdhmm.species.decoding.notes import NoteEvidence
from birdhmm.species.matcher.explanation import Trace, best_match
from birdhmm.species.matcher.model import PhraseHmm
from birdhmm.species.model import REST, Model

SHOWN_S = 4.0
_POINT_S = 0.004  # between the points of a drawn track
_SIZE = 800, 200  # in pixels
_LEAST_TOP_HZ, _OVER_TRACKS, _OVER_MATCH = (
    2000.0,
    1.4,
    1.2,
)  # the top of the picture: at least, and beside what it shows


def match_of(
    found: Detection, snr: Snr, start_s: float, hmms: Sequence[PhraseHmm], settings: DetectSettings
) -> tuple[int, float, Trace]:
    """The HMM that an event names, or else the best of its species', matched again in the sound around it."""
    first, end = (found.hmm - 1, found.hmm) if 0 < found.hmm <= len(hmms) else (0, len(hmms))
    number, z, trace = best_match(snr, hmms[first:end], start_s, (found.start_s, found.end_s), settings)
    return first + number, z, trace


def illustrated(exhibit: Exhibit, samples: FloatArray, front_end: FrontEnd, model: Model | None) -> Exhibit:
    """The exhibit with its spectrogram, sound, tracks and match. `samples` begin at its start.

    Without a model, every track inside the detection is drawn as the species' own.
    """
    found, detect, rate = exhibit.found, front_end.settings.detect, front_end.settings.detect.sample_rate_hz
    if (window := next(cut_windows(*front_end.analyse(samples, rate), front_end.settings), None)) is None:
        return replace(exhibit, fault="it is too short")
    tracks = window.tracks
    start_s, end_s, low_hz, high_hz = tracks.boxes(detect, exhibit.start_s).T
    own = (end_s > found.start_s) & (start_s < found.end_s) & (high_hz >= found.low_hz) & (low_hz <= found.high_hz)
    units, like_syllable = np.zeros(len(tracks), np.int64), np.zeros(len(tracks), bool)
    matched = None
    if model:
        species = [label_key(entry.species) for entry in model.species].index(label_key(found.species))
        supporting, units = NoteEvidence(model, front_end.settings).supporting_tracks(window, species)
        own &= supporting
        like_syllable = own & np.array([unit.cluster != REST for unit in model.species[species].units])[units]
        if model.matcher and (hmms := model.matcher.species[species]) and len(window.snr):
            matched = match_of(found, window.snr, exhibit.start_s, hmms, detect)
            matched = matched if found.hmm or matched[1] >= LEAST_Z else None
    merit = tracks.peak_db() / 20 + np.log10(tracks.lengths) + 100 * like_syllable
    best = int(np.argmax(np.where(own, merit, -np.inf))) if own.any() else None
    match = best if like_syllable.any() and not matched else None

    middle_s = (found.start_s if best is None else start_s[best]) - exhibit.start_s
    if matched:
        middle_s = matched[2].edges_s.mean() - exhibit.start_s
    left = round(max(0.0, min(middle_s - SHOWN_S / 2, len(samples) / rate - SHOWN_S)) * rate)
    clip = samples[left : left + round(SHOWN_S * rate)]
    top_hz = (
        min(detect.max_hz, max(_LEAST_TOP_HZ, _OVER_TRACKS * np.quantile(high_hz[own], 0.9)))
        if own.any()
        else detect.max_hz
    )
    if matched:
        top_hz = min(detect.max_hz, max(top_hz * own.any(), _OVER_MATCH * matched[2].high_hz, _LEAST_TOP_HZ))
    axes, times_s = Axes(len(clip) / rate, top_hz, *_SIZE), tracks.times_s(detect) - left / rate
    lines = []
    for track in np.flatnonzero((times_s[tracks.offsets[1:] - 1] > 0) & (times_s[tracks.offsets[:-1]] < axes.seconds)):
        rows = slice(tracks.offsets[track], tracks.offsets[track + 1], max(1, round(_POINT_S / detect.hop_s)))
        style = "match" if track == match else "own" if own[track] else "other"
        lines.append((axes.points(times_s[rows], tracks.frequency_hz[rows]), style))
    return replace(
        exhibit,
        start_s=exhibit.start_s + left / rate,
        axes=axes,
        picture=spectrogram_url(clip, rate, axes),
        sound=sound_url(clip, detect),
        lines=lines,
        unit=None if match is None else int(units[match]),
        matched=matched and Matched(*matched[:2], marks_of(matched[2], exhibit.start_s + left / rate, axes)),
    )
