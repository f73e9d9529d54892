"""Random streams that derive from names, so that no result depends on the order of work."""

import hashlib
import json

import numpy as np


def derive_seed(seed: int, *names: str | int) -> int:
    """A 31-bit seed, which NumPy, TensorFlow and JAX all accept, for the stream called `names`."""
    digest = hashlib.sha256(json.dumps([int(seed), *map(str, names)]).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1


def stream(seed: int, *names: str | int) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, *names))
