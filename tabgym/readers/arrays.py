"""Turn arrays of probabilities and rewards into models."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tabgym.mdp.model import Model, Outcomes, require_size
from tabgym.support import checks
from tabgym.support.aliases import Array, Bools, Floats, Sparse

STATE_FIRST, ACTION_FIRST = LAYOUTS = ("state-first", "action-first")


class _Rows(NamedTuple):
    """A row of next states for each pair, with a reward for each row or for each entry."""

    n_actions: int
    pair: Array
    p: Sparse
    r: Any


class _UndecidedError(ValueError):
    """The arrays are valid, but an option has to say what they mean."""


def from_arrays(
    p: Any,
    r: Any,
    start: Any,
    legal: ArrayLike | None,
    terminal: Any,
    layout: str | None,
    terminal_pays: bool | None,
) -> Model:
    """Read dense or sparse arrays. See `MDP.from_arrays`."""
    from scipy import sparse

    if layout is not None:
        layouts: tuple[str, ...] = (checks.choice("layout", layout, LAYOUTS),)
    elif _lists_sparse(p):
        layouts = (ACTION_FIRST,)
    else:
        layouts = (STATE_FIRST,) if sparse.issparse(p) else LAYOUTS
    (p, p_shape), (r, r_shape) = _stacked("P", p), _stacked("R", r)
    sizes = {name: size for name in layouts if (size := _size(p_shape, name))}
    if not sizes:
        raise ValueError(
            f"P has shape {p_shape}, but must be (S, A, S) or (S * A, S) with "
            'layout="state-first", or (A, S, S) or (A * S, S) with layout="action-first"; '
            "for (S, S, A), pass P.transpose(0, 2, 1)"
        )
    matrix = sparse.csr_array(p, dtype=float)
    terminal = _listed(terminal)
    # Where the shape fits both layouts, each is tried, since only one may give a valid model.
    models, errors = [], []
    for name, (n_states, n_actions) in sizes.items():
        table = np.arange(n_states * n_actions, dtype=np.int32).reshape(n_states, n_actions)
        pair = (table if name == STATE_FIRST else table.T).ravel()
        try:
            rows = _Rows(n_actions, pair, matrix, r)
            if r_shape != p_shape:
                rows = rows._replace(r=_by_pair(r, r_shape, n_states, n_actions, name)[pair])
            models.append(_model(rows, start, legal, terminal, terminal_pays))
        except _UndecidedError:
            raise
        except ValueError as error:
            errors.append(error)
    if not models:
        raise errors[0]
    if len(models) == 2 and not all(map(np.array_equal, *(model.outcomes for model in models))):
        raise ValueError(
            f"P, of shape {p_shape}, can be read in two ways that give different models: pass "
            'layout="state-first" if it is P[state, action, next_state], or '
            'layout="action-first" if it is P[action, state, next_state]'
        )
    return models[0]


def from_pairs(
    states: ArrayLike,
    actions: ArrayLike,
    p: Any,
    r: Any,
    start: Any,
    terminal: Any,
    terminal_pays: bool | None,
) -> Model:
    """Read a row for each feasible pair. See `MDP.from_pairs`."""
    from scipy import sparse

    state, action = _indices("states", states), _indices("actions", actions)
    (p, p_shape), (r, r_shape) = _stacked("P", p), _stacked("R", r)
    count = len(state)
    if len(p_shape) != 2 or not len(action) == p_shape[0] == count:
        raise ValueError(
            "states, actions and P need a row for each pair, but there are "
            f"{count} states and {len(action)} actions, and P has shape {p_shape}"
        )
    if r_shape not in (p_shape, (count,), (count, 1)):
        raise ValueError(f"R must have shape {(count,)} or {p_shape}, not {r_shape}")
    n_states, n_actions = require_size(p_shape[1], int(action.max(initial=-1)) + 1)
    if state.max() >= n_states:
        raise ValueError(
            f"states holds {state.max()}, but P has {n_states} columns: count the states from 0"
        )
    pair = (state * n_actions + action).astype(np.int32)
    if (counts := np.bincount(pair)).max() > 1:
        twice = divmod(int(counts.argmax()), n_actions)
        raise ValueError("state {}, action {} is listed twice: keep one row".format(*twice))
    rewards = r if r_shape == p_shape else _dense(r).ravel()
    rows = _Rows(n_actions, pair, sparse.csr_array(p, dtype=float), rewards)
    return _model(rows, start, None, _listed(terminal), terminal_pays)


def _model(
    rows: _Rows, start: Any, legal: ArrayLike | None, terminal: list[Any], pays: bool | None
) -> Model:
    """The model of the rows that are legal, feasible and not those of a terminal state."""
    n_actions, pair, p, r = rows
    if (np.diff(pair) < 0).any():
        order = np.argsort(pair)
        pair, p, r = pair[order], p[order], r[order]
    shape = (p.shape[1], n_actions)
    if legal is not None and np.shape(legal) != shape:
        raise ValueError(f"legal must have shape {shape}, not {np.shape(legal)}")
    ends, counts = _terminal_flags(terminal, shape[0]), np.diff(p.indptr)
    row = np.repeat(np.arange(len(pair), dtype=np.int32), counts)
    if r.ndim == 1:
        reward, feasible = r[row], r != -np.inf
    else:
        reward = _dense(r[row, p.indices])
        # A reward of -inf forbids an action if it can be paid, or if the action has no outcomes.
        feasible = (counts > 0) | (_dense(r.min(axis=1)).ravel() != -np.inf)
        feasible[row[(reward == -np.inf) & (p.data > 0)]] = False
    at_end = ends[pair // n_actions]
    allowed = feasible & ~at_end
    if legal is not None:
        allowed &= np.asarray(legal, bool).ravel()[pair]
    if (empty := allowed & (counts == 0)).any():
        state, action = divmod(int(pair[empty.argmax()]), n_actions)
        raise ValueError(
            f"state {state}, action {action}: probabilities sum to 0, not 1; "
            "if that is meant, say so with a reward of -inf, legal= or terminal="
        )
    outcomes = Outcomes(pair[row], p.data, p.indices, reward, ends[p.indices])
    kept = outcomes.select(allowed[row] & (p.data != 0))
    if (pays is None or checks.flag("terminal_pays", pays)) and ends.any():
        by_row = r if r.ndim == 1 else np.bincount(row, p.data * reward, len(pair))
        entered = np.bincount(kept.next_state, minlength=shape[0]) > 0
        chosen = at_end & feasible & entered[pair // n_actions]
        payoff = _payoffs(pair[chosen] // n_actions, by_row[chosen], shape[0], pays)
        kept = kept._replace(reward=kept.reward + payoff[kept.next_state])
    return Model(*shape, kept, start)


def _payoffs(state: Array, reward: Array, n_states: int, pays: bool | None) -> Floats:
    """What entering each state pays, given the rewards in the rows of the terminal ones."""
    if pays is None and reward.any():
        first = np.flatnonzero(reward)[0]
        raise _UndecidedError(
            f"terminal state {state[first]} has a reward of {reward[first]:g}: pass "
            "terminal_pays=True if entering it pays that too, or terminal_pays=False to ignore it"
        )
    payoff = np.zeros(n_states)
    payoff[state] = reward
    if (differs := ~np.isclose(payoff[state], reward, rtol=1e-9, atol=0)).any():
        raise _UndecidedError(
            f"the actions of terminal state {state[differs.argmax()]} have different rewards: "
            "give them all the one that entering it pays"
        )
    return payoff


def _listed(terminal: Any) -> list[Any]:
    return list(terminal) if np.iterable(terminal) else [terminal]


def _terminal_flags(terminal: list[Any], n_states: int) -> Bools:
    """A flag for each state, from such flags or from a list of states."""
    given = np.ravel(terminal)
    if np.isin(given, (0, 1)).all():
        if len(given) == n_states:
            return given.astype(bool)
        if given.dtype == bool or len(given) > len(set(given)):
            raise ValueError(
                f"terminal has {len(given)} flags for {n_states} states: "
                "give a flag for each state, or list each terminal state once"
            )
    ends = np.zeros(n_states, bool)
    ends[[checks.integer("a terminal state", s, 0, n_states - 1) for s in given.tolist()]] = True
    return ends


def _by_pair(r: Any, shape: tuple[int, ...], n_states: int, n_actions: int, layout: str) -> Floats:
    """The reward of each pair, from one for each pair or for each state."""
    if shape == (n_states, n_actions):
        return _dense(r).ravel()
    if shape == (n_actions, n_states) and layout == ACTION_FIRST:
        return _dense(r).T.ravel()
    if shape in ((n_states,), (n_states, 1)):
        return _dense(r).ravel().repeat(n_actions)
    raise ValueError(
        f"R must have shape {(n_states, n_actions)}, {(n_states,)} or that of P, not {shape}"
    )


def _size(shape: tuple[int, ...], layout: str) -> tuple[int, int] | None:
    """The numbers of states and actions, if P can have this layout."""
    if len(shape) == 2 and shape[1] and shape[0] % shape[1] == 0:
        return require_size(shape[1], shape[0] // shape[1])
    if len(shape) == 3:
        n_states, n_actions = shape[:2] if layout == STATE_FIRST else shape[1::-1]
        if n_states == shape[2]:
            return require_size(n_states, n_actions)
    return None


def _stacked(name: str, given: Any) -> tuple[Any, tuple[int, ...]]:
    """An array with at most two axes, the first two of three being merged, and its own shape."""
    from scipy import sparse

    if _lists_sparse(given):
        blocks = [sparse.csr_array(block, dtype=float) for block in given]
        if len(shapes := {block.shape for block in blocks}) > 1:
            raise ValueError(f"the matrices of {name} must have one shape, not {sorted(shapes)}")
        return sparse.vstack(blocks, format="csr"), (len(blocks), *blocks[0].shape)
    if sparse.issparse(given):
        flat = given.reshape(-1, given.shape[-1]) if given.ndim == 3 else given
        return sparse.csr_array(flat, dtype=float), given.shape
    try:
        array = np.asarray(list(given) if _is_list(given) else given, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    return array.reshape(-1, array.shape[2] or 1) if array.ndim == 3 else array, array.shape


def _is_list(given: Any) -> bool:
    return isinstance(given, (list, tuple)) or getattr(given, "dtype", None) == np.dtype(object)


def _lists_sparse(given: Any) -> bool:
    from scipy import sparse

    return _is_list(given) and any(map(sparse.issparse, given))


def _dense(array: Any) -> Floats:
    return np.asarray(array.toarray() if hasattr(array, "toarray") else array)


def _indices(name: str, given: ArrayLike) -> Array:
    array = np.asarray(given)
    if array.ndim != 1 or array.dtype.kind not in "iuf" or ((array < 0) | (array % 1 != 0)).any():
        raise ValueError(
            f"{name} must be a list of whole numbers from 0; MDP.from_table takes labels"
        )
    return array.astype(np.int64)
