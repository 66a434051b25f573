"""Compilation with numba: the kernel decorator, its cache on disk, and SIMD vectors."""
