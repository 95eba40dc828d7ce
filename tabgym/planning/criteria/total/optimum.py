"""V*, a policy that earns it, and a proven bound: the compiled iteration and the help it needs."""

import sys
from typing import NamedTuple

import numpy as np

from tabgym.compiler import run_kernel
from tabgym.errors import ConvergenceError
from tabgym.mdp import MDP
from tabgym.mdp.model import Outcomes
from tabgym.planning.chains.chain import Chain
from tabgym.planning.criteria.total.iteration import (
    ABOVE,
    CUT_SHORT,
    FRESH,
    UNPROVEN,
    VALUES,
    ComponentIteration,
)
from tabgym.planning.criteria.total.precise import (
    EndlessGainError,
    TooMuchWorkError,
    solve_precisely,
)
from tabgym.planning.criteria.total.proof import DESCENT
from tabgym.planning.criteria.total.quotient import Quotient
from tabgym.planning.criteria.total.shortest_path import ShortestPath, endless_gain
from tabgym.planning.precision import EPS, overflow
from tabgym.planning.progress import report_progress
from tabgym.policies.tables import one_hot
from tabgym.support.aliases import Floats, Ints


class Optimum(NamedTuple):
    """Both V* and the values of `policy` are within `error_bound` of `v`.

    `rounds` is the most policies that were evaluated in any one component.
    """

    v: Floats
    policy: Ints
    error_bound: float
    rounds: int


def find_optimum(
    paths: ShortestPath, tol: float | None, start: Ints | None = None, limit: int | None = None
) -> Optimum:
    """Solve `paths.mdp`, beginning with the policy `start` wherever that can end.

    Raises:
        UnboundedError: If a policy can gain for ever.
        ConvergenceError: If the values overflow, are too badly conditioned to be proven, or take
            more than `limit` rounds in one component.
    """
    mdp, quotient = paths.mdp, Quotient(paths)
    wanted = np.zeros(0, bool) if start is None else one_hot(mdp, start).ravel() > 0
    most_rounds = min(limit or sys.maxsize, sys.maxsize)  # Compiled integers have 64 bits.
    iteration = ComponentIteration(quotient, wanted, np.inf if tol is None else tol, most_rounds)
    with np.errstate(over="ignore", invalid="ignore"):
        while iteration.lo < quotient.n_nodes:
            run_kernel(ComponentIteration.run, iteration, work=100 * len(mdp.outcomes.pair))
            report_progress(iteration.lo / quotient.n_nodes)
            while iteration.stage != FRESH:
                if iteration.stage == CUT_SHORT:
                    raise ConvergenceError(
                        f"the policy was still improving after {limit:,} rounds: "
                        "raise max_iterations"
                    )
                if iteration.stage >= UNPROVEN:
                    _finish_precisely(paths, iteration)
                elif _evaluate_by_chain(paths, iteration):
                    break
    v, margins = iteration.found[VALUES], iteration.found[ABOVE:]
    if not np.isfinite(v).all():
        raise overflow()
    policy = paths.policy_taking(quotient.pair[iteration.policy])
    bound = np.inf if np.isnan(widest := margins.max()) else max(float(widest), 0.0)
    return Optimum(v[quotient.node_of], policy, bound, iteration.longest)


def _evaluate_by_chain(paths: ShortestPath, iteration: ComponentIteration) -> bool:
    """Make the evaluation that the iteration has paused at. False if its policy never ends."""
    quotient, proof, lo, hi = iteration.quotient, iteration.proof, iteration.lo, iteration.hi
    found = iteration.found[iteration.stage]
    is_values = iteration.stage == VALUES
    policy, pay = (iteration.policy, quotient.reward) if is_values else (proof.policy, proof.pay)
    chain = _chain(quotient, lo, policy[lo:hi], pay, found)
    if chain is not None and chain.can_end().all():
        found[lo:hi], iteration.is_dense = chain.values(1.0), True
        return True
    if is_values:
        _refuse_gain(paths, iteration, policy)
    iteration.fail()
    return False


