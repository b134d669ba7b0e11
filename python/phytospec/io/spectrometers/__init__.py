"""Field spectrometers' files, most of which hold one spectrum."""
