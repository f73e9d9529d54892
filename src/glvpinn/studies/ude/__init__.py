"""The study of regularised universal differential equations (de Rooij et al. 2025)."""
