"""The work of each command: read the inputs, run an algorithm over many recordings or species, and write."""
