"""What the agents that plan with a learned model share."""

from typing import ClassVar, Unpack

import numpy as np

from tabgym.agents.base import Space
from tabgym.agents.control import Control, ControlOptions
from tabgym.agents.protocol import Formula
from tabgym.agents.settings import checked
from tabgym.parts.learned_model import KINDS, LearnedModel
from tabgym.support import checks
from tabgym.support.rng import Purpose

MAX_PLANNING_STEPS = 1_000_000


class ModelOptions(ControlOptions, total=False):
    """The keywords of `ModelBased`."""

    planning_steps: int
    model: str


class ModelBased(Control):
    """Learns a model, and plans with a random stream that acting does not share.

    `DynaQ` describes the keywords.
    """

    saved_settings: ClassVar[tuple[str, ...]] = ("planning_steps", "model")
    saved_state: ClassVar[tuple[str, ...]] = ("learned_model", "planning_rng")
    streams = Control.streams | {"planning_rng": Purpose.PLANNING}
    planning_rng: np.random.Generator
    off_policy = True
    update_formula = Formula("R + γ max Q(S′, ·)", real_updates=1)

    planning_steps = checked(checks.integer, 0, MAX_PLANNING_STEPS)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        planning_steps: int = 10,
        model: str = "counts",
        **options: Unpack[ControlOptions],
    ) -> None:
        self.planning_steps = planning_steps
        super().__init__(observation_space, action_space, **options)
        self.learned_model = LearnedModel(self.n_states, self.n_actions, model)

    @property
    def model(self) -> str:
        """The kind of model that it learns."""
        return KINDS[self.learned_model.latest_only]

    def model_target(self, state: int, action: int) -> float:
        """R + γ max Q(S′, ·), as the model expects it to be after a pair that has been tried."""
        return self.learned_model.target(state, action, self.gamma, self.max_value)
