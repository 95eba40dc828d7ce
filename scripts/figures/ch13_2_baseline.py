"""Figure 13.2: REINFORCE with a baseline.

The baseline's step size is 2⁻⁶. The runs and the checks are as in Figure 13.1.
"""

from common import Drawn, main
from corridor import learning_curves

SETTINGS = {
    "with a baseline, α = 2⁻⁹": (-9, True, [-11.85, -11.99]),
    "without, α = 2⁻¹³": (-13, False, [-25.6, -12.32]),
}


def draw(quick: bool) -> Drawn:
    return learning_curves(SETTINGS, quick)


if __name__ == "__main__":
    main(draw)
