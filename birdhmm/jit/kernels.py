"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np

from birdhmm.jit.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels mark what cannot happen with these, not with infinity, which fast arithmetic may assume away.
FAR = np.float32(1e30)
IMPOSSIBLE = -FAR


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code between runs."""
    compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    compiled._cache = KernelCache(function)
    return compiled


def inline(function: Function) -> Function:
    """A part of other kernels, compiled into each, so that a call in an inner loop costs nothing."""
    return numba.njit(forceinline=True, fastmath=True, error_model="numpy", no_cpython_wrapper=True)(function)
