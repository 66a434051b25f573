"""Candidate songs of each species, and the features from which their confidence comes."""
