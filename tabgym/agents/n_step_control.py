"""What the n-step control methods share: when updates happen."""

from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.control import Control, ControlOptions
from tabgym.agents.trajectory import Trajectory
from tabgym.support import checks


class NStepControl(Control):
    """Updates each pair n steps later, and the last few pairs when the episode ends."""

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        n: int = 4,
        **options: Unpack[ControlOptions],
    ) -> None:
        self.n = checks.integer("n", n, 1)
        super().__init__(observation_space, action_space, **options)
        self.recent = Trajectory()
        self.tail = 0.0

    def bootstrap(self, next_state: int) -> float:
        """The value of what follows the newest step."""
        raise NotImplementedError

    def compute_returns(self) -> None:
        """Fill in `recent.returns`, given that `tail` follows the newest step."""
        raise NotImplementedError

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        recent = self.recent
        recent.append(state, action, reward)
        self.tail = 0.0 if terminated else self.bootstrap(next_state)
        if recent.length >= self.n and not terminated:
            self.compute_returns()
            self.move_toward(recent.states[0], recent.actions[0], recent.returns[0])
            recent.drop_oldest()

    def finish(self, last_state: int, terminated: bool) -> None:
        recent = self.recent
        self.compute_returns()
        for t in range(recent.length):
            self.move_toward(recent.states[t], recent.actions[t], recent.returns[t])
        recent.clear()

    def is_full(self) -> bool:
        return self.recent.is_full()
