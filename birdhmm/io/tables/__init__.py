"""CSV tables: manifests, results, and the choice of rows by --where."""
