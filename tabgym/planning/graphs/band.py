"""Find an order of the states in which nearly every move is short, as in a queue."""

from typing import NamedTuple

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.mdp import MDP
from tabgym.support.aliases import Bools, Ints

# Each hub widens the band by one for every state, so only a few are worth setting apart.
MOST_HUBS = 16


class Band(NamedTuple):
    """The states in order, and the most later states that elimination can link one to.

    The hubs, which are entered from afar as by a reset, come last.
    """

    order: Ints
    width: int


def find_band(mdp: MDP, longest: int, *, renumber: bool = False) -> Band | None:
    """The band in which only moves to a few hubs pass `longest` places, if there is one."""
    order = _neighbourly_order(mdp) if renumber else np.arange(mdp.n_states)
    place, reach = np.empty_like(order), np.zeros_like(order)
    place[order] = np.arange(len(order))
    _, _, next_state, _, terminated = mdp.outcomes
    first = np.ascontiguousarray(mdp.first[:: mdp.n_actions])
    run_kernel(_measure, first, next_state, terminated, place, reach, work=len(next_state))
    is_hub = reach > longest
    if (hubs := int(is_hub.sum())) > MOST_HUBS:
        return None
    width = int(reach[~is_hub].max(initial=0)) + hubs
    return Band(np.concatenate([order[~is_hub], order[is_hub]]), width)


def _neighbourly_order(mdp: MDP) -> Ints:
    """The reverse Cuthill-McKee order, which hubs would spoil if they were left in."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    p = mdp.continuing
    entering = np.bincount(p.indices, minlength=mdp.n_states)
    # A state that is entered a hundred times as often as most is taken for a hub.
    is_ordinary = entering <= 100 * entering.mean()
    parts = is_ordinary[p.indices], p.indices.copy(), p.indptr[:: mdp.n_actions].copy()
    links = csr_array(parts, shape=(mdp.n_states, mdp.n_states))
    links.eliminate_zeros()
    return np.asarray(reverse_cuthill_mckee(links), np.int64)


@unchecked
def _measure(first: Ints, next_state: Ints, terminated: Bools, place: Ints, reach: Ints) -> None:
    """For each place, the longest move that enters it."""
    for state in range(len(place)):
        for entry in range(first[state], first[state + 1]):
            if not terminated[entry]:
                target = place[next_state[entry]]
                reach[target] = max(reach[target], abs(target - place[state]))
