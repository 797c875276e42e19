"""Numba's compiler, without the work that it does in vain.

Left alone, Numba optimises each part of a kernel three times and makes machine code of it, and then does so again
inside each caller, up to the kernel. Here that happens once.
"""

import gc
from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    reshapes_loops = True

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:  # What is private to the kernel can be inlined or dropped.
            if function.linkage == binding.Linkage.linkonce_odr and not function.name.lower().startswith("nrt"):
                function.linkage = "internal"
        tidying = binding.create_new_module_pass_manager()  # Counting references would keep loops from being optimised.
        tidying.add_always_inliner_pass()
        tidying.add_sroa_pass()
        tidying.add_instruction_combine_pass()
        tidying.add_simplify_cfg_pass()
        tidying.add_refprune_pass()
        options = binding.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = options.loop_interleaving = options.loop_unrolling = self.reshapes_loops
        tidying.run(self._final_module, binding.create_pass_builder(self._codegen._tm, options))
        builder = binding.create_pass_builder(self._codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _LeanLibrary(_KernelLibrary):
    reshapes_loops = False


class _PartLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        """Callers link a copy. LLVM makes no machine code of what is said to be available elsewhere."""
        self._shared_module = self._final_module.clone()
        for module, linkage in ((self._shared_module, "linkonce_odr"), (self._final_module, "available_externally")):
            for function in module.functions:
                if not function.is_declaration:
                    function.linkage = linkage


class KernelCompiler(Compiler):  # type: ignore[misc]
    library: type = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        was_collecting = gc.isenabled()
        gc.disable()  # Compiling makes many objects and little garbage.
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class LeanCompiler(KernelCompiler):
    library = _LeanLibrary


class PartCompiler(KernelCompiler):
    library = _PartLibrary
