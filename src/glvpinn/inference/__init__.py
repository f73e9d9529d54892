"""The engine behind `posterior` and `grey_box`: a Gibbs sampler on a model linearised anew."""
