"""How readings arise from abundances."""
