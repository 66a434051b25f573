"""Evaluation: accuracy, ranking, set scores, bootstrap intervals, folds and splits."""
