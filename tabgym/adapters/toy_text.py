"""Gymnasium's toy-text environments that step by their table `P`."""

from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from tabgym.adapters.known import KnownAdapter
from tabgym.errors import NoModelError, NotCompilableError
from tabgym.mdp.model import Model
from tabgym.mdp.simulator import Simulator, mask_of
from tabgym.readers.functions import from_dict
from tabgym.support.aliases import Array, Bools


class ToyTextAdapter(KnownAdapter):
    """The adapter of FrozenLake, CliffWalking and Taxi."""

    classes = (FrozenLakeEnv, CliffWalkingEnv, TaxiEnv)
    methods = ("step", "reset", "action_mask")

    def require_known_dynamics(self) -> None:
        """Refuse fickle Taxi as well."""
        super().require_known_dynamics()
        if getattr(self.core, "fickle_passenger", False):
            raise NoModelError("a fickle passenger changes destination, which Taxi's P leaves out")

    def model(self, seconds: float | None = None, progress: bool | None = None) -> Model:
        """Read `P` as it now stands."""
        core = self.core
        model = from_dict(core.P, core.initial_state_distrib)
        shape = (core.observation_space.n, core.action_space.n)
        if model.legal.shape != shape or not model.legal.all():
            raise NoModelError("P does not cover the environment's spaces")
        return model

    def take_over(self, observation: Any, episode_steps: int | None) -> Simulator:
        self._simulator.state, self._simulator.rng = int(self.core.s), self.core.np_random
        return self._simulator

    def _restore_core(self) -> tuple[int, Array | None]:
        self.core.s = self._simulator.state
        return self._simulator.state, mask_of(self._simulator)

    @cached_property
    def _simulator(self) -> Simulator:
        try:
            return Simulator([self.model()], masks=advisory_masks(self.core))
        except ValueError as error:
            raise NotCompilableError(f"the environment's P is not a valid model: {error}") from None


def advisory_masks(env: Env) -> Bools | None:
    """Taxi's masks, which mark actions that change nothing although they are legal."""
    core = env.unwrapped
    if not isinstance(core, TaxiEnv):
        return None
    return np.array([core.action_mask(state) for state in range(len(core.P))], bool)


def cliff_cells(core: CliffWalkingEnv) -> Bools:
    """Which cells of Gymnasium's CliffWalking are cliff, in rows and columns."""
    return np.asarray(core._cliff)
