"""The base of agents whose discount may be changed at any time."""

from functools import partial
from typing import Unpack

from tabgym.agents.bases.agent import Agent, AgentOptions
from tabgym.agents.reports.learner import Dial
from tabgym.compiler.intrinsics import is_compiled
from tabgym.support import checks
from tabgym.support.aliases import Space


class DiscountOptions(AgentOptions, total=False):
    """The keywords of `Discounted`."""

    gamma: float


class Discounted(Agent):
    """An agent that seeks a discounted return. It also takes the keywords of `Agent`.

    Args:
        gamma: The discount γ, from 0 to 1.
    """

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        gamma: float = 0.99,
        **options: Unpack[AgentOptions],
    ) -> None:
        self._gamma = checks.number("gamma", gamma, 0, 1)
        super().__init__(observation_space, action_space, **options)

    @property
    def gamma(self) -> float:
        """The discount. It may be changed at any time, and learning goes on from where it is."""
        return self._gamma

    @gamma.setter
    def gamma(self, gamma: float) -> None:
        if not is_compiled():
            gamma = checks.number("gamma", gamma, 0, 1)
            self._gamma = getattr(self, "_gamma", gamma)  # The constructor may be yet to run.
        elif not 0 <= gamma <= 1:
            raise ValueError("gamma must be from 0 to 1")
        if gamma != self._gamma:
            self._gamma = float(gamma)
            self.adapt_to_gamma()

    def adapt_to_gamma(self) -> None:
        """Bring whatever was worked out from γ into line with a new one."""

    def tuning_dials(self, state: int) -> dict[str, Dial]:
        if self.gamma is None:  # A subclass seeks the average reward.
            return {}
        return {"gamma": Dial("γ", self.gamma, 1, partial(setattr, self, "gamma"))}
