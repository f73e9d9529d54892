"""Import TensorFlow and DeepXDE, which read their settings from the environment as they load."""

import gc
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the start-up banners. TensorFlow's come from C++, past `sys.stderr`."""
    terminal = os.dup(2)
    try:
        with (
            tempfile.TemporaryFile() as sink,
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            os.dup2(sink.fileno(), 2)
            yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)


@contextmanager
def _outside_mpi() -> Iterator[None]:
    """Under an MPI launcher, DeepXDE would take the job for a Horovod run and refuse to load."""
    size = os.environ.pop("OMPI_COMM_WORLD_SIZE", None)
    try:
        yield
    finally:
        if size is not None:
            os.environ["OMPI_COMM_WORLD_SIZE"] = size


@contextmanager
def _without_collection() -> Iterator[None]:
    """These imports make a million lasting objects, which the collector would scan many times."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if enabled:
            gc.enable()


os.environ["DDE_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# The matrices are too small to gain from threads or a GPU, and one thread keeps results equal
# whatever the number of cores.
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")

with _quiet(), _outside_mpi(), _without_collection():
    import deepxde as dde
    import keras
    import tensorflow as tf

    # Each new series length is traced once, on purpose; TensorFlow would warn about it.
    tf.get_logger().setLevel("ERROR")
    tf.function(lambda x: x + 1, jit_compile=True, autograph=False)(tf.zeros(1))

__all__ = ["dde", "keras", "tf"]
