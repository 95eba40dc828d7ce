"""A model in the form that goes on for ever."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.compiler.program import lacks_compiler
from tabgym.mdp import MDP
from tabgym.mdp.model import Model, Outcomes
from tabgym.mdp.reachability import mix
from tabgym.planning.graphs.components import end_components, strong_components
from tabgym.planning.precision import EPS
from tabgym.support.aliases import Bools, Floats, Ints, Sparse


@dataclass(frozen=True, eq=False)
class Process:
    """A model's N = S + 1 states: its own, and last a restart that every ending leads to.

    The restart draws from the start distribution and takes no time. Joining each ending to each
    start directly would make the matrix dense. States with no action restart in no time too.

    Attributes:
        p: The probability of each next state, (N * A, N).
        reward: The expected reward of each pair, (N, A).
        reward_size: The expected absolute reward, which rounding errors are relative to.
        legal: Which pairs exist. Every state has one.
        duration: The steps that each state takes, 1 or 0.
    """

    p: Sparse
    reward: Floats
    reward_size: Floats
    legal: Bools
    duration: Floats

    @classmethod
    def of(cls, mdp: MDP) -> Self:
        """The process of a model."""
        from scipy.sparse import csr_array, hstack, vstack

        ending, restart = mdp.ending.copy(), np.arange(mdp.n_actions) == 0
        ending[~mdp.live, 0] = 1
        drawn = csr_array(restart[:, None] * 1.0) @ csr_array(np.append(mdp.start, 0)[None])
        p = vstack([hstack([mdp.continuing, csr_array(ending.reshape(-1, 1))]), drawn], "csr")
        pair, probability, _, reward, _ = mdp.outcomes
        legal = np.vstack([mdp.legal | (ending > 0), restart])
        size = np.bincount(pair, probability * np.abs(reward), legal.size).reshape(legal.shape)
        rewards = np.pad(mdp.reward, ((0, 1), (0, 0)))
        return cls(p, rewards, np.asarray(size, float), legal, np.append(mdp.live, 0.0))

    def following(self, policy: Ints) -> Self:
        """The process with one action, that of `policy`, in each of the N states."""
        pairs = np.arange(len(policy)) * self.legal.shape[1] + policy
        reward, size = (x.ravel()[pairs, None] for x in (self.reward, self.reward_size))
        return type(self)(self.p[pairs], reward, size, np.ones(size.shape, bool), self.duration)

    def mixing(self, table: Floats) -> Self:
        """The process with one action, drawn from an (S, A) table of probabilities."""
        table = np.pad(table, ((0, 1), (0, 0)))
        # A grader leaves the rows of unreachable states empty.
        empty = np.flatnonzero(~table.any(axis=1))
        table[empty, self.legal[empty].argmax(axis=1)] = 1
        reward, size = ((table * x).sum(axis=1)[:, None] for x in (self.reward, self.reward_size))
        legal = np.ones(size.shape, bool)
        return type(self)(mix(table, self.p), reward, size, legal, self.duration)

    def end_components(self) -> tuple[Ints, Bools]:
        """A label for each state's end component, and the pairs that can be repeated for ever."""
        moves, none = self.p.tocoo(), np.zeros(self.p.nnz, bool)
        n_states, n_actions = self.legal.shape
        model = Model(n_states, n_actions, Outcomes(moves.row, moves.data, moves.col, none, none))
        pairs, label = end_components(model, self.legal, strong_components(model).label)
        return label, pairs

    @cached_property
    def rounding(self) -> Floats:
        """The relative error that rounding can put in a sum over each pair's outcomes."""
        return np.asarray((np.diff(self.p.indptr).reshape(self.legal.shape) + 8) * 2 * EPS)

    def drift(self, x: Floats, noise: Floats | None = None) -> tuple[Floats, Floats]:
        """Σ p(s′ | s, a) [x(s′) − x(s)] for each pair, and the sum of its terms' sizes.

        Subtracting first keeps a small difference between large values. With `noise`, values that
        differ by less than their noise count as equal.
        """
        p, total, size = self.p, np.zeros(self.legal.shape), np.zeros(self.legal.shape)
        noise = np.zeros(len(x)) if noise is None else noise
        if lacks_compiler(_drift, p.nnz):
            pair, following = p.tocoo().coords
            state = pair // self.legal.shape[-1]
            change = x[following] - x[state]
            terms = np.where(np.abs(change) > noise[following] + noise[state], p.data * change, 0)
            total.flat[:] = np.bincount(pair, terms, total.size)
            size.flat[:] = np.bincount(pair, np.abs(terms), size.size)
        else:
            run_kernel(_drift, p.indptr, p.indices, p.data, x, noise, total, size, work=p.nnz)
        return total, size


@unchecked
def _drift(
    first: Ints, following: Ints, p: Floats, x: Floats, noise: Floats, total: Floats, size: Floats
) -> None:
    n_states, n_actions = total.shape
    for state in range(n_states):
        for action in range(n_actions):
            pair = state * n_actions + action
            for entry in range(first[pair], first[pair + 1]):
                difference = x[following[entry]] - x[state]
                if abs(difference) > noise[following[entry]] + noise[state]:
                    total[state, action] += p[entry] * difference
                    size[state, action] += p[entry] * abs(difference)
