"""Synthetic communities with known parameters."""
