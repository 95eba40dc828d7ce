"""n-step tree backup (Sutton & Barto, §7.5)."""

from tabgym.agents.n_step_control import NStepControl


class TreeBackup(NStepControl):
    """Off-policy n-step control without importance sampling, for the greedy policy π.

    Gₜ = Rₜ₊₁ + γ [Σ π(a | Sₜ₊₁) Q(Sₜ₊₁, a) over the actions not taken + π(Aₜ₊₁ | Sₜ₊₁) Gₜ₊₁].
    """

    off_policy = True
    target_formula = "tree-backup G"

    def bootstrap(self, next_state: int) -> float:
        return self.max_value(next_state)

    def compute_returns(self) -> None:
        recent, following = self.recent, self.tail
        for t in range(recent.length - 1, -1, -1):
            g = recent.returns[t] = recent.rewards[t] + self.gamma * following
            taken = self.greedy_chance(recent.states[t], recent.actions[t])
            following = (1 - taken) * self.max_value(recent.states[t]) + taken * g
