"""Transcription: the onset, offset and type of every syllable, by HMMs joined under a grammar."""
