"""Each test fails if numba changes an undocumented feature that rltui/core/jit/numba_internals.py relies on."""

import errno
import os

import numba
import numpy as np
import pytest

from rltui.core.jit.numba_internals import NO_C_WRAPPER, NO_RUNTIME, call_c_function, compile_timer, use_cache_directory


def sum_row(array):
    return array[0][0] + array[0][1]


def test_no_runtime_option_removes_reference_counting():
    kernel = numba.njit(**NO_RUNTIME)(sum_row)
    assert kernel(np.ones((1, 2))) == 2
    with pytest.raises(numba.NumbaError, match="NRT"):
        numba.njit(**NO_RUNTIME)(lambda: np.zeros(1).sum())()


def test_no_c_wrapper_option_omits_the_wrapper():
    def has_c_wrapper(**options):
        kernel = numba.njit("float64(float64[:, :])", **options)(sum_row)
        return "cfunc." in kernel.inspect_llvm(kernel.signatures[0])

    assert has_c_wrapper(), "numba no longer generates the wrapper, or has renamed it"
    assert not has_c_wrapper(**NO_C_WRAPPER), "numba ignores no_cfunc_wrapper"


def test_cache_directory_applies_only_inside_the_block(tmp_path):
    previous = numba.config.CACHE_DIR
    with use_cache_directory(tmp_path / "cache"):
        kernel = numba.njit(cache=True)(sum_row)
    kernel(np.ones((1, 2)))
    assert list((tmp_path / "cache").rglob("*.nbi")), "numba no longer reads config.CACHE_DIR when decorating"
    assert previous == numba.config.CACHE_DIR


@pytest.mark.parametrize("failing_function", ["replace", "makedirs"])
def test_kernels_compile_uncached_on_a_full_disk(tmp_path, monkeypatch, failing_function):
    def raise_disk_full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, failing_function, raise_disk_full)
    with use_cache_directory(tmp_path / "cache"):
        kernel = numba.njit(cache=True)(sum_row)
        c_function = numba.cfunc("int64(int64)", cache=True)(lambda value: value + 1)
    assert (kernel(np.ones((1, 2))), c_function.ctypes(1)) == (2, 2)


def test_c_function_receives_the_data_pointer_of_each_array():
    @numba.cfunc(numba.int64(numba.types.CPointer(numba.float64), numba.types.CPointer(numba.uint8)))
    def copy_element(source, target):
        target[0] = source[1]
        return 7

    target = np.zeros(1, np.uint8)
    status = numba.njit(lambda address, *arrays: call_c_function(address, arrays))(
        copy_element.address, np.array([1.0, 5.0]), target
    )
    assert (status, target[0]) == (7, 5), "numba's array layout or its intrinsic interface has changed"


def test_compile_timer_counts_compilation_but_not_execution():
    kernel, start_seconds = numba.njit(sum_row), compile_timer.seconds
    kernel(np.ones((1, 2)))
    compiled_seconds = compile_timer.seconds
    kernel(np.ones((1, 2)))
    assert start_seconds < compiled_seconds == compile_timer.seconds, "numba no longer emits numba:compiler_lock"
