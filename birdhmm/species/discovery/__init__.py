"""Find the songs and calls that recur in unlabelled audio, and group them into types."""
