"""Read audio files as streams of blocks, keeping each sample's true time even where a file is damaged."""

from birdhmm.io.audio.reader import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ, AudioReader, measure, read_excerpts

__all__ = ["MAX_CHANNELS", "MAX_RATE_HZ", "MIN_RATE_HZ", "AudioReader", "measure", "read_excerpts"]
