"""What a fixed policy does in the long run."""

from numpy.typing import ArrayLike

from tabgym.mdp import MDP
from tabgym.planning.average.criterion import Average
from tabgym.planning.average.long_run import LongRun
from tabgym.planning.average.process import Process
from tabgym.planning.bellman import policy_table
from tabgym.planning.policy_value import PolicyGain
from tabgym.planning.problem import Problem, as_mdp
from tabgym.support.arrays import Floats


def evaluate_average(mdp: MDP, table: Floats, tol: float | None = None) -> PolicyGain:
    """The gain and the bias of an (S, A) policy table."""
    criterion = Average(mdp, tol)
    long_run = LongRun(criterion.process.mixing(table))
    figures = criterion.figures(long_run)
    return PolicyGain(**figures, error_bound=criterion.proven_error(long_run.chain, long_run))


def stationary_distribution(mdp: Problem, policy: ArrayLike) -> Floats:
    """Return the long-run share of steps that a policy spends in each state, from the start.

    An ending restarts the episode, and a time limit is ignored.

    Args:
        mdp: An MDP, an environment or an id.
        policy: Action indices, or an (S, A) table of probabilities.

    Returns:
        A share for each state. The shares sum to 1.
    """
    mdp = as_mdp(mdp)
    return LongRun(Process.of(mdp).mixing(policy_table(mdp, policy))).shares_from_start()[:-1]
