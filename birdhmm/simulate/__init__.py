"""Synthetic song and environmental sounds, and the effects of distance on real audio."""
