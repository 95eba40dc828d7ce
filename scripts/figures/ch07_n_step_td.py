"""Figure 7.2: n-step TD on the 19-state walk.

100 runs, with the same walks at every setting.
"""

from common import Drawn, main, near, panels
from walk_study import errors, study

BESTS = [
    (1, 0.8, 0.345),
    (2, 0.6, 0.276),
    (4, 0.4, 0.262),
    (8, 0.25, 0.274),
    (16, 0.15, 0.309),
    (32, 0.08, 0.358),
    (64, 0.06, 0.415),
    (512, 0.02, 0.486),
]


def draw(quick: bool) -> Drawn:
    figure, ax = panels(size=(6.4, 4.6))
    at_one = errors("n-step-td", {"alpha": 1, "n": [1, 4]})
    return figure, [
        study(ax, "n-step-td", "n", BESTS, quick),
        near("n = 1 and 4 at α = 1", at_one, [0.388, 0.511], 0.02),
    ]


if __name__ == "__main__":
    main(draw)
