"""Run plain Python as machine code that gives the same bits. LLVM loads on first use."""

from tabgym.compiler.buffer import Buffer, any_is_full
from tabgym.compiler.call import Call, Stopped
from tabgym.compiler.compilable import Compilable, declared
from tabgym.compiler.intrinsics import inverse_power, is_all_unchecked, is_compiled, row_of
from tabgym.compiler.program import Program, run_kernel
from tabgym.compiler.time_in_python import TimeInPython
from tabgym.support.unchecked import is_unchecked, unchecked

__all__ = [
    "Buffer",
    "Call",
    "Compilable",
    "Program",
    "Stopped",
    "TimeInPython",
    "any_is_full",
    "declared",
    "inverse_power",
    "is_all_unchecked",
    "is_compiled",
    "is_unchecked",
    "row_of",
    "run_kernel",
    "unchecked",
]
