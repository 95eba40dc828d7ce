"""A world from a map that someone typed."""

from collections.abc import Mapping, Sequence

from tabgym.envs.grid.description import CLIFF, GOAL, HOLE, Grid, moves_of
from tabgym.envs.grid.legend import legend_of
from tabgym.envs.grid.text_map import parse_map, read_map
from tabgym.envs.grid.world import GridWorld
from tabgym.envs.world import entry_point
from tabgym.support.files import FilePath
from tabgym.support.messages import Message


@entry_point
def map_world(
    map: FilePath | None = None,
    rows: Sequence[str] | str | None = None,
    step_reward: float = 0.0,
    goal_reward: float = 1.0,
    hole_reward: float = 0.0,
    cliff_reward: float = -1.0,
    slip: float = 0.0,
    wind: Sequence[int] | None = None,
    gusts: bool = False,
    render_mode: str | None = None,
    legend: Mapping[str, str] | None = None,
    rewards: Mapping[tuple[int, int], float] | None = None,
    king: bool = False,
    stay: bool = False,
    exit_step: bool = False,
) -> GridWorld:
    """Your own map: S is a start, G a goal, # a wall, C a cliff, H a hole, and . or F floor.

    Observation: Discrete(height * width), the agent's row * width + column.
    Actions: Discrete(4): up, right, down and left.
    Rewards: That of the cell where a step lands.
    Episodes: They begin at any start, and end at a goal or in a hole. A cliff leads back to the
        first start.

    Args:
        map: The path of a text file.
        rows: The map as strings, in place of a file.
        step_reward: Paid for a step onto floor or a start.
        goal_reward: Paid for reaching a goal.
        hole_reward: Paid for falling into a hole.
        cliff_reward: Paid for stepping off a cliff.
        slip: The chance of moving at right angles instead, half to each side.
        wind: How many cells upward each column blows whoever leaves it.
        gusts: Whether a wind is one more or one less, a third of the time each.
        legend: The cell that each of your own characters stands for, such as {"%": "#", " ": "."}.
        rewards: What landing in particular cells pays instead, by (row, column): {(0, 2): 5}.
        king: Whether to add the four diagonal moves.
        stay: Whether to add a last action, which is not to move.
        exit_step: Whether entering a goal or a hole is an ordinary step, after which any action
            ends the episode and pays that cell's reward.
    """
    if map is not None and rows is None:
        parsed = read_map(map, legend)
    elif rows is not None and map is None:
        text = rows if isinstance(rows, str) else "\n".join(_strings(rows))
        parsed = parse_map(text, "rows", legend)
    else:
        raise ValueError("tabgym/Grid-v0 takes either map=PATH or rows=[...]")
    grid = Grid(
        parsed,
        moves_of(king, stay),
        exit_step=exit_step,
        step_reward=step_reward,
        goal_reward=goal_reward,
        hole_reward=hole_reward,
        cliff_reward=cliff_reward,
        slip=slip,
        wind=wind,
        gusts=gusts,
        legend=legend,
        rewards={} if rewards is None else rewards,
    )
    is_eventful = any(kind in row for row in parsed for kind in (GOAL, HOLE, CLIFF))
    if not (is_eventful or step_reward or rewards):
        raise ValueError(
            Message(
                "nothing in this map ends an episode or pays: mark a goal with G, name the "
                "goal's character in legend, as in ",
                legend_of({"F": "G"}),
                ", or set step_reward",
            )
        )
    return GridWorld(grid, render_mode)


def _strings(rows: Sequence[str]) -> Sequence[str]:
    if not all(isinstance(row, str) for row in rows):
        raise TypeError('rows must be a list of strings, such as ["S..", ".#G"]')
    return rows
