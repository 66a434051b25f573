"""The decorators that compile functions with numba."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np

from birdhmm.jit.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# An infinite cost and the log of zero probability. They are finite because fastmath assumes that infinity never occurs.
FAR = np.float32(1e30)
IMPOSSIBLE = -FAR


def kernel(function: Function) -> Function:
    """Compile a function on first use, with fastmath and without the GIL, and cache the machine code on disk.

    Only Python may call it. What a kernel calls is marked `inline`.
    """
    compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    compiled._cache = KernelCache(function)
    return compiled


def inline(function: Function) -> Function:
    """Compile a helper that only kernels call. It is inlined, so a call in an inner loop costs nothing."""
    return numba.njit(forceinline=True, fastmath=True, error_model="numpy", no_cpython_wrapper=True)(function)
