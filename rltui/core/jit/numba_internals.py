"""Every use of a numba feature outside its documented API. tests/core/jit/test_numba_internals.py checks each."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import caching, ccallback, cgutils, dispatcher, event
from numba.extending import intrinsic

# Kernels never allocate, so they disable numba's runtime, whose reference counting costs more than an environment step.
NO_RUNTIME = {"_nrt": False}
NO_C_WRAPPER = {"no_cfunc_wrapper": True}  # Less code to compile.


class _BestEffortCache(caching.FunctionCache):  # type: ignore[misc]
    """A kernel cache that ignores write errors, such as a full disk. The kernel is then compiled at each start."""

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        try:
            super().save_overload(signature, compile_result)
        except OSError:
            with suppress(OSError):
                self.flush()  # The index is written first, and may now refer to the data of another signature.


def _create_cache(function: Any) -> Any:
    try:
        return _BestEffortCache(function)
    except RuntimeError:  # numba could not create its subdirectory of the cache directory.
        return caching.NullCache()


@contextmanager
def use_cache_directory(directory: Path | None) -> Iterator[None]:
    """Cache the functions decorated in this block in `directory`. NUMBA_CACHE_DIR would move the user's too."""
    overrides = (
        (numba.config, "CACHE_DIR", str(directory)),
        # The default fallback, __pycache__, is not keyed by the source digest, and would return stale kernels.
        (numba.config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator"),
        (dispatcher, "FunctionCache", _create_cache),
        (ccallback, "FunctionCache", _create_cache),
    )
    with ExitStack() as stack:
        for module, name, value in overrides:
            stack.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, value)
        yield


def _define_c_call(_typing_context: Any, address: Any, arrays: Any) -> Any:
    def generate_call(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        values = cgutils.unpack_tuple(builder, arguments[1])
        pointers = [
            context.make_array(array_type)(context, builder, value).data
            for array_type, value in zip(arrays, values, strict=True)
        ]
        function_type = ir.FunctionType(ir.IntType(64), [pointer.type for pointer in pointers])
        return builder.call(builder.inttoptr(arguments[0], function_type.as_pointer()), pointers)

    return numba.int64(address, arrays), generate_call


# Calls the C function at an address with the data pointers of a tuple of arrays. The address is a runtime
# value, so one compiled loop serves every environment.
call_c_function: Callable[[int, tuple[Any, ...]], int] = intrinsic(_define_c_call)


class _CompileTimer(event.Listener):  # type: ignore[misc]
    """Accumulates the `seconds` spent compiling and loading kernels, which do not count as training time."""

    seconds = 0.0

    def __init__(self) -> None:
        self._start_times: list[float] = []  # The compiler lock is reentrant.

    def on_start(self, _event: Any) -> None:
        self._start_times.append(time.perf_counter())

    def on_end(self, _event: Any) -> None:
        start_time = self._start_times.pop()
        if not self._start_times:
            self.seconds += time.perf_counter() - start_time


compile_timer = _CompileTimer()
event.register("numba:compiler_lock", compile_timer)
