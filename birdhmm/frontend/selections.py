"""Restrict an analysed recording to a stretch of time, or to a selection (a time-frequency box)."""

from dataclasses import replace

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.core.recording import GUESSED_BAND, Recording
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.snr import SLICE_FRAMES, SNR_BANDS, Snr, slice_seconds, snr_band_of
from birdhmm.frontend.tracks import Tracks

_MARGIN_S, _MARGIN_BANDS = 0.05, 2  # kept around a selection, since people draw boxes tightly


def cut(whole: AnalysedRecording, stretch: Recording, settings: DetectSettings) -> AnalysedRecording:
    """The part of `whole` that `stretch` names, with frames counted from the stretch's start.

    A track belongs to the stretch that holds its middle, and is not trimmed.
    """
    source = whole.recording
    start_s, end_s = stretch.start_s, stretch.last_s
    middle_s = middles_s(whole, settings)
    tracks = whole.tracks.take(np.flatnonzero((start_s <= middle_s) & (middle_s < end_s)))
    shift = round((start_s - source.start_s) / settings.hop_s)
    duration_s = max(0.0, min(end_s, source.start_s + source.duration_s) - start_s)
    first, end = max(0, shift), shift + round(duration_s / settings.hop_s)
    return AnalysedRecording(
        replace(stretch, duration_s=duration_s, sample_rate_hz=source.sample_rate_hz),
        replace(tracks, first_frame=tracks.first_frame - shift),
        whole.bands[first:end],
        whole.snr[round(first / SLICE_FRAMES) : end // SLICE_FRAMES],
    )


def tracks_in_selection(tracks: Tracks, recording: Recording, settings: DetectSettings) -> Tracks:
    """The tracks that overlap the recording's selection in time and are centred in its band; all, if it has none."""
    if not recording.selection_box:
        return tracks
    start_s, end_s, low_hz, high_hz = recording.selection_box
    first_s, last_s, lowest_hz, highest_hz = tracks.boxes(settings, recording.start_s).T
    middle_hz = (lowest_hz + highest_hz) / 2
    return tracks.take(
        np.flatnonzero((first_s < end_s) & (last_s > start_s) & (low_hz <= middle_hz) & (middle_hz <= high_hz))
    )


def snr_in_selection(snr: Snr, recording: Recording, settings: DetectSettings, *, first_slice: int = 0) -> Snr:
    """The SNR spectrogram with cells outside the recording's selection, if it has one, set to 0.

    A band that a model guessed limits nothing. The listener heard every pitch, and the box may be on another sound.
    `first_slice` is the position of `snr` in the recording's whole SNR spectrogram.
    """
    if not recording.selection_box:
        return snr
    start_s, end_s, low_hz, high_hz = recording.selection_box
    time_s = recording.start_s + (first_slice + np.arange(len(snr)) + 0.5) * slice_seconds(settings)
    low, high = snr_band_of(np.array([low_hz, high_hz]), settings)
    during = (start_s - _MARGIN_S <= time_s) & (time_s <= end_s + _MARGIN_S)
    band = np.arange(SNR_BANDS)
    inside = (low - _MARGIN_BANDS <= band) & (band <= high + _MARGIN_BANDS)
    return snr * np.outer(during, inside | bool(recording.columns.get(GUESSED_BAND)))


def middles_s(item: AnalysedRecording, settings: DetectSettings) -> FloatArray:
    """The time of each track's middle, in seconds from the start of the file."""
    frames = item.tracks.first_frame + (item.tracks.lengths - 1) / 2
    return item.recording.start_s + settings.first_centre_s + frames * settings.hop_s


def marked_frames(recording: Recording, margin_s: float, frames: int, settings: DetectSettings) -> list[int]:
    """The first and end frame of the recording's selection with a margin, or of all its `frames` if it has none."""
    marked = (np.array(recording.marked_s) - recording.start_s + [-margin_s, margin_s]) / settings.hop_s
    return np.clip(marked, 0, frames).astype(int).tolist()
