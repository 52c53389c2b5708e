"""Data files: the variable catalogue, guidelines, icons, the font and a made-up demo cohort."""
