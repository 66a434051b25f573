"""Decoding with the networks of format 1, which keep their answers. Nothing trains such a model."""
