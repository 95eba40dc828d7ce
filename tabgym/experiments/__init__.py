"""Many runs: over agents, settings and seeds, on many cores or machines."""

from tabgym.experiments.comparison import compare
from tabgym.experiments.results.results import Best, Results

__all__ = ["Best", "Results", "compare"]
