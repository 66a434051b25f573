"""Choose the decoder for a file by its content, since names and headers can both be wrong."""

from functools import partial
from typing import BinaryIO

from birdhmm.io.audio import flac, ogg
from birdhmm.io.audio.riff import Wave, read_wave
from birdhmm.io.audio.sndfile import open_samples, open_sndfile
from birdhmm.io.audio.source import AudioError, FileVersion, Source, read_at
from birdhmm.io.audio.triggered import Triggered, find_markers

# AIFF, CAF, AU, Wave64, NIST SPHERE and other WAVs. Given anything else, libsndfile guesses from the name.
_SNDFILE_MAGIC = (b"FORM", b"caff", b".snd", b"dns.", b"riff", b"NIST", b"RIFX", b"RIFF", b"RF64")


def open_source(path: str, file: BinaryIO) -> Source:
    """A decoder for the file. Raises AudioError if none can read it.

    `file` is `path` opened, and must stay open while the source is read.
    """
    version, magic = FileVersion.of(path, file), read_at(file, 0, 4)
    if not magic:
        raise AudioError("the file is empty")
    if wave := read_wave(file, version.size):
        return _open_wave(version, file, wave)
    if magic == b"OggS":
        pages = ogg.check_pages(version)
        source = (pages.streams == 1 and open_sndfile(path)) or _open_ffmpeg(version)  # libsndfile reads one stream
        source.timed_s = pages.timed_s(source.rate_hz)
        return source
    if magic == b"fLaC":
        if not flac.length_is_right(file, version.size):
            return _open_ffmpeg(version)
        fallback = partial(_open_ffmpeg, version, origin=0)
        return open_sndfile(path, fallback) or fallback()
    return (magic in _SNDFILE_MAGIC and open_sndfile(path)) or _open_ffmpeg(version)


def _open_wave(version: FileVersion, file: BinaryIO, wave: Wave) -> Source:
    source = open_sndfile(version.path) if wave.header_is_right else None
    if not source and wave.subtype:
        source = open_samples(file, wave)
    if not source:
        return _open_ffmpeg(version)
    markers = find_markers(version, wave)
    return Triggered(source, markers) if markers else source


def _open_ffmpeg(version: FileVersion, origin: int | None = None) -> Source:
    from birdhmm.io.audio.ffmpeg import open_ffmpeg  # slow to import, and most recorders' files do without it

    return open_ffmpeg(version, origin)
