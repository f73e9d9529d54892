"""The compiled loops. They use no code from outside this folder, which keys their cache."""
