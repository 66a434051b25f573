"""Logistic regressions that fuse the classifier and the matcher into a probability, and their thresholds."""
