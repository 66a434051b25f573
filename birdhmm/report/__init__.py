"""The HTML page of `birdhmm report`, and the figures of `birdhmm plot`."""
