"""Evaluation: accuracy, average precision, set scores, bootstrap intervals, and folds and splits for experiments."""
