"""Studies whose jobs score their own fits, and keep only the scores: D and F."""
