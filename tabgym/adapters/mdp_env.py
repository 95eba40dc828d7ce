"""tabgym's own environments, which already step a simulator."""

from typing import Any

from tabgym.adapters.known import KnownAdapter
from tabgym.errors import NoModelError
from tabgym.mdp.env import MDPEnv
from tabgym.mdp.model import Model
from tabgym.mdp.simulator import Simulator, mask_of
from tabgym.support.aliases import Array


class MDPEnvAdapter(KnownAdapter):
    """The adapter of `MDPEnv`, and so of every world in `tabgym.envs`."""

    classes = (MDPEnv,)
    methods = ("step", "reset", "_observe")
    core: MDPEnv[Model]

    def model(self, seconds: float | None = None, progress: bool | None = None) -> Model:
        """Return the environment's own model, unless it changes."""
        if self.core.changes:
            raise NoModelError(
                "the world changes as time passes; env.unwrapped.mdp is its present layout"
            )
        return self.core.mdp

    def present_model(self, seconds: float | None = None, progress: bool | None = None) -> Model:
        return self.core.mdp

    def take_over(self, observation: Any, episode_steps: int | None) -> Simulator:
        self.core.simulator.rng = self.core.np_random
        return self.core.simulator

    def _restore_core(self) -> tuple[Any, Array | None]:
        simulator = self.core.simulator
        return self.core.phases[0].states.decode(simulator.observation()), mask_of(simulator)
