"""Microbial interactions from noisy time series, with honest uncertainty."""
