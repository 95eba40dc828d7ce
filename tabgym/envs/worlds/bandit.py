"""The ten-armed testbed (Sutton & Barto, §2.3)."""

import numpy as np

from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP, Outcomes
from tabgym.support import checks
from tabgym.support.aliases import Floats
from tabgym.support.rng import Purpose, stream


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
    """

    def __init__(
        self,
        arms: int = 10,
        mean: float = 0.0,
        sd: float = 1.0,
        bernoulli: bool = False,
        problem: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.arms = checks.integer("arms", arms, 1, 1_000_000)
        self.mean, self.sd = checks.number("mean", mean), checks.number("sd", sd, 0)
        self.bernoulli = checks.flag("bernoulli", bernoulli)
        if bernoulli and (mean, sd) != (0, 1):
            raise ValueError("Bernoulli arms pay 1 or 0: leave out mean and sd")
        self.varies_with_seed = problem is None
        first = 0 if problem is None else checks.integer("problem", problem)
        super().__init__(self.model_for(first), render_mode)

    @property
    def means(self) -> Floats:
        """The expected reward of each arm."""
        return np.array(self.mdp.reward[0])

    def model_for(self, seed: int) -> MDP:
        """Draw the arms, on a stream of their own so that they do not depend on the rewards."""
        rng, arm = stream(seed, Purpose.PROBLEM), np.arange(self.arms)
        if self.bernoulli:
            wins = rng.random(self.arms)
            chance = np.column_stack([wins, 1 - wins]).ravel()
            arm, reward, noise = arm.repeat(2), np.tile([1.0, 0.0], self.arms), None
        else:
            chance, reward = np.ones(self.arms), rng.normal(self.mean, 1, self.arms)
            noise = np.full((1, self.arms), self.sd)
        outcomes = Outcomes(arm, chance, np.zeros_like(arm), reward, np.ones(len(arm), bool))
        return MDP(1, self.arms, outcomes, reward_sd=noise)

    def text(self) -> str:
        """List the arms' means."""
        return "means: " + " ".join(f"{mean:.2f}" for mean in self.means)

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import signed_bars

        return signed_bars("Mean reward of each arm", self.means.tolist())