def _refuse_gain(paths: ShortestPath, iteration: ComponentIteration, policy: Ints) -> None:
    """Raise if a policy on the current component has a loop that gains more than rounding could."""
    quotient, lo, hi = iteration.quotient, iteration.lo, iteration.hi
    chain = _chain(quotient, lo, policy[lo:hi], quotient.reward, iteration.found[VALUES])
    if chain is not None and (place := chain.state_gaining_for_ever()) is not None:
        raise endless_gain(paths.mdp, quotient.pair[policy[lo + place]] // quotient.n_actions)


def _chain(quotient: Quotient, lo: int, policy: Ints, pay: Floats, values: Floats) -> Chain | None:
    """A policy on the nodes from `lo`, as a chain of its own; None if its rewards overflow.

    A move to an earlier node ends the chain and pays its entry of `values`, as does a choice of -1.
    """
    from scipy.sparse import csr_array, hstack

    n_choices, known = quotient.choices[quotient.n_nodes], policy < 0
    edges = quotient.edges[: n_choices + 1]
    parts = quotient.chance[: edges[-1]], quotient.target[: edges[-1]], edges
    choices, hi = np.maximum(policy, 0), lo + len(policy)
    moves = csr_array(parts, (n_choices, quotient.n_nodes))
    rows = moves[choices].multiply(~known[:, None]).tocsr()
    paid = np.where(known, values[lo:hi], pay[choices] + rows[:, :lo] @ values[:lo])
    if not np.isfinite(paid).all():
        return None
    leaving = np.where(known, 1, quotient.ending[choices] + rows[:, :lo].sum(axis=1))
    table = hstack([rows[:, lo:hi], csr_array(leaving[:, None])], format="csr").tocoo()
    ends = table.col == len(policy)
    outcomes = Outcomes(table.row, table.data, table.col * ~ends, paid[table.row], ends)
    return Chain(MDP(len(policy), 1, outcomes), np.ones((len(policy), 1)))


def _finish_precisely(paths: ShortestPath, iteration: ComponentIteration) -> None:
    """Solve the current component in fractions, or else settle for a wide margin."""
    mdp, quotient, lo, hi = paths.mdp, iteration.quotient, iteration.lo, iteration.hi
    v, margins, policy = iteration.found[VALUES], iteration.found[ABOVE:], iteration.policy
    chain = _chain(quotient, lo, policy[lo:hi], quotient.reward, v)
    if chain is None or not chain.can_end().all():
        iteration.first_policy.choose(lo, hi, policy)
    first, last = quotient.edges[quotient.choices[[lo, hi]]]
    targets = quotient.target[first:last]
    inherited = margins[:, targets[targets < lo]].max(initial=0)
    improved = policy[:hi].copy()
    try:
        solve_precisely(mdp, quotient, range(lo, hi), v, improved)
        policy[lo:hi] = improved[lo:]
        margins[:, lo:hi] = (inherited + EPS * np.abs(v[lo:hi])) * (1 + EPS)
    except OverflowError:
        raise overflow() from None
    except (EndlessGainError, TooMuchWorkError):
        _refuse_gain(paths, iteration, improved)
        if iteration.stage != UNPROVEN or _proof_found_better(iteration):
            state = np.argmax(quotient.node_of == lo)
            raise ConvergenceError(
                f"at gamma=1 the values around {mdp.describe_state(state)} "
                "cannot be proven, because episodes there can last too long for floating point: "
                "use gamma < 1 or a horizon"
            ) from None
        run_kernel(ComponentIteration.settle, iteration, work=DESCENT * int(last - first))
    else:
        iteration.lo, iteration.stage = hi, FRESH


def _proof_found_better(iteration: ComponentIteration) -> bool:
    """Whether the policy on which the proof failed really earns more than the values."""
    quotient, lo, hi, v = iteration.quotient, iteration.lo, iteration.hi, iteration.found[VALUES]
    tried = iteration.proof.policy[lo:hi]
    policy = np.where(tried < 0, iteration.policy[lo:hi], tried)
    chain = _chain(quotient, lo, policy, quotient.reward, v)
    if chain is None or not chain.can_end().all():
        return False
    return bool((chain.values(1.0) > v[lo:hi] + 1e-8 * iteration.proof.size).any())
