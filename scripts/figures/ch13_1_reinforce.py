"""Figure 13.1: REINFORCE on the short corridor.

100 runs, which start by going right with probability 0.05. The curves leave out runs that get
stuck. The checks are the median run's return over episodes 101 to 200 and 901 to 1,000.
"""

from common import Drawn, main
from corridor import learning_curves

SETTINGS = {
    "α = 2⁻¹²": (-12, False, [-17.2, -11.82]),
    "α = 2⁻¹³": (-13, False, [-25.6, -12.32]),
    "α = 2⁻¹⁴": (-14, False, [-37.36, -15.01]),
}


def draw(quick: bool) -> Drawn:
    return learning_curves(SETTINGS, quick)


if __name__ == "__main__":
    main(draw)
