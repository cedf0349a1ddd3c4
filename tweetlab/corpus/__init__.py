"""What users hold: `load`, and the lazy `Corpus` that it returns."""
