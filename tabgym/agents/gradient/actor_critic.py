from tabgym.agents.gradient.policy_gradient import PolicyGradient
from tabgym.agents.reports.learner import Formula


class ActorCritic(PolicyGradient):
    """One-step actor-critic (Sutton & Barto, §13.5).

    δ = R + γ V(S′) − V(S) moves the critic V, and moves the actor by θ ← θ + α δ ∇ ln π(A | S). The
    critic needs observations that tell the states apart.

    The policy π is a softmax over the preferences θ, which are `theta`. It stays random, so
    `act(greedy=True)` and `grade` follow its probabilities.

    Args:
        value_alpha: The step size of V, as a number or a schedule. The default is 1 / visits^0.6.
        discount_updates: Whether to scale the policy's update by γ^t, as the book does. It is off
            by default, since nothing would be learned late in a long episode.
        **options: `alpha`, `gamma`, `initial_value`, `seed` and `max_states`. `alpha` is the
            policy's step size, and may be above 1. Its default is not the book's: it is 0.01 over
            the size of a state's recent errors, which suits rewards of any scale.
    """

    _relative_alpha = 0.01
    update_formula = Formula("R + γ V(S′)", "value_alpha")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.v[next_state]
        delta = target - self.v[state]
        self.move_toward(state, target)
        self._reinforce(state, action, delta)

    def finish(self, last_state: int, terminated: bool) -> None:
        self._discount = 1.0
