"""The model that a log suggests."""

import numpy as np

from tabgym.mdp.mdp import MDP
from tabgym.mdp.model import Outcomes, require_size
from tabgym.mdp.reachability import distances
from tabgym.readers.logs.log import Log
from tabgym.spaces import Index
from tabgym.support.aliases import Bools, Ints


def likeliest_model(log: Log, states: Index | None = None, actions: Index | None = None) -> MDP:
    """Return the maximum-likelihood model, whose episodes start where the logged ones did.

    Every logged pair is legal and keeps its mean reward. A step after which the log shows no
    future is taken to go on as the pair's other steps did. If there are none the episode ends,
    except that a cost is repeated where the state has a better known action: to end there would
    make the point at which the log was cut off look like a way to stop paying.
    """
    n_states, n_actions = require_size(len(log.state_labels), len(log.action_labels))
    seen = _counted(log, n_states, n_actions)
    ends, stops = _endings(log, seen, n_states, n_actions)
    kept = _without_dead_ends(seen._replace(terminated=ends), stops, n_states, n_actions)
    starts = np.bincount(log.starts, minlength=n_states)
    mdp = MDP(
        n_states,
        n_actions,
        _with_mean_rewards(kept, seen),
        starts / starts.sum(),
        observation_space=states.space if states else None,
        action_space=actions.space if actions else None,
        states=states,
        state_labels=log.state_labels,
        action_labels=log.action_labels,
    )
    mdp.is_estimate, mdp.assumptions = True, log.assumptions
    return mdp


def _counted(log: Log, n_states: int, n_actions: int) -> Outcomes:
    """Each distinct step, with its count in place of a probability, and its mean reward.

    A next state that the log does not give has the index `n_states`.
    """
    width = n_states + 1
    keys = ((log.state * n_actions + log.action) * width + log.next_state % width) * 2
    keys, outcome = np.unique(keys + log.terminated, return_inverse=True)
    pair, following = np.divmod(keys // 2, width)
    counts = np.bincount(outcome)
    return Outcomes(
        pair, counts, following, np.bincount(outcome, log.reward) / counts, keys % 2 > 0
    )


def _endings(log: Log, seen: Outcomes, n_states: int, n_actions: int) -> tuple[Bools, Bools]:
    """Which steps count as endings, and which stop: they do not terminate, yet nothing follows."""
    pair, _, following, reward, terminated = seen
    is_left = np.bincount(pair // n_actions, minlength=n_states + 1) > 0
    stops = ~terminated & ~is_left[following]
    always_stops = np.bincount(pair, ~stops)[pair] == 0
    # A state that is entered again and again, and never left, is probably an unmarked ending.
    arrivals = np.bincount(log.next_state[~log.truncated] % (n_states + 1), minlength=n_states + 1)
    could_be_unmarked = not terminated.any() and following < n_states
    is_sink = (arrivals[following] > 1) & (always_stops | could_be_unmarked)
    return terminated | stops & (is_sink | always_stops & (reward > 0)), stops


def _without_dead_ends(steps: Outcomes, stops: Bools, n_states: int, n_actions: int) -> Outcomes:
    """Drop the steps with no future. A pair that has no others ends, or repeats its cost."""
    pair, counts, following, reward, ends = steps
    state = pair // n_actions
    has_future = _states_with_a_future(state, following, ends, n_states + 1)
    is_sound = ends | has_future[following]
    is_stranded = np.bincount(pair, is_sound)[pair] == 0
    repeats = is_stranded & has_future[state] & (np.bincount(pair, counts * reward)[pair] < 0)
    ends = ends | is_stranded & stops & ~repeats
    following = np.where(repeats | (following == n_states), state, following)
    return Outcomes(pair, counts, following, reward, ends).select(is_sound | is_stranded)


def _with_mean_rewards(kept: Outcomes, seen: Outcomes) -> Outcomes:
    """Turn counts into probabilities, and give each pair the mean reward of all its steps.

    Logs often stop just after a failure, so dropping those rewards would flatter a pair.
    """
    totals = np.bincount(kept.pair, kept.probability)[kept.pair]
    chances = kept.probability / totals
    tries = np.bincount(seen.pair, seen.probability)[kept.pair]
    logged = np.bincount(seen.pair, seen.probability * seen.reward)[kept.pair] / tries
    shortfall = logged - np.bincount(kept.pair, chances * kept.reward)[kept.pair]
    return kept._replace(probability=chances, reward=kept.reward + shortfall * (totals < tries))


def _states_with_a_future(state: Ints, following: Ints, ends: Bools, n_states: int) -> Bools:
    """The states from which logged steps can end an episode or go on for ever."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    edges = csr_array(
        (np.ones(len(state[~ends])), (state[~ends], following[~ends])), (n_states,) * 2
    )
    _, component = connected_components(edges, connection="strong")
    lasting = np.zeros(n_states, bool)
    lasting[state[ends | (component[state] == component[following])]] = True
    return distances(edges.T, lasting) < np.inf
