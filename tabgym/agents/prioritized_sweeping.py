"""Prioritized sweeping (Sutton & Barto, §8.4)."""

from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.model_based import ModelBased, ModelOptions
from tabgym.parts.queue import PriorityQueue
from tabgym.support import checks


class PrioritizedSweeping(ModelBased):
    """Plans on the pairs whose values would change most, working back through predecessors.

    A real step only queues its pair. The model's targets have no noise, so α defaults to 1.
    `updates` counts the planning updates made.

    Args:
        theta: The smallest change worth queueing.
    """

    default_alpha = 1.0
    target_formula = "model's R + γ max Q(S′, ·)"

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        theta: float = 1e-6,
        **options: Unpack[ModelOptions],
    ) -> None:
        self.theta = checks.number("theta", theta, 0)
        super().__init__(observation_space, action_space, **options)
        self.queue = PriorityQueue(self.q.size)
        self.updates = 0

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        model = self.model
        if self.planning_steps == 0:  # Nothing would leave the queue: learn from the step itself.
            target = reward if terminated else reward + self.gamma * self.max_value(next_state)
            self.move_toward(state, action, target)
        model.record(state, action, reward, next_state, terminated)
        self.consider(state * self.n_actions + action)
        for _ in range(self.planning_steps):
            if self.queue.length == 0:
                break
            s, a = divmod(self.queue.pop(), self.n_actions)
            self.move_toward(s, a, model.target(self, self.q, s, a))
            self.updates += 1
            predecessor = model.inbound[s]
            while predecessor:
                self.consider(model.pair[predecessor])
                predecessor = model.next_inbound[predecessor]

    def consider(self, pair: int) -> None:
        state, action = divmod(pair, self.n_actions)
        priority = abs(self.model.target(self, self.q, state, action) - self.q[state, action])
        if priority > self.theta:
            self.queue.push(pair, priority)
