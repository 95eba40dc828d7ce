"""The equations x = r + P x of a chain that surely ends, and the stationary distribution."""

from itertools import pairwise

import numpy as np

from tabgym.planning.chains.elimination import Elimination, keeping
from tabgym.planning.chains.iteration import ProvenIteration
from tabgym.planning.chains.pattern import width_of
from tabgym.support.aliases import Floats, Ints, Sparse

# A component up to this size is quick to eliminate even if its factors fill in.
ALWAYS_ELIMINATE = 500
# A component is flat if it is about as long as it is wide, or longer, as a map is.
# One of up to this width is about as quick to eliminate as to iterate.
NARROW = 200


class Equations:
    """The equations x = r + P x, prepared once for any number of right-hand sides.

    The diagonal of `p` is never read: a state stays put with whatever chance its other moves and
    its exit leave. Errors are a few roundings of the solution for |r|, however rare the exits are.

    Args:
        p: The sparse, square matrix of the chances of going on.
        exits: Each state's chance of ending. Add it up from its parts, since 1 − Σ p has lost it.

    Raises:
        ValueError: If some state cannot reach an exit.
        ConvergenceError: If the chain is both too slow to iterate and too large to eliminate.
    """

    def __init__(self, p: Sparse, exits: Floats) -> None:
        from scipy.sparse.csgraph import connected_components

        moves, self.exits = _moves(p), exits
        # Components are numbered as the search finishes them, so moves never lead to a later one.
        count, component = connected_components(moves, connection="strong")
        source, target = np.repeat(component, np.diff(moves.indptr)), component[moves.indices]
        is_open = np.zeros(count, bool)
        is_open[source[source > target]] = is_open[component[exits > 0]] = True
        if not is_open.all():
            raise ValueError(f"state {np.argmin(is_open[component])} cannot reach an exit")
        wide = _wide_components(moves, component)
        # Each wide component is a stage of its own, and so is each run of components between them.
        self.stages: list[tuple[Ints, Sparse, Elimination | ProvenIteration]] = []
        for begin, end in pairwise(sorted({0, count, *wide, *(label + 1 for label in wide)})):
            is_member = (begin <= component) & (component < end)
            states = np.flatnonzero(is_member)
            rows = moves if is_member.all() else moves[states]
            within = rows if is_member.all() else rows[:, states]
            onward = keeping(rows, ~is_member[rows.indices])
            leaving = exits[states] + onward.sum(axis=1)
            solver = (
                ProvenIteration(within, leaving, is_flat=wide[begin])
                if begin in wide
                else Elimination(within, leaving, component[states])
            )
            self.stages.append((states, onward, solver))

    def solve(self, r: Floats, *, transposed: bool = False) -> Floats:
        """Solve for `r`, a vector or a column for each right-hand side.

        With `transposed`, solve x = r + Pᵀ x: the expected visits if `r` is where episodes start.
        A solution too large for a float is ±inf.
        """
        if r.ndim == 2:
            return np.stack([self.solve(side, transposed=transposed) for side in r.T], axis=1)
        x = np.array(r, float)
        if not x.any():
            return np.zeros(len(x))
        for states, onward, solver in self.stages[:: -1 if transposed else 1]:
            if transposed:
                x[states] = solver.solve(x[states], True)
                x += onward.T @ x[states]
            else:
                x[states] = solver.solve(x[states] + onward @ x, False)
        if not transposed:
            # Each value is a weighted mean of these ratios, so only rounding can pass them.
            with np.errstate(all="ignore"):
                ratios = r / self.exits
            x = x.clip(np.nanmin(ratios), np.nanmax(ratios))
        return np.asarray(x + 0.0)  # Adding 0 turns -0 into 0.


def solve_chain(p: Sparse, exits: Floats, r: Floats, *, transposed: bool = False) -> Floats:
    """Solve x = r + P x once. `Equations` and its `solve` describe the arguments."""
    return Equations(p, exits).solve(r, transposed=transposed)


def long_run_shares(p: Sparse) -> Floats:
    """The long-run share of each state of an irreducible chain, which may be periodic."""

    def visits_through(state: int) -> tuple[Equations, Floats, Floats]:
        """The equations with `state` as the only way in and out, that door, and the visits."""
        door = (np.arange(p.shape[0]) == state).astype(float)
        equations = Equations(p, door)
        return equations, door, equations.solve(door, transposed=True)

    # Whatever enters at one state and leaves only there is spread as in the long run.
    equations, door, visits = visits_through(int(p.sum(axis=0).argmax()))
    solver = equations.stages[0][2]
    if isinstance(solver, Elimination) and not solver.fits_floats:
        # The door is so rarely visited that the counts overflow, so take the busiest state.
        visits = visits_through(int(solver.log_solve(door, True).argmax()))[2]
    return np.asarray(visits / visits.sum())


def _moves(p: Sparse) -> Sparse:
    """The chances of going to another state, with one entry for each."""
    p = p.tocsr().astype(float, copy=False)
    moves = keeping(p, np.repeat(np.arange(p.shape[0]), np.diff(p.indptr)) != p.indices)
    moves.sum_duplicates()
    return moves


def _wide_components(moves: Sparse, component: Ints) -> dict[int, bool]:
    """The components that may be quicker to iterate than to eliminate, and whether each is flat."""
    sizes, states = np.bincount(component), np.argsort(component, kind="stable")
    ends, wide = np.cumsum(sizes), {}
    for label in np.flatnonzero(sizes > ALWAYS_ELIMINATE):
        members = states[ends[label] - sizes[label] : ends[label]]
        width = width_of(moves[members][:, members])
        is_flat = width**2 <= 25 * len(members)
        if width > NARROW or not is_flat:
            wide[int(label)] = is_flat
    return wide
