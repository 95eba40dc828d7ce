"""Counts that also tell how uncertain the model is: by confidence bounds, or by a posterior."""

import math

import numpy as np

from tabgym.agents.parts.counts import END, Counts
from tabgym.compiler import unchecked
from tabgym.support.aliases import Floats, Ints


@unchecked
def _worth(state: int, values: Floats, at_end: float) -> float:
    return at_end if state == END else float(values[state])


@unchecked
class BoundedCounts(Counts):
    """Gives what confidence bounds are made of, for a pair that has been tried."""

    def variance(self, state: int, action: int, values: Floats) -> float:
        """The variance of values[s′]. An ending is worth 0."""
        mean, total = self.expected(state, action, values), 0.0
        row = self.newest[state, action]
        while row:
            distance = _worth(self.next_state[row], values, 0.0) - mean
            total += self.count[row] * distance * distance
            row = self.sibling[row]
        return float(total / self.tries[state, action])

    def best_expected(
        self, state: int, action: int, values: Floats, at_end: float, radius: float, top: float
    ) -> float:
        """The most that `expected` is within an L1 `radius` of the counted probabilities.

        Half of the radius moves from the worst outcomes to a state that is worth `top`.
        """
        tries, total = self.tries[state, action], 0.0
        row = self.newest[state, action]
        while row:
            value, left = _worth(self.next_state[row], values, at_end), radius / 2 * tries
            other = self.newest[state, action]
            while other:
                theirs = _worth(self.next_state[other], values, at_end)
                if theirs < value or (theirs == value and other < row):
                    left -= self.count[other]
                other = self.sibling[other]
            moved = min(max(left, 0.0), float(self.count[row]))
            total += moved * top + (self.count[row] - moved) * value
            row = self.sibling[row]
        return float(total / tries)


@unchecked
class PosteriorCounts(Counts):
    """Holds one model that was drawn from the posterior.

    Transitions have a Dirichlet prior with the weight of one step. To keep a draw sparse, all of
    that weight goes to one outcome, the `stray`. Rewards have a normal-gamma prior of that weight.
    """

    columns = (*Counts.columns, "chance")
    per_state = ("stray", "stray_chance", "drawn_reward")
    saved_state = ("chance", *per_state)

    def __init__(self, n_states: int, n_actions: int) -> None:
        super().__init__(n_states, n_actions)
        self.chance: Floats = np.zeros(self.capacity)
        self.stray: Ints = np.zeros((n_states, n_actions), np.int64)
        self.stray_chance: Floats = np.zeros((n_states, n_actions))
        self.drawn_reward: Floats = np.zeros((n_states, n_actions))

    def draw_reward(
        self, state: int, action: int, low: float, high: float, rng: np.random.Generator
    ) -> None:
        """Draw a mean reward. The prior is centred on [low, high], with that width as its scale."""
        n, mean = self.tries[state, action], self.mean_reward[state, action]
        width, offset = high - low, (low + high) / 2 - mean
        squares = self.reward_squares[state, action] + offset * offset * n / (n + 1)
        variance = (width * width + squares / 2) / rng.standard_gamma(1 + n / 2)
        noise = math.sqrt(variance / (n + 1)) * rng.standard_normal()
        self.drawn_reward[state, action] = mean + offset / (n + 1) + noise

    def draw_transitions(
        self, state: int, action: int, stray: int, rng: np.random.Generator
    ) -> None:
        """Draw the probabilities of the outcomes seen, and of `stray`, which is a state or END."""
        total = prior = rng.standard_gamma(1.0)
        row = self.newest[state, action]
        while row:
            self.chance[row] = rng.standard_gamma(float(self.count[row]))
            total += self.chance[row]
            row = self.sibling[row]
        self.stray[state, action], self.stray_chance[state, action] = stray, prior / total
        row = self.newest[state, action]
        while row:
            self.chance[row] /= total
            row = self.sibling[row]

    def drawn_expected(self, state: int, action: int, values: Floats) -> float:
        """`expected`, in the drawn model."""
        total = self.stray_chance[state, action] * _worth(self.stray[state, action], values, 0.0)
        row = self.newest[state, action]
        while row:
            total += self.chance[row] * _worth(self.next_state[row], values, 0.0)
            row = self.sibling[row]
        return float(total)
