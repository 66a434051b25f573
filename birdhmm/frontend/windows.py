"""Divide a recording of any length into windows of a few minutes, with overlapping margins for context."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from birdhmm.core.config import Settings
from birdhmm.frontend.bands import NO_BANDS, BandRows, Bands
from birdhmm.frontend.linking import find_tracks
from birdhmm.frontend.peaks import NO_PEAKS, Detected, Peaks, joined_peaks
from birdhmm.frontend.snr import NO_SNR, SLICE_FRAMES, Snr
from birdhmm.frontend.spans import SPAN_FRAMES
from birdhmm.frontend.tracks import Tracks

WINDOW_FRAMES = 64 * SPAN_FRAMES  # 262 s by default; it bounds memory
MARGIN_FRAMES = SPAN_FRAMES  # context on either side; a track is split only if it runs on beyond this
_ENDLESS = 2**62  # the end of a window that is the whole recording


@dataclass(frozen=True)
class Window:
    """Frames first:end of a recording. Its tracks, bands and SNR spectrogram also cover the margins.

    The `own_` methods leave out the margins, so that consecutive windows give everything exactly once.
    """

    first: int
    end: int
    tracks: Tracks
    bands: Bands
    snr: Snr = field(default_factory=lambda: NO_SNR)

    @property
    def first_row_frame(self) -> int:
        """The frame of the first row of `bands` and of `snr`."""
        return max(0, self.first - MARGIN_FRAMES)

    def own_bands(self) -> Bands:
        """The bands of frames first:end."""
        return self.bands[self.first - self.first_row_frame : self.end - self.first_row_frame]

    def own_snr(self) -> Snr:
        """The SNR spectrogram of frames first:end."""
        return self.snr[
            (self.first - self.first_row_frame) // SLICE_FRAMES : (self.end - self.first_row_frame) // SLICE_FRAMES
        ]

    def own_tracks(self, min_frames: int) -> Tracks:
        """The tracks that begin in this window, and the rest of any that outlast the previous window's margin.

        Such a remainder is kept if it has at least `min_frames`.
        """
        tracks, seen = self.tracks, self.first + MARGIN_FRAMES
        earlier = (tracks.first_frame < self.first) & bool(self.first)
        outlasting = tracks.take(np.flatnonzero(earlier & (tracks.end_frame >= seen + min_frames)))
        own = Tracks.join(
            [outlasting.since(seen), tracks.take(np.flatnonzero(~earlier & (tracks.first_frame < self.end)))]
        )
        return own.take(np.argsort(own.first_frame, kind="stable")) if len(outlasting) else own


def is_windowed(settings: Settings) -> bool:
    """Whether recordings are divided. If rule 4 compares levels over a whole recording, that is one window."""
    return bool(settings.track.drop_window_s)


def link_windows(stream: Iterable[Detected], settings: Settings, *, first: int = 0) -> Iterator[Window]:
    """Link a stream of peaks into tracks, and yield them with the spectrograms a window at a time.

    `first` is the first window's first frame: 0, or MARGIN_FRAMES if the stream begins with a margin.
    """
    bands, snr = [NO_BANDS], [NO_SNR]
    if not is_windowed(settings):

        def peaks_alone() -> Iterator[Peaks]:
            for found in stream:
                bands.append(found.bands)
                snr.append(found.snr)
                yield found.peaks

        yield Window(0, _ENDLESS, find_tracks(peaks_alone(), settings), np.concatenate(bands), np.concatenate(snr))
        return
    peaks, known = [NO_PEAKS], 0
    for found in chain(stream, [None]):
        if found is not None:
            peaks.append(found.peaks)
            bands.append(found.bands)
            snr.append(found.snr)
            known = found.end_frame
        while known > (first if found is None else first + WINDOW_FRAMES + MARGIN_FRAMES - 1):
            held, rows, first_row = joined_peaks(peaks), np.concatenate(bands), max(0, first - MARGIN_FRAMES)
            end = first + WINDOW_FRAMES
            kept, seen = np.searchsorted(held["frame"], [end - MARGIN_FRAMES, end + MARGIN_FRAMES])
            slices, shown, done = np.concatenate(snr), end + MARGIN_FRAMES - first_row, end - MARGIN_FRAMES - first_row
            yield Window(
                first, end, find_tracks([held[:seen]], settings), rows[:shown], slices[: shown // SLICE_FRAMES]
            )
            peaks, bands, snr = [held[kept:].copy()], [rows[done:].copy()], [slices[done // SLICE_FRAMES :].copy()]
            first = end


def cut_windows(tracks: Tracks, bands: BandRows, snr: BandRows, settings: Settings) -> Iterator[Window]:
    """The windows that `link_windows` would give, for a recording whose tracks are already linked."""
    if not is_windowed(settings):
        yield Window(0, _ENDLESS, tracks, bands[:], snr[:])
        return
    for first in range(0, max(len(bands), tracks.end_frame.max(initial=0)), WINDOW_FRAMES):
        start, stop = max(0, first - MARGIN_FRAMES), first + WINDOW_FRAMES + MARGIN_FRAMES
        near = tracks.take(np.flatnonzero((tracks.end_frame > start) & (tracks.first_frame < stop)))
        yield Window(
            first, first + WINDOW_FRAMES, near, bands[start:stop], snr[start // SLICE_FRAMES : stop // SLICE_FRAMES]
        )
