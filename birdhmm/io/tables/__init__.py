"""CSV tables: manifests and results."""
