"""What the agents that plan with a learned model share."""

from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.control import Control, ControlOptions
from tabgym.agents.learned_model import LearnedModel
from tabgym.support import checks
from tabgym.support.rng import Purpose, stream

MAX_PLANNING_STEPS = 1_000_000


class ModelOptions(ControlOptions, total=False):
    """The keywords of `ModelBased`."""

    planning_steps: int
    model: str


class ModelBased(Control):
    """Learns a model, and plans with a random stream that acting does not share.

    Args:
        planning_steps: The number of planning updates after each real step.
        model: "counts", which is right in a random world, or the book's "latest".
    """

    off_policy = True
    target_formula = "R + γ max Q(S′, ·)"

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        planning_steps: int = 10,
        model: str = "counts",
        **options: Unpack[ControlOptions],
    ) -> None:
        self.planning_steps = checks.integer(
            "planning_steps", planning_steps, 0, MAX_PLANNING_STEPS
        )
        super().__init__(observation_space, action_space, **options)
        self.model = LearnedModel(self.n_states, self.n_actions, model)
        self.planning_rng = stream(self.seed, Purpose.PLANNING)

    def is_full(self) -> bool:
        return self.model.is_full()
