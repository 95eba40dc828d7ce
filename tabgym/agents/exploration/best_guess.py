"""The optimal action values of the model that counts describe."""

import numpy as np

from tabgym.agents.parts.counts import END, Counts
from tabgym.compiler import Compilable, unchecked
from tabgym.mdp import MDP, Outcomes
from tabgym.support.aliases import Bools, Floats

# An estimated model may have loops with no finite total, so γ = 1 is taken to be this.
NEARLY_ONE = 1 - 1e-8
UNTRIED = float(np.finfo(float).min)


@unchecked
class BestGuess(Compilable):
    """Keeps the last result of `solve_counts`, which is needed only when someone asks for it.

    Attributes:
        ranking: The action values, with the lowest of all numbers where there is none.
    """

    def __init__(self) -> None:
        self.ranking: Floats = np.zeros((0, 0))
        self._solved_for: tuple[object, ...] = ()

    def refresh(self, counts: Counts, legal: Bools, gamma: float, steps: int) -> None:
        """Solve again if there has been a step, or a new γ or a new row, since the last time."""
        if self._solved_for != (question := (steps, gamma, len(legal))):
            q = solve_counts(counts, legal, gamma)
            self.ranking, self._solved_for = np.where(np.isnan(q), UNTRIED, q), question

    def q(self) -> Floats:
        """The action values, with NaN where there is none."""
        return np.where(self.ranking == UNTRIED, np.nan, self.ranking)


def solve_counts(counts: Counts, legal: Bools, gamma: float) -> Floats:
    """Solve the counted model exactly. A pair that is not both legal and tried gets NaN.

    A state where nothing has been tried is taken to be as bad as anything could be: it repeats the
    worst mean reward, or ends at once with it if that is positive and endings have been seen.
    """
    from tabgym.planning import solve

    q, n_actions = np.full(legal.shape, np.nan), legal.shape[1]
    pair, next_state, count = counts.transitions(legal)
    if not len(pair):
        return q
    state, action = np.divmod(pair, n_actions)
    reward, ends = counts.mean_reward[state, action], next_state == END
    # With no endings a constant added to the rewards changes no choice, but would cost precision.
    shift = 0.0 if ends.any() else reward.min()
    scale = np.abs(reward - shift).max() or 1.0
    reward = (reward - shift) / scale

    # The model has only the states that were acted in, and one more that stands for all the rest.
    # Numbering them as they were met makes the rounding the same whatever their own numbers are.
    acted = state[np.sort(np.unique(state, return_index=True)[1])]
    rest = len(acted)
    number = np.full(len(legal), rest)
    number[acted] = np.arange(rest)
    outcomes = Outcomes(
        np.append(number[state] * n_actions + action, rest * n_actions),
        np.append(count / counts.tries.ravel()[pair], 1.0),
        np.append(np.where(ends, rest, number[next_state]), rest),
        np.append(reward, reward.min()),
        np.append(ends, reward.min() > 0),
    )
    order = outcomes.pair.argsort(kind="stable")
    outcomes = Outcomes(*(column[order] for column in outcomes))
    gamma = min(gamma, NEARLY_ONE)
    solved = solve(MDP(rest + 1, n_actions, outcomes, 0), gamma).q[:rest]
    q[acted] = np.where(np.isfinite(solved), solved, np.nan) * scale + shift / (1 - gamma)
    return q
