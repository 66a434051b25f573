"""Types and services that every other part uses: errors, labels, settings, recordings and worker processes."""
