"""Dyna-Q (Sutton & Barto, §8.2)."""

from tabgym.agents.dyna.model_based import ModelBased


class DynaQ(ModelBased):
    """Q-learning on each real step, then on pairs drawn from a learned model."""

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.max_value(next_state)
        self.move_toward(state, action, target)
        self.learned_model.record(state, action, reward, next_state, terminated)
        for _ in range(self.planning_steps):
            s = self.learned_model.random_state(self.planning_rng)
            a = self.learned_model.random_action(s, self.planning_rng)
            self.move_toward(s, a, self.model_target(s, a))
