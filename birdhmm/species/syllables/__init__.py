"""Syllable types from frequency tracks, and an HMM for each, after Jančovič et al. (ICASSP 2015)."""
