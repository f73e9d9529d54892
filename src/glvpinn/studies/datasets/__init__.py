"""Measured data sets in the workflow: the same fits, validation and report as the commands."""
