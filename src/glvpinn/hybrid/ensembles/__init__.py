"""Ensembles of hybrid models: standard, Laplace, and with maximised disagreement (MOD)."""
