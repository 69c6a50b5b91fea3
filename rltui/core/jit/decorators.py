"""The numba decorators for all compiled code, and the on-disk kernel cache."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from llvmlite import binding
from numba.extending import register_jitable

from rltui.core.jit.numba_internals import NO_C_WRAPPER, NO_RUNTIME, use_cache_directory

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", **NO_RUNTIME}


def jit_kernel(function: Function) -> Function:
    """Compile a `function` that Python calls. It is cached on disk, releases the GIL, and cannot allocate."""
    return _compile_cached(numba.njit, function, nogil=True, **NO_C_WRAPPER)


def jit_function(function: Function) -> Function:
    """Make `function` callable from kernels. Python can still call it, uncompiled."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def jit_inline(function: Function) -> Function:
    """Like `jit_function`, but inlined, without which numba cannot cache a `function` that takes functions."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def jit_c_function(*pointer_types: str) -> Callable[[Callable[..., int]], Any]:
    """Compile a function for `call_c_function`. It takes pointers to `pointer_types` and returns an int64."""
    signature = numba.int64(*(numba.types.CPointer(getattr(numba, name)) for name in pointer_types))
    return lambda function: _compile_cached(numba.cfunc, function, signature)


def get_processor_name() -> str:
    """Return the CPU model, such as "znver5". Floating-point results can differ between models."""
    return binding.get_host_cpu_name()


def _compile_cached(decorator: Any, function: Any, *arguments: Any, **options: Any) -> Any:
    directory = _get_cache_directory()
    with use_cache_directory(directory):
        return decorator(*arguments, cache=directory is not None, **options, **_OPTIONS)(function)


@cache
def _get_cache_directory() -> Path | None:
    """Keyed by a hash of every source file, because numba does not detect a change in a callee's file."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[2].rglob("*.py")))
    digest = hashlib.sha256(b"".join(sources))
    directory = platformdirs.user_cache_path("rltui") / "kernels" / digest.hexdigest()[:16]
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    return directory if os.access(directory, os.W_OK) else None
