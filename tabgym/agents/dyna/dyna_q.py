from tabgym.agents.dyna.model_based import ModelBased


class DynaQ(ModelBased):
    """Dyna-Q, which learns a model and plans with it (Sutton & Barto, §8.2).

    It makes Q-learning's update for each real step. It then draws pairs that it has tried, and
    moves each toward the R + γ max Q(S′, ·) that its model expects.

    Args:
        planning_steps: The number of planning updates after each real step.
        model: "counts" predicts outcomes as often as they occurred, which is right in a random
            world. "latest" is the book's model, which predicts the last outcome.
        **options: The keywords of `Control`.
    """

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.max_value(next_state)
        self.move_toward(state, action, target)
        self._learned_model.record(state, action, reward, next_state, terminated)
        for _ in range(self.planning_steps):
            s = self._learned_model.random_state(self._planning_rng)
            a = self._learned_model.random_action(s, self._planning_rng)
            self.move_toward(s, a, self._model_target(s, a))
