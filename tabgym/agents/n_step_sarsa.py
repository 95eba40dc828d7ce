"""n-step Sarsa (Sutton & Barto, §7.2)."""

from tabgym.agents.n_step_control import NStepControl


class NStepSarsa(NStepControl):
    """Moves Q(Sₜ, Aₜ) toward Rₜ₊₁ + … + γⁿ⁻¹ Rₜ₊ₙ + γⁿ Q(Sₜ₊ₙ, Aₜ₊ₙ)."""

    target_formula = "R₁ + … + γⁿ Q(Sₙ, Aₙ)"

    def bootstrap(self, next_state: int) -> float:
        return self.next_value(next_state)

    def compute_returns(self) -> None:
        self.recent.discount(self.gamma, self.tail)
