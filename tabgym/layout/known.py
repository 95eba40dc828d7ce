"""The layouts of tabgym's worlds and of Gymnasium's toy-text ones."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import Env
from gymnasium.envs import toy_text

from tabgym.adapters.toy_text import cliff_cells
from tabgym.envs.grid.description import ARROWS, CLIFF, FLOOR, GOAL, HOLE, START, Grid
from tabgym.envs.grid.world import GridWorld
from tabgym.envs.worlds.access_control import AccessControl
from tabgym.envs.worlds.blackjack import Blackjack
from tabgym.envs.worlds.car_rental import JacksCarRental
from tabgym.envs.worlds.deep_sea import DeepSea
from tabgym.envs.worlds.forest import Forest
from tabgym.envs.worlds.gambler import Gambler
from tabgym.envs.worlds.inventory import Inventory
from tabgym.envs.worlds.racetrack import Racetrack
from tabgym.layout.description import NO_STATE, Axis, Layout
from tabgym.layout.parts import Parts

_ACTIONS: dict[type, Sequence[str]] = {
    toy_text.FrozenLakeEnv: "←↓→↑",
    toy_text.CliffWalkingEnv: "↑→↓←",
    toy_text.TaxiEnv: (*"↓↑→←", "pick", "drop"),
    toy_text.BlackjackEnv: ("stick", "hit"),
    Blackjack: ("stick", "hit"),
    AccessControl: ("reject", "accept"),
    Forest: ("wait", "cut"),
    Racetrack: "↙↓↘←·→↖↑↗",
}
_ONLY_PARTS: dict[type, str] = {Gambler: "capital", Inventory: "stock", Forest: "age"}
_STANDS = "RGYB"


def known_actions(core: Env) -> list[str] | None:
    """The names of the actions of an unwrapped environment, if it is one that we know."""
    if isinstance(core, GridWorld):
        return [ARROWS.get(move, "stay") for move in core.grid.moves]
    return next((list(names) for cls, names in _ACTIONS.items() if isinstance(core, cls)), None)


def known_layout(core: Env, actions: Sequence[str]) -> Layout | None:
    """The layout of an unwrapped environment, if it is one that we know."""
    if grid := _grid_of(core):
        return _cells(*grid.shape).arranged(actions, (0, 1), grid=grid)
    match core:
        case toy_text.TaxiEnv():
            return _taxi(core, actions)
        case Racetrack():
            parts = _named(core, "row", "column", "speed up", "speed right")
            return parts.arranged(actions, (0, 1), grid=core.track)
        case toy_text.BlackjackEnv() | Blackjack():
            return _blackjack(core).arranged(actions, (0, 1))
        case JacksCarRental():  # As in the book's figure, the first lot counts upward.
            parts = _named(core, "cars at lot 1", "cars at lot 2")
            return parts.taking(0, range(core.max_cars, -1, -1)).arranged(actions, (0, 1))
        case AccessControl():
            free = Axis("free servers", range(core.servers + 1))
            pays = Axis("customer pays", [f"{payment:g}" for payment in core.payments])
            return Parts.in_order(free, pays).arranged(actions, (1, 0))
        case DeepSea():
            return _cells(core.size, core.size).arranged(actions, (0, 1))
    name = _ONLY_PARTS.get(type(core))
    return _named(core, name).arranged(actions) if name else None


def _grid_of(core: Env) -> Grid | None:
    """Gymnasium's maps become grids to be drawn. Their models still come from their own tables."""
    if isinstance(core, GridWorld):
        return core.grid
    if isinstance(core, toy_text.FrozenLakeEnv):
        cells = np.char.replace(np.asarray(core.desc, str), "F", FLOOR)
        acted_in = np.flatnonzero(np.isin(cells, (START, FLOOR))).tolist()
        rows = (row for state in acted_in for row in core.P[state].values())
        paid = {cells.flat[after]: reward for row in rows for _, after, reward, ends in row if ends}
        pays: dict[str, Any] = {"goal_reward": paid.get(GOAL, 1), "hole_reward": paid.get(HOLE, 0)}
    elif isinstance(core, toy_text.CliffWalkingEnv):
        cells = np.where(cliff_cells(core), CLIFF, FLOOR)
        cells[-1, [0, -1]] = START, GOAL
        pays = {"goal_reward": -1, "cliff_reward": -100}
    else:
        return None
    return Grid(tuple(map("".join, cells)), icy=isinstance(core, toy_text.FrozenLakeEnv), **pays)


def _cells(height: int, width: int, *further: Axis) -> Parts:
    return Parts.in_order(Axis("row", range(height)), Axis("column", range(width)), *further)


def _named(core: Env, *names: str) -> Parts:
    space = core.observation_space
    leaves = space.spaces if isinstance(space, gym.spaces.Tuple) else [space]
    values = (range(int(leaf.start), int(leaf.start + leaf.n)) for leaf in leaves)  # type: ignore[attr-defined]
    return Parts.in_order(*map(Axis, names, values))


def _taxi(core: toy_text.TaxiEnv, actions: Sequence[str]) -> Layout:
    passenger = Axis("passenger", [*(f"at {stand}" for stand in _STANDS), "in the taxi"])
    parts = _cells(5, 5, passenger, Axis("destination", _STANDS))
    parts.states[:, :, range(4), range(4)] = NO_STATE  # The passenger has been delivered.
    return parts.arranged(
        actions,
        (0, 1),
        grid=Grid((FLOOR * 5,) * 5),
        fences=tuple(map(tuple, np.argwhere(core.desc[1:-1, 2:-1:2] == b"|").tolist())),
        landmarks=dict(zip(core.locs, _STANDS, strict=True)),
    )


def _blackjack(core: Env) -> Parts:
    """The hands that can be held, with the highest at the top."""
    (sums, shown, ace), states = _named(core, "player's sum", "dealer shows", "usable ace")
    states[np.less(sums.labels, 12), :, 1] = NO_STATE
    cards = Axis(shown.name, ["A" if card == 1 else card for card in shown.labels])
    parts = Parts([sums, cards, Axis(ace.name, ("no", "yes"))], states)
    held = [index for index, total in enumerate(sums.labels) if 4 <= total <= 21]
    return parts.taking(0, held[::-1]).taking(1, range(len(cards.labels))[-10:])
