"""Signal processing: spectra, filterbanks, filters and tones."""
