"""Machine code only for the kernels that Python calls.

numba treats every function as one that Python may call: it optimises it, wraps it and turns it into
machine code. Then it copies the function into each caller, and does all that again. Here a kernel
that another kernel calls is only translated, and LLVM optimises it once, as a part of its caller.
"""

import gc
from functools import cached_property
from typing import Any

from numba import types
from numba.core import codegen, compiler, registry, untyped_passes

# These passes serve `with`, `literally`, `literal_unroll` and `isinstance`, which no kernel has.
_IDLE_PASSES = (
    untyped_passes.WithLifting,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
)


class _Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        # numba makes millions of objects that live to the end, so collecting before it is in vain.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class _CalleeCode(codegen.JITCodeLibrary):
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _CalleeCompiler(_Compiler):
    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.flags.no_compile = state.flags.no_cpython_wrapper = True
        state.library = _CalleeCode(state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Callee(registry.CPUDispatcher):
    """A kernel as other kernels see it."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # numba would compile it anew for each constant that it is called with.
        plain = {name: types.unliteral(kind) for name, kind in kws.items()}
        return super().get_call_template(tuple(map(types.unliteral, args)), plain)

    def add_overload(self, compiled: Any) -> None:
        # numba looks a callee up by its entry point. This one has none, so its description serves.
        key = compiled.fndesc
        self.targetctx.insert_user_function(key, compiled.fndesc, [compiled.library])
        self.overloads[compiled.signature.args] = compiled._replace(entry_point=key)


class Kernel(registry.CPUDispatcher):
    """A function that is compiled when it is first called, by Python or by another kernel."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        # Left unsaid, `forceinline` would pass from a caller to all below it, however large.
        options = {"nopython": True, "no_cfunc_wrapper": True, "forceinline": False, **options}
        super().__init__(function, {}, options, _Compiler)

    @cached_property
    def _callee(self) -> Any:
        return _Callee(self.py_func, {}, self.targetoptions, _CalleeCompiler)

    @property
    def _numba_type_(self) -> Any:
        """numba asks this when it meets the kernel's name in another one."""
        return self._callee._numba_type_
