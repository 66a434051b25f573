"""Compiled kernels on disk, safe for many jobs that start at once on a shared or read-only install.

numba's own cache numbers its files through a shared index, so two nodes with different processors can
overwrite each other's code. Here a file's name is a digest of all that its code depends on.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite.binding import parse_assembly
from numba.core import compiler, serialize
from numba.core.caching import NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

_PACKAGE = Path(__file__).parents[1]
# These shape every kernel without being named in it: the vector type's operators, and the compiler's options.
_SHARED_SOURCES = (_PACKAGE / "jit/vectors.py", _PACKAGE / "jit/kernels.py")
_CHECK_BYTES = 32  # a file starts with the SHA-256 of the rest, so that damage leads to recompilation


def folders() -> list[Path]:
    """The cache folders. All are read, and the first that is writable is written."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "birdhmm")]
    return [
        _PACKAGE / "__pycache__",
        Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "birdhmm"),
    ]


class KernelCache(NullCache):  # type: ignore[misc]
    """The disk cache of one kernel, with numba's cache interface. There is a file for each signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled code for these argument types, or None if no intact file holds it."""
        name = self._name(signature, context)
        for folder in folders():
            with suppress(OSError):
                stored = (folder / name).read_bytes()
                if hashlib.sha256(stored[_CHECK_BYTES:]).digest() == stored[:_CHECK_BYTES]:
                    rtsys.initialize(context)
                    return compiler.CompileResult._rebuild(context, *pickle.loads(stored[_CHECK_BYTES:]))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store compiled code atomically. If no folder is writable, it is not stored."""
        (name, kind, (machine_code, _)), *rest = compiled._reduce()
        # The bitcode takes longer to load than all the rest. With no kernel calling this one, numba reads only a name.
        stub = f'define void @"{compiled.fndesc.llvm_cpython_wrapper_name}"() {{ ret void }}'
        code = serialize.dumps(((name, kind, (machine_code, parse_assembly(stub).as_bitcode())), *rest))
        for folder in folders():
            temporary = folder / f".{uuid.uuid4().hex}.part"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                temporary.write_bytes(hashlib.sha256(code).digest() + code)
                temporary.replace(folder / self._name(signature, compiled.target_context))
                return
            except OSError:
                with suppress(OSError):
                    temporary.unlink()

    def _name(self, signature: Any, context: Any) -> str:
        function = self._function
        compiler_in_use = (context.codegen().magic_tuple(), numba.__version__, sys.version)
        fields = [getattr(argument, "fields", None) for argument in signature]  # a named tuple prints without them
        depends = (signature, fields, compiler_in_use, *map(_digest, _SHARED_SOURCES), *_fingerprint(function, set()))
        digest = hashlib.sha256(repr(depends).encode()).hexdigest()[:24]
        return f"{function.__module__}.{function.__name__}.{digest}.kernel"


def _fingerprint(value: Any, seen: set[FunctionType], attributes: tuple[str, ...] = ()) -> Iterator[object]:
    """What numba compiles into a kernel that uses `value`, in a form that is the same in every process.

    A function brings its bytecode and every global that it names, from whichever module. Of a module or a class,
    only the `attributes` that the function names count.
    """
    if isinstance(value, Dispatcher):
        if isinstance(value._cache, KernelCache):
            raise TypeError(f"a kernel calls {value.__name__}, which must therefore be marked @inline")
        value = value.py_func
    if isinstance(value, FunctionType):
        yield value.__qualname__
        if value not in seen:
            seen.add(value)
            names = tuple(_names(value.__code__))
            captured = tuple(cell.cell_contents for cell in value.__closure__ or ())
            used = tuple(value.__globals__[name] for name in names if name in value.__globals__)
            yield from _fingerprint((value.__code__, value.__defaults__, captured, used), seen, names)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _fingerprint(value.co_consts, seen)
    elif isinstance(value, ModuleType | type):
        yield value.__name__, getattr(value, "_fields", None) if isinstance(value, type) else None
        for name in attributes:
            if name in vars(value) and not callable(member := vars(value)[name]):
                yield from _fingerprint(member, seen, tuple(other for other in attributes if other != name))
            elif isinstance(vars(value).get(name), Dispatcher):
                yield from _fingerprint(vars(value)[name], seen)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _fingerprint(item, seen, attributes)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    else:
        yield getattr(value, "__name__", type(value).__name__) if callable(value) else repr(value)


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that code names, with those of the functions nested in it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
