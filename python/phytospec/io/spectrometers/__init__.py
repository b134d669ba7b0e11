"""Field spectrometers' files, each of which holds one spectrum."""
