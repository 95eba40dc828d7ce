"""The ten-armed testbed (Sutton & Barto, §2.3 and Exercise 2.5)."""

from typing import Any

import numpy as np

from tabgym.compiler import unchecked
from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP, Outcomes
from tabgym.mdp.simulator import Simulator
from tabgym.support import checks
from tabgym.support.aliases import Floats
from tabgym.support.rng import Purpose, stream


@unchecked
class Drifting(Simulator):
    """A bandit's pulls, after each of which every arm's mean takes a random step."""

    def __init__(self, mdp: MDP, drift: float) -> None:
        super().__init__([mdp])
        self.drift, self.first_means, self.reward = drift, self.reward, self.reward.copy()

    def step(self, action: int) -> tuple[float, bool]:
        reward, terminated = super().step(action)
        for arm in range(self.n_actions):
            self.reward[arm] += self.drift * self.rng.standard_normal()
        return reward, terminated

    def moment(self) -> Any:
        return self.clock, self.reward.copy()

    def go_back(self, moment: Any = None) -> None:
        self.clock, self.reward[:] = moment or (0, self.first_means)


class Bandit(World):
    """Arms with unknown mean rewards. Each seed that `reset` is given stands for other arms.

    Until it is given a seed, it has the arms of seed 0. `evaluate` keeps those of an earlier seed.

    Observation: Discrete(1).
    Actions: Discrete(arms).
    Rewards: Gaussian around the arm's mean, which is drawn from N(mean, 1).
    Episodes: Each is one pull.

    Args:
        arms: The number of arms.
        mean: The centre of the Gaussian arms' means.
        sd: The standard deviation of a Gaussian arm's reward.
        bernoulli: Pay 1 or 0 instead, with chances that are drawn uniformly.
        problem: Keep the arms of this seed, whatever `reset` is given.
        drift: If above 0, the means all start at `mean`, and after each pull each takes a Gaussian
            step with this deviation. A seeded reset starts them again.
    """

    def __init__(
        self,
        arms: int = 10,
        mean: float = 0.0,
        sd: float = 1.0,
        bernoulli: bool = False,
        problem: int | None = None,
        render_mode: str | None = None,
        drift: float = 0.0,
    ) -> None:
        self.arms = checks.integer("arms", arms, 1, 1_000_000)
        self.mean, self.sd = checks.number("mean", mean), checks.number("sd", sd, 0)
        self.bernoulli = checks.flag("bernoulli", bernoulli)
        if bernoulli and (mean, sd) != (0, 1):
            raise ValueError("Bernoulli arms pay 1 or 0: leave out mean and sd")
        self.drift = checks.number("drift", drift, 0)
        if drift and (bernoulli or problem is not None):
            raise ValueError(
                "drifting arms are Gaussian and start equal: leave out bernoulli and problem"
            )
        self.varies_with_seed = problem is None and not drift
        first = 0 if problem is None else checks.integer("problem", problem)
        super().__init__(self.model_for(first), render_mode)
        if drift:
            self.simulator = Drifting(self.phases[0], self.drift)
        self._present = self.phases[0]

    @property
    def changes(self) -> bool:
        return self.drift > 0

    @property
    def mdp(self) -> MDP:
        if not self.drift:
            return self.phases[0]
        if not np.array_equal(self._present.reward[0], self.simulator.reward):
            self._present = self._gaussian(self.simulator.reward.copy())
        return self._present

    @property
    def means(self) -> Floats:
        """The expected reward of each arm."""
        return np.array(self.mdp.reward[0])

    def model_for(self, seed: int) -> MDP:
        """Draw the arms, on a stream of their own so that they do not depend on the rewards."""
        rng = stream(seed, Purpose.PROBLEM)
        if not self.bernoulli:
            return self._gaussian(rng.normal(self.mean, 0 if self.drift else 1, self.arms))
        wins, arm = rng.random(self.arms), np.arange(self.arms).repeat(2)
        chance, reward = np.column_stack([wins, 1 - wins]).ravel(), np.tile([1.0, 0.0], self.arms)
        return MDP(1, self.arms, Outcomes(arm, chance, 0 * arm, reward, np.ones(len(arm), bool)))

    def _gaussian(self, means: Floats) -> MDP:
        arm, sure = np.arange(self.arms), np.ones(self.arms)
        outcomes = Outcomes(arm, sure, 0 * arm, means, sure > 0)
        return MDP(1, self.arms, outcomes, reward_sd=np.full((1, self.arms), self.sd))

    def text(self) -> str:
        """List the arms' means."""
        return "means: " + " ".join(f"{mean:.2f}" for mean in self.means)

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import signed_bars

        return signed_bars("Mean reward of each arm", self.means.tolist())
