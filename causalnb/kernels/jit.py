"""How every kernel is compiled.

Kernels are serial and release the GIL; `runtime.tasks` spreads them over threads. A kernel
calls only kernels of its own file, because numba's cache does not see changes in other files.
"""

from collections.abc import Callable
from typing import Any

from causalnb.errors import load_module, loading

numba = load_module("numba")

# Enough to vectorise sums. Full fastmath would also assume that nothing is NaN.
_FASTMATH = {"reassoc", "contract", "nsz", "arcp"}


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def compile_lazily(function: Callable[..., Any]) -> Any:
        try:
            compiled = numba.njit(cache=True, **options)(function)
        except RuntimeError:  # no folder can hold the cache: compile in each process
            compiled = numba.njit(**options)(function)
        if hasattr(compiled, "compile"):  # not with NUMBA_DISABLE_JIT
            # LLVM's callbacks would swallow an interrupt, and leave the kernel half made.
            compiled.compile = loading()(compiled.compile)
        return compiled

    return compile_lazily


kernel = _compiler(fastmath=_FASTMATH)
#: For kernels whose sums must run in the order written.
exact_kernel = _compiler()
#: For small helpers of a kernel's inner loop.
inline = _compiler(fastmath=_FASTMATH, inline="always")
#: For kernels that make no array, and fill those of their caller. Without numba's allocator and
#: its counting of references they compile in half the time, which a first answer waits for.
filling = _compiler(fastmath=_FASTMATH, _nrt=False)
