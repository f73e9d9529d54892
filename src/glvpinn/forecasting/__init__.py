"""Forecasts from a fit, under any design."""
