"""Syllable types from frequency tracks, and an HMM for each, as in the first paper."""
