"""A recording of any length, as windows of a few minutes that each see a little beyond their own edges."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from birdhmm.core.config import Settings
from birdhmm.frontend.bands import NO_BANDS, BandRows, Bands
from birdhmm.frontend.linking import find_tracks
from birdhmm.frontend.peaks import NO_PEAKS, Detected, Peaks
from birdhmm.frontend.snr import NO_SNR, SLICE_FRAMES, Snr
from birdhmm.frontend.spans import SPAN_FRAMES
from birdhmm.frontend.tracks import Tracks

WINDOW_FRAMES, MARGIN_FRAMES = 64 * SPAN_FRAMES, SPAN_FRAMES
_ENDLESS = 2**62


@dataclass(frozen=True)
class Window:
    """It answers for the frames from `first` to `end`. Its tracks, bands and SNR cover the margins too."""

    first: int
    end: int
    tracks: Tracks
    bands: Bands
    snr: Snr = field(default_factory=lambda: NO_SNR)

    @property
    def first_band(self) -> int:
        """The frame of the first row of `bands` and of `snr`."""
        return max(0, self.first - MARGIN_FRAMES)

    def own_bands(self) -> Bands:
        return self.bands[self.first - self.first_band : self.end - self.first_band]

    def own_snr(self) -> Snr:
        return self.snr[(self.first - self.first_band) // SLICE_FRAMES : (self.end - self.first_band) // SLICE_FRAMES]

    def own_tracks(self, min_frames: int) -> Tracks:
        """Those that begin here, and what the window before could not see of any that outlast its margin."""
        tracks, seen = self.tracks, self.first + MARGIN_FRAMES
        earlier = (tracks.first_frame < self.first) & bool(self.first)
        outlasting = tracks.take(np.flatnonzero(earlier & (tracks.end_frame >= seen + min_frames)))
        own = Tracks.join(
            [outlasting.since(seen), tracks.take(np.flatnonzero(~earlier & (tracks.first_frame < self.end)))]
        )
        return own.take(np.argsort(own.first_frame, kind="stable")) if len(outlasting) else own


def is_windowed(settings: Settings) -> bool:
    """The paper's rule of the loudest track spans a recording, which is then a single window."""
    return bool(settings.track.drop_window_s)


def link_windows(stream: Iterable[Detected], settings: Settings, *, first: int = 0) -> Iterator[Window]:
    """`first` is 0, or MARGIN_FRAMES if the stream begins with a margin."""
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
            held, rows, first_row = np.concatenate(peaks), np.concatenate(bands), max(0, first - MARGIN_FRAMES)
            end = first + WINDOW_FRAMES
            kept, seen = np.searchsorted(held["frame"], [end - MARGIN_FRAMES, end + MARGIN_FRAMES])
            slices, shown, done = np.concatenate(snr), end + MARGIN_FRAMES - first_row, end - MARGIN_FRAMES - first_row
            yield Window(
                first, end, find_tracks([held[:seen]], settings), rows[:shown], slices[: shown // SLICE_FRAMES]
            )
            peaks, bands, snr = [held[kept:].copy()], [rows[done:].copy()], [slices[done // SLICE_FRAMES :].copy()]
            first = end


def cut_windows(tracks: Tracks, bands: BandRows, snr: BandRows, settings: Settings) -> Iterator[Window]:
    """The same windows, of a recording that has been linked already."""
    if not is_windowed(settings):
        yield Window(0, _ENDLESS, tracks, bands[:], snr[:])
        return
    for first in range(0, max(len(bands), tracks.end_frame.max(initial=0)), WINDOW_FRAMES):
        start, stop = max(0, first - MARGIN_FRAMES), first + WINDOW_FRAMES + MARGIN_FRAMES
        near = tracks.take(np.flatnonzero((tracks.end_frame > start) & (tracks.first_frame < stop)))
        yield Window(
            first, first + WINDOW_FRAMES, near, bands[start:stop], snr[start // SLICE_FRAMES : stop // SLICE_FRAMES]
        )
