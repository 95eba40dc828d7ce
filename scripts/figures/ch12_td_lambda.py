"""Figures 12.6 and 12.8: TD(λ) and true online TD(λ) on the 19-state walk.

100 runs, with the same walks at every setting. Accumulating traces diverge at high α and λ.
"""

import numpy as np
from common import Drawn, between, main, near, panels
from walk_study import errors, study

LAMBDAS = [0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1]
BESTS = {
    "accumulating": (
        [0.8, 0.7, 0.3, 0.2, 0.1, 0.08, 0.04, 0.01],
        [0.345, 0.272, 0.261, 0.288, 0.333, 0.378, 0.430, 0.500],
    ),
    "true-online": (
        [0.8, 0.75, 0.4, 0.25, 0.2, 0.1, 0.06, 0.02],
        [0.345, 0.272, 0.253, 0.274, 0.313, 0.357, 0.412, 0.486],
    ),
}


def draw(quick: bool) -> Drawn:
    (figure, axes), checks = panels(2, size=(5.8, 4.6)), []
    for ax, (trace, columns) in zip(axes, BESTS.items(), strict=True):
        bests = list(zip(LAMBDAS, *columns, strict=True))
        checks.append(study(ax, "td-lambda", "lam", bests, quick, trace=trace))
        ax.set_title(f"{trace.capitalize()} traces")
    at_one = errors("td-lambda", {"alpha": 1, "lam": [0.8, 0.9], "trace": "true-online"})
    diverged = np.log10(errors("td-lambda", {"alpha": 0.8, "lam": 0.9}))
    return figure, [
        *checks,
        near("true-online: λ = 0.8 and 0.9 at α = 1", at_one, [0.364, 0.418], 0.02),
        between("accumulating: log₁₀ of the error at λ = 0.9, α = 0.8", diverged, 6, np.inf),
    ]


if __name__ == "__main__":
    main(draw)
