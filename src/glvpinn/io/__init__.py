"""Readers, saved fits, exports and public data sets."""
