"""The counts that both engines keep during a run."""

from collections.abc import Sequence

import numpy as np

from tabgym.compiler import Buffer, unchecked
from tabgym.support.aliases import Array, Floats, Ints
from tabgym.training.history import Episode, require_few_episodes

NO_LIMIT = 2**62


@unchecked
class Tally(Buffer):
    """Counts steps and rewards for either engine. `length` is the number of finished episodes."""

    columns = ("returns", "lengths", "terminated")
    fixed = ("loss_horizon",)

    def __init__(self, episode_limit: int) -> None:
        # Growing interrupts compiled code, which is slow to resume.
        super().__init__(capacity=4096)
        self.returns = np.zeros(self.capacity)
        self.lengths = np.zeros(self.capacity, np.int64)
        self.terminated = np.zeros(self.capacity, bool)
        self.episode_limit = episode_limit
        self.steps, self.episode_steps, self.episode_return = 0, 0, 0.0
        self.in_episode = False
        self.total_reward = 0.0
        self.note_totals_at([])
        self.charge_by(np.zeros((0, 0, 0)), 0)

    def charge_by(self, losses: Floats, horizon: int) -> None:
        """Have `charge` add up these losses, which go by (steps left, state, action)."""
        self.losses, self.loss_horizon = losses, horizon
        self.lost, self.lossless_steps = 0.0, 0

    def charge(self, state: int, action: int) -> None:
        """Add the loss of the step just counted. The last table holds for longer times too."""
        left = max(0, min(self.loss_horizon - self.episode_steps, len(self.losses) - 1))
        loss = float(self.losses[left, state, action])
        self.lost += loss
        if loss == 0:
            self.lossless_steps += 1

    def note_totals_at(self, steps: Sequence[int]) -> None:
        """Have `totals` record the reward earned by each of these ascending step counts."""
        self.marks, self.totals = np.array([*steps, NO_LIMIT]), np.zeros(len(steps))
        self.marked, self.next_mark = 0, int(self.marks[0])

    def count_step(self, reward: float) -> bool:
        """Count a step, and return whether the episode has used up its time."""
        self.steps += 1
        self.episode_steps += 1
        self.episode_return += reward
        self.total_reward += reward
        if self.steps == self.next_mark:
            self.totals[self.marked] = self.total_reward
            self.marked += 1
            self.next_mark = int(self.marks[self.marked])
        return self.episode_steps >= self.episode_limit

    def count_episode(self, terminated: bool) -> None:
        """Record the episode that has just ended."""
        self.returns[self.length] = self.episode_return
        self.lengths[self.length] = self.episode_steps
        self.terminated[self.length] = terminated
        self.length += 1
        self.episode_steps, self.episode_return, self.in_episode = 0, 0.0, False

    def grow(self) -> None:
        """A budget of steps does not tell in advance how many episodes it will hold."""
        require_few_episodes(self.length)
        super().grow()

    def reward_curve(self) -> tuple[Ints, Floats]:
        """The marks that were passed and the last step, with the reward earned by each."""
        passed = self.marks[: self.marked] < self.steps
        marks = np.append(self.marks[: self.marked][passed], self.steps)
        totals = np.append(self.totals[: self.marked][passed], self.total_reward)
        return marks[marks > 0], totals[marks > 0]

    def finished(self, is_reused: bool) -> list[Array]:
        """The columns without their spare rows. They are copied, unless that would gain nothing."""
        columns = [getattr(self, name)[: self.length] for name in self.columns]
        is_copied = is_reused or 2 * self.length < self.capacity
        return [column.copy() for column in columns] if is_copied else columns

    def last_episode(self) -> Episode:
        """The episode that finished last."""
        last = self.length - 1
        return Episode(self.length, *(getattr(self, name)[last].item() for name in self.columns))
