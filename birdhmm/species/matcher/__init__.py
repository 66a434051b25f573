"""HMMs whose states are slices of the SNR spectrogram, used as matched filters."""
