"""The short corridor with switched actions (Sutton & Barto, Example 13.1)."""

import numpy as np
from gymnasium.spaces import Discrete

from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP, Outcomes

GOAL = 3
# Where left and right lead from each state.
MOVES = ((0, 1), (2, 0), (1, GOAL))


class ShortCorridor(World):
    """Three states that look alike, of which the second reverses the actions.

    No agent that always takes the same action arrives. The best goes right with probability
    2 − √2, which is worth −11.656854 at γ = 1. `solve` sees the state, and needs three steps.

    Observation: Discrete(1).
    Actions: Discrete(2): left (0) or right (1).
    Rewards: −1 a step.
    Episodes: They start on the left and end at the goal, or time out after 1,000 steps.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        after = np.ravel(MOVES)
        outcomes = Outcomes(np.arange(6), np.ones(6), after, -np.ones(6), after == GOAL)
        mdp = MDP(4, 2, outcomes, observation_space=Discrete(1), observed=np.zeros(4, np.int64))
        mdp.has_hidden_state = True
        super().__init__(mdp, render_mode)

    def text(self) -> str:
        return " ".join(f"[{c}]" if s == self.s else c for s, c in enumerate("S..G"))

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import chain

        return chain(("S", "", "", "G"), ("right", "left", "right"), source=0, lit=[self.s])
