import os

# Two test processes share the cores, and the matrices are too small to gain from threads.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
