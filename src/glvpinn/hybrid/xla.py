"""How this package compiles: in double precision, and with whole loops as single kernels."""

import os
from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

import jax

# XLA's CPU runtime dispatches each operation in a loop separately, which takes longer than a tiny
# network's arithmetic, unless the loop's body touches fewer bytes than this threshold. The option
# cannot be given to one compilation. It is read when JAX first computes something, and a process
# that has already done so gets the same results more slowly.
_EXTRA = "--xla_backend_extra_options"
if _EXTRA not in (_flags := os.environ.get("XLA_FLAGS", "")):
    os.environ["XLA_FLAGS"] = f"{_flags} {_EXTRA}=xla_cpu_small_while_loop_byte_threshold=2000000"


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` under jit, with its first argument static and one named `log` overwritten.

    JAX's global precision is left as it is.
    """
    jitted = jax.jit(
        function,
        static_argnums=0,
        donate_argnames=[name for name in signature(function).parameters if name == "log"],
        compiler_options={"xla_cpu_prefer_vector_width": 512},
    )

    @wraps(function)
    def call(*arguments: Any) -> Any:
        with jax.enable_x64(True):
            return jitted(*arguments)

    return call


def on_device(arrays: Any) -> Any:
    """Arrays that many calls share, converted once."""
    with jax.enable_x64(True):
        return jax.device_put(arrays)
