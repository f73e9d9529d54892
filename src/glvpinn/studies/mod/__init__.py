"""The study of MOD ensembles."""
