"""From samples to spectral peaks, frequency tracks, notes and spectrograms."""
