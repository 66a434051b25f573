"""Training of the default system. Start at pipeline.py."""
