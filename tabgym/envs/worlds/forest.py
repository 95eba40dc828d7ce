"""Forest management, the example problem of the MDP toolbox (Chadès et al., 2014)."""

from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP, Outcomes
from tabgym.support import checks

WAIT, CUT = range(2)


class Forest(World):
    """Cut a forest for its wood, or let it grow old at the risk of fire.

    Observation: Discrete(ages), the forest's age.
    Actions: Discrete(2). Waiting (0) ages it by one, up to the oldest age, unless it burns back to
        age 0. Cutting (1) returns it to age 0.
    Rewards: Waiting pays 4 at the oldest age. Cutting pays 0 at age 0, 2 at the oldest, and else 1.
    Episodes: They start at age 0, and never end but by the time limit.

    Args:
        ages: The number of ages.
        fire: The chance of a fire while waiting.
    """

    def __init__(self, ages: int = 10, fire: float = 0.1, render_mode: str | None = None) -> None:
        ages, fire = checks.integer("ages", ages, 2, 100_000), checks.number("fire", fire, 0, 1)
        self.oldest, rows = ages - 1, []
        for age in range(ages):
            wildlife, wood = (4.0, 2.0) if age == self.oldest else (0.0, float(age > 0))
            rows.append((2 * age + WAIT, 1 - fire, min(age + 1, self.oldest), wildlife, False))
            rows.append((2 * age + WAIT, fire, 0, wildlife, False))
            rows.append((2 * age + CUT, 1.0, 0, wood, False))
        super().__init__(MDP(ages, 2, Outcomes.from_rows(rows), 0), render_mode)

    def text(self) -> str:
        return f"age: {self.s} of {self.oldest}"

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import gauges

        return gauges("The forest", {"Age": self.s}, self.oldest)
