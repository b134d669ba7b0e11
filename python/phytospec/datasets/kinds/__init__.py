"""What gets one answer: a spectrum, a series of days, a plant's image, or a patch."""
