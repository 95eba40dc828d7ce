"""The order in which to eliminate states, and where the factors then have entries."""

import numpy as np

from tabgym.compiler import Compilable, run_kernel, unchecked
from tabgym.errors import ConvergenceError
from tabgym.support.aliases import Bools, Floats, Ints, Sparse

# An entry takes 20 bytes, and a unit of work about a nanosecond.
MAX_ENTRIES, MAX_WORK = 100_000_000, 100_000_000_000
# Components or bands up to this size fill in too little for their order to matter.
SMALL = 16


@unchecked
class Pattern(Compilable):
    """The entries of the factors of `moves`, found from its elimination tree (Liu, 1986).

    Attributes:
        first, later: Once the states before it are gone, a state is linked to
            `later[first[state]:first[state + 1]]`.
        work: The multiplications that factoring takes, at most.

    Raises:
        ConvergenceError: If the factors would be too large.
    """

    def __init__(self, moves: Sparse) -> None:
        links, size = (moves + moves.T).tocsr(), moves.shape[0]
        self.link_first, self.link = links.indptr.astype(np.uint32), links.indices.astype(np.uint32)
        self.parent, self.seen = np.full(size, -1), np.full(size, -1)
        self.stack, counts = np.empty(size, np.int64), np.zeros(size, np.int64)
        run_kernel(_count, self, counts, MAX_ENTRIES, work=5 * links.nnz + size)
        self.work = int(np.square(counts, dtype=float).sum()) + 5 * size
        if counts.sum() > MAX_ENTRIES or self.work > MAX_WORK:
            raise ConvergenceError(
                "this policy's episodes are too long for its values to be found by iteration, and "
                f"its {size:,} states are too interlinked to eliminate; use a smaller gamma, or a "
                "horizon"
            )
        self.first = np.concatenate([[0], np.cumsum(counts)]).astype(np.uint32)
        self.later = np.empty(self.first[-1], np.uint32)
        run_kernel(_fill, self, self.first.astype(np.int64), work=2 * len(self.later) + size)

    def find_row(self, state: int) -> int:
        """Put the earlier states linked to `state` in `stack`, from the returned place on.

        Each comes before those that it passes its moves to. States must be asked for in order.
        """
        top, self.seen[state] = len(self.stack), state
        for entry in range(self.link_first[state], self.link_first[state + 1]):
            earlier, length = int(self.link[entry]), 0
            while earlier < state and self.seen[earlier] != state:
                if self.parent[earlier] < 0:
                    self.parent[earlier] = state
                self.stack[length], self.seen[earlier] = earlier, state
                earlier, length = int(self.parent[earlier]), length + 1
            for place in range(length - 1, -1, -1):
                top -= 1
                self.stack[top] = self.stack[place]
        return top


@unchecked
def _count(pattern: Pattern, counts: Ints, allowed: int) -> None:
    for state in range(len(counts)):
        for place in range(pattern.find_row(state), len(counts)):
            counts[pattern.stack[place]] += 1
            allowed -= 1
        if allowed < 0:
            return


@unchecked
def _fill(pattern: Pattern, filled: Ints) -> None:
    for state in range(len(pattern.stack)):
        for place in range(pattern.find_row(state), len(pattern.stack)):
            earlier = pattern.stack[place]
            pattern.later[filled[earlier]] = state
            filled[earlier] += 1


def elimination_order(inner: Sparse, component: Ints) -> Ints:
    """The states by component, and within each in an order that keeps the factors sparse."""
    from scipy.sparse import diags_array, linalg

    source, target = inner.nonzero()
    far = source[np.abs(source - target) > SMALL]
    sizes = np.bincount(component)
    is_tangled = (sizes > SMALL) & (np.bincount(component[far], minlength=len(sizes)) > 0)
    chosen, rank = is_tangled[component], np.arange(len(component))
    if chosen.any():
        links = (inner + inner.T).tocsr().astype(bool)
        # Hubs go last in any case, and would make the search for an order quadratic.
        hubs = _hubs(links, sizes[component])
        rank[hubs] += len(rank)
        if (chosen := chosen & ~hubs).any():
            links = links[chosen][:, chosen]
            # SciPy gives its minimum-degree order only with factors, so ask for ones left empty.
            shape = diags_array(1e6 * (1 + np.diff(links.indptr))) - links
            rank[chosen] = linalg.spilu(
                shape.tocsc(),
                drop_tol=1,
                fill_factor=1,
                permc_spec="MMD_AT_PLUS_A",
                diag_pivot_thresh=0,
                relax=1,
                panel_size=1,
                options={"SymmetricMode": True},
            ).perm_c
    return np.lexsort((rank, component))


def width_of(moves: Sparse) -> int:
    """About how many states lie abreast in a component: 1 in a queue, and a side in a grid."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    links, size = (moves + moves.T).tocsr(), moves.shape[0]
    if (hubs := _hubs(links, size)).any():
        links = links[~hubs][:, ~hubs]
    if not links.nnz:
        return int(hubs.sum())
    place = reverse_cuthill_mckee(links, symmetric_mode=True).argsort()
    source, target = links.nonzero()
    return int(np.abs(place[source] - place[target]).max() + hubs.sum())


def _hubs(links: Sparse, size: Floats | Ints | int) -> Bools:
    """The states with very many links, and a few that stand out, as a restart does on a map."""
    degree = np.diff(links.indptr)
    stands_out = degree > 5 * degree.mean()
    return np.asarray((degree > 10 * np.sqrt(size)) | (stands_out & (stands_out.sum() <= SMALL)))
