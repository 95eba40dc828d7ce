"""Asynchronous value iteration (Sutton & Barto, §4.5)."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from tabgym.envs.factory import Problem
from tabgym.planning.methods.backups import Backups
from tabgym.planning.methods.solver import Solver
from tabgym.planning.methods.sweeper import Stopping
from tabgym.support import checks
from tabgym.support.aliases import Floats
from tabgym.support.rng import Purpose, stream


class AsynchronousValueIteration(Solver):
    """Value iteration in place, one state at a time.

    Args:
        order: "forward", "backward", "random" for a new shuffle in every sweep, or a sequence of
            states that names each at least once.
        seed: Seeds the shuffles.
        stopping: These, `mdp` and `gamma` are as for `Sweeper`.
    """

    name = "asynchronous"

    def __init__(
        self,
        mdp: Problem,
        gamma: float = 0.99,
        *,
        order: str | ArrayLike = "forward",
        seed: int | None = 0,
        **stopping: Unpack[Stopping],
    ) -> None:
        super().__init__(mdp, gamma, **stopping)
        self.backups = Backups.of(self.mdp, self.gamma)
        self._given = {"order": order, "seed": seed}
        self.rng, states = None, np.arange(self.mdp.n_states)
        if isinstance(order, str):
            checks.choice("order", order, ("forward", "backward", "random"))
            self.rng = stream(seed, Purpose.PLANNING) if order == "random" else None
            order = states[::-1] if order == "backward" else states
        if not np.isin(order, states).all() or not np.isin(states[self.mdp.live], order).all():
            raise ValueError(f"order must name every state in range({len(states)}) and no other")
        self.order = np.array(order, np.int64).ravel()

    def sweep(self) -> Floats:
        """Update the states in `order`, each seeing the updates before it."""
        if self.rng:
            self.rng.shuffle(self.order)
        return self.backups.swept(self.v, self.order)

    def settings(self) -> dict[str, Any]:
        return super().settings() | self._given
