"""The rollout algorithm (Sutton & Barto, Section 8.10)."""

from tabgym.agents.search.searcher import Searcher


class Rollout(Searcher):
    """Values each action by taking it on the model, and then following the rollout policy.

    It makes `simulations` of them for each action. This is one step of policy improvement: it comes
    to do at least as well as the rollout policy, but need not become optimal. See `Searcher`.
    """

    def search(self, state: int) -> None:
        for action in range(self.n_actions):
            if not self.masking.allows(state, action):
                continue
            for _ in range(self.simulations):
                reward, after, ended = self.sample_model.step(state, action, self.planning_rng)
                following = 0.0 if ended else self.rollout(after)
                self.average_in(state, action, reward + self.gamma * following)
