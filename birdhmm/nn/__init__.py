"""Feed-forward neural networks and their training. Knows nothing of birds."""
