"""One module or folder a method. Each takes a study, its settings and a seed."""
