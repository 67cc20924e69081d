"""Compiled kernels: how they are declared, and the time that compiling them takes."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, overload

from numba.core import event

from maxagree.numerics.compile_clock import compile_clock, load_clock
from maxagree.numerics.kernel_cache import KernelCache
from maxagree.numerics.linking import Kernel

Function = TypeVar("Function", bound=Callable[..., Any])

# What users call the kernels outside the engines. A module takes the first name in its path.
_PARTS = {
    "proofs": "the certificate checker",
    "heuristics": "the heuristics",
    "formulas": "the steps that all formulas take",
    "depth": "the depth algorithms",
    "margins": "the approximation schemes",
    "wolfe": "the widest-margin solver",
}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile on first use, cache on disk, and release the GIL while running.

    Options are passed on to numba. A kernel that another one calls takes `fastmath` and `_nrt`
    from its caller, unless it states them.
    """

    def declare(function: Any) -> Any:
        compiled: Any = Kernel(function, {"nogil": True, "error_model": "numpy", **options})
        # numba raises this error if no folder is writable. Each process then compiles afresh.
        with suppress(RuntimeError):
            compiled._cache = KernelCache(function)
        return compiled

    return declare if function is None else declare(function)


def inner(function: Function, /) -> Function:
    """A step of other kernels that allocates nothing.

    It is inlined and counts no references, so handing it tuples of arrays costs nothing.
    """
    return kernel(_nrt=False, forceinline=True)(function)


def _part(path: list[str]) -> str:
    """What to call the kernels of the module with this path in the package."""
    if path[:2] == ["solvers", "engines"]:
        return f"method {path[2]}"
    return next((_PARTS[name] for name in path if name in _PARTS), ".".join(path))


class _CompileListener(event.Listener):
    """Says once for each part of the package that it is compiled, and runs the compile clock."""

    def __init__(self) -> None:
        self._announced: set[str] = set()

    def on_start(self, started: Any) -> None:
        package, *path = str(started.data["dispatcher"].__module__).split(".")
        if package == "maxagree" and not compile_clock.running:  # Not the kernels that it calls.
            self._announce(_part(path))
        compile_clock.__enter__()

    def _announce(self, part: str) -> None:
        if part not in self._announced:
            advice = "" if self._announced else ", once; `maxagree compile` builds every part"
            print(f"maxagree: compiling {part} for this machine{advice}", file=sys.stderr)
            self._announced.add(part)

    def on_end(self, ended: Any) -> None:
        compile_clock.__exit__()


class _LoadListener(event.Listener):
    """numba holds one lock while it sets itself up, compiles a kernel or loads a cached one."""

    def on_start(self, started: Any) -> None:
        load_clock.__enter__()

    def on_end(self, ended: Any) -> None:
        load_clock.__exit__()


event.register("numba:compile", _CompileListener())
event.register("numba:compiler_lock", _LoadListener())
