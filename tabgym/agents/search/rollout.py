from tabgym.agents.search.searcher import Searcher


class Rollout(Searcher):
    """The rollout algorithm, which plans on a given model as it acts (Sutton & Barto, §8.10).

    It values each action by taking it on the model and then following the rollout policy, and it
    takes the best. This is one step of policy improvement: it comes to do at least as well as the
    rollout policy, but need not become optimal.

    The book's version discards most or all of what a search found. This one keeps the mean of each
    pair's returns in `q`, so that there is a policy to grade and show: `act(greedy=True)` follows
    `q` as it stands, and makes no new search.

    Args:
        model: The environment, id or MDP to simulate. The agent keeps, and saves, its own copy.
        simulations: How many rollouts it makes of each action before it chooses one.
        depth: The most steps in a rollout.
        rollout_policy: An action index for each state, or an (S, A) table of probabilities. By
            default all legal actions are equally likely.
        gamma: The discount γ, from 0 to 1.
        **options: The keywords of `Agent`, which are `seed` and `max_states`.
    """

    def _search(self, state: int) -> None:
        for action in range(self.n_actions):
            if not self._masking.allows(state, action):
                continue
            for _ in range(self.simulations):
                reward, after, ended = self._sample_model.step(state, action, self._planning_rng)
                following = 0.0 if ended else self._rollout(after)
                self._average_in(state, action, reward + self.gamma * following)
