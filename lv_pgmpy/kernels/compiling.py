"""How kernels are compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event

# Kernels never allocate, so numba's reference counting, an atomic operation for every array passed, is switched off.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INTERNAL = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_SOURCES = hashlib.sha256(b"".join(p.read_bytes() for p in sorted(Path(__file__).parent.glob("*.py")))).hexdigest()[:10]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that only other kernels call."""
    return numba.njit(**_OPTIONS, **_INTERNAL)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a kernel so small, or so hot, that passing its arrays would cost more than its work."""
    return numba.njit(**_OPTIONS, **_INTERNAL, forceinline=True)(function)


def entry(function: Callable[..., Any], *signature: Any) -> Any:
    """Compile a kernel that Python calls. It releases the GIL, and is cached on disk.

    Call it with one set of types only: numba's cache can mix up two that concurrent processes save at once.
    """
    return cached(numba.njit, function, *signature, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)


def cached(compiler: Any, function: Callable[..., Any], *signature: Any, **options: Any) -> Any:
    """Compile with `numba.njit` or `numba.cfunc`, through the disk cache where some folder for it is writable."""
    # numba names the cache after the function, and would miss a change to a kernel that it calls in another file.
    function.__qualname__ = f"{function.__name__}_{_SOURCES}"
    try:
        return compiler(*signature, cache=True, **options)(function)
    except RuntimeError:
        return compiler(*signature, **options)(function)


class _Announcer(event.Listener):
    """Explains the pause when the cache is cold."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        if not self.announced and compilation.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.announced = True
            print("lv-pgmpy is compiling its engine for this machine; later runs skip this.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
