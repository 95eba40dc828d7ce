"""One-step actor-critic (Sutton & Barto, §13.5)."""

from tabgym.agents.gradient.policy_gradient import PolicyGradient
from tabgym.agents.protocol import Formula


class ActorCritic(PolicyGradient):
    """δ = R + γ V(S′) − V(S) moves the critic V, and the actor by θ ← θ + α δ ∇ ln π(A | S).

    Its critic needs observations that tell the states apart. `PolicyGradient` has the keywords.
    """

    relative_alpha = 0.01
    update_formula = Formula("R + γ V(S′)")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.v[next_state]
        delta = target - self.v[state]
        self.move_toward(state, target)
        self.reinforce(state, action, delta)

    def finish(self, last_state: int, terminated: bool) -> None:
        self.discount = 1.0
