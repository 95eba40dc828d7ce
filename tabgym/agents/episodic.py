"""What the methods that learn at the end of an episode share."""

from tabgym.agents.base import Agent
from tabgym.agents.trajectory import MAX_STEPS, Trajectory


class Episodic(Agent):
    """Stores the steps in `episode`, for `finish` to learn from."""

    episode: Trajectory

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.annotate(state, action)
        self.episode.append(state, action, reward)
        if self.episode.length == MAX_STEPS and not terminated:
            self.finish(next_state, False)

    def annotate(self, state: int, action: int) -> None:
        """Note anything else about the step that is about to be stored."""

    def is_full(self) -> bool:
        return self.episode.is_full()
