"""Errors, coverage, cross-validation and tables."""
