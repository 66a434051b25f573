"""From a command's inputs to a checked list of recordings."""
