"""Run plain Python functions and objects as machine code. Numba loads on first use."""

from tabgym.compiler.parts import Buffer, Compilable, flat_view, row_of
from tabgym.compiler.program import Program, Rent, run_kernel

__all__ = ["Buffer", "Compilable", "Program", "Rent", "flat_view", "row_of", "run_kernel"]
