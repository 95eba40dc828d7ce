"""The class of the user's agent in tests/formats/1/own.npz."""

from tabgym.agents import QLearning, SarsaLambda


class Coached(SarsaLambda):
    """Has a required keyword, a table, a list, and another agent inside it."""

    def __init__(self, observation_space, action_space, *, temperature, **options):
        super().__init__(observation_space, action_space, **options)
        self.temperature, self.queue, self.totals = temperature, [], self.new_values()
        self.coach = QLearning(observation_space, action_space, alpha=1, seed=0)

    def learn(self, state, action, reward, next_state, terminated):
        self.queue.append((state, action))
        self.totals[state] += reward
        self.coach.update(state, action, reward, next_state, terminated, False)
        super().learn(state, action, reward / self.temperature, next_state, terminated)
