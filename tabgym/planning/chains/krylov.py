"""BiCGSTAB (van der Vorst, 1992) without BLAS.

SciPy's takes its inner products from BLAS, whose threads spin on a busy machine and whose sums
depend on the number of cores.
"""

import numpy as np

from tabgym.support.aliases import Floats, Sparse


def bicgstab(system: Sparse, b: Floats, rtol: float, most_steps: int) -> Floats:
    """Roughly solve `system @ x = b`. It stops early if it breaks down, so check the residual."""
    x, left, direction = np.zeros(len(b)), b, b
    rho = _dot(b, b)
    enough = rtol**2 * rho
    for _ in range(most_steps):
        pushed = system @ direction
        alpha = rho / _dot(b, pushed)
        if not np.isfinite(alpha):
            break
        x, left = x + alpha * direction, left - alpha * pushed
        bent = system @ left
        omega = _dot(bent, left) / _dot(bent, bent)
        if _dot(left, left) <= enough or not np.isfinite(omega):
            break
        x, left = x + omega * left, left - omega * bent
        rho, before = _dot(b, left), rho
        direction = left + rho / before * alpha / omega * (direction - omega * pushed)
    return x


def _dot(a: Floats, b: Floats) -> np.float64:
    return np.float64(np.einsum("i,i", a, b))
