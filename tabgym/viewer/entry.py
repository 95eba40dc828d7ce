"""`watch` and `play`."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gymnasium import Env

from tabgym.adapters.adapting import name_of_env
from tabgym.drawing.window import has_display
from tabgym.envs.factory import Problem, opened
from tabgym.mdp.env import MDPEnv
from tabgym.planning import Sweeper
from tabgym.policies.door import is_policy_object
from tabgym.support import checks
from tabgym.support.files import FilePath, require_writable
from tabgym.support.habits import naming_our_form
from tabgym.support.messages import Either, Keyword, Message
from tabgym.training.agent_checks import can_learn
from tabgym.training.history import History
from tabgym.training.teaching import require_off_policy
from tabgym.viewer.app import App
from tabgym.viewer.lanes.agent_lane import AgentLane
from tabgym.viewer.lanes.lane import Lane
from tabgym.viewer.lanes.solver_lane import SolverLane
from tabgym.viewer.recording import record_gif
from tabgym.viewer.session import Session
from tabgym.viewer.views.screen import LEAST_SIZE


@naming_our_form
def watch(
    agent: Any,
    env: Problem,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    learn: bool = True,
    speed: float | None = None,
    overlay: str = "values",
    paused: bool = False,
    record: FilePath | None = None,
    size: tuple[int, int] | None = None,
    map_path: FilePath = "map.txt",
    use_mask: bool = True,
    reset_options: dict[str, Any] | None = None,
    gamma: float | None = None,
) -> Any:
    """Show an agent learning, exactly as it would in `train`, until the window is closed.

    Args:
        agent: An agent, a policy in any form or a solver from `tabgym.planning`; or a list of two
            to see side by side.
        env: An environment, id or MDP. A second agent gets a copy. Editing the map changes it.
        episodes: Close after so many episodes.
        steps: Close after so many steps.
        seed: Seeds the environment, as in `train`.
        learn: If false, replay greedy episodes.
        speed: Steps or sweeps a second; `math.inf` for top speed.
        overlay: The first shading: "values", "q", "visits", "error" or "none".
        paused: Whether to start paused.
        record: Write this GIF instead of opening a window. With no budget it has 120 frames.
        size: The width and height in pixels. By default the window is 1280 by 720, if that fits.
        map_path: Where an edited map is saved. No file is overwritten.
        use_mask: Whether to follow the environment's action masks.
        reset_options: The options for `env.reset`.
        gamma: Show the exact values, at this discount, of a policy that is not learning.

    Returns:
        The agent's History, or the solver; a list of those if given a list.
    """
    several = isinstance(agent, (list, tuple)) and (
        not agent or any(isinstance(x, Sweeper) or is_policy_object(x) for x in agent)
    )
    watched = list(agent) if several else [agent]
    if not 1 <= len(watched) <= 2 or (len(watched) == 2 and watched[0] is watched[1]):
        raise ValueError("the window shows one agent, or two different ones side by side")
    size = size and _checked_size(size)
    if record is None:
        _require_display(Message("use ", Keyword("record", "out.gif"), ", which needs none"))
    elif Path(record).suffix.lower() != ".gif":
        raise ValueError(f"a recording is a GIF: {record} must end in .gif")
    else:
        require_writable(record)
    options: dict[str, Any] = {
        "seed": seed,
        "episodes": None if episodes is None else checks.integer("episodes", episodes),
        "steps": None if steps is None else checks.integer("steps", steps),
        "learn": learn,
        "gamma": gamma,
        "use_mask": use_mask,
        "reset_options": reset_options,
    }
    with opened(env) as env:
        envs = [env, *(copy.deepcopy(env) for _ in watched[1:])]
        solving = isinstance(watched[0], Sweeper)
        learn = learn and any(map(can_learn, watched))
        if speed is None and (solving or not learn or record is None):
            speed = 3 if solving and record is None else 30 if learn and not solving else 10
        lanes: list[Lane] = []
        try:
            for one, own in zip(watched, envs, strict=True):
                lanes.append(
                    SolverLane(one, own)
                    if isinstance(one, Sweeper)
                    else AgentLane(one, own, **options)
                )
            session = Session(
                lanes, 30 if speed is None else speed, overlay, paused, False, Path(map_path)
            )
            has_budget = episodes is not None or steps is not None
            if record is None:
                App(session, _title(env), size).run(close_when_finished=has_budget)
            else:
                record_gif(
                    session, _title(env), record, size or (960, 540), speed, to_the_end=has_budget
                )
        finally:
            results = [lane.close() for lane in lanes]
    if session.error:
        raise session.error
    return results if several else results[0]


def play(
    agent: Any,
    env: Problem,
    *,
    seed: int | None = None,
    map_path: FilePath = "map.txt",
    reset_options: dict[str, Any] | None = None,
) -> History:
    """Drive with the keyboard while an off-policy agent learns. Space lets it take over.

    Args:
        agent: An off-policy agent, such as `QLearning` or `DynaQ`.
        env: An environment, its id or an MDP.
        seed: Seeds the environment.
        map_path: Where an edited map is saved. No file is overwritten.
        reset_options: The options for `env.reset`.

    Returns:
        The episodes that were finished, by you or by the agent.
    """
    require_off_policy(agent)
    _require_display(
        Message(
            "to see an agent without one, use ",
            Either('tabgym.watch with record="out.gif"', "`tabgym watch --record out.gif`"),
        )
    )
    with opened(env) as env:
        lane = AgentLane(agent, env, seed=seed, reset_options=reset_options)
        session = Session([lane], 10, "q", paused=True, driving=True, map_path=Path(map_path))
        try:
            App(session, _title(env)).run(close_when_finished=False)
        finally:
            history = lane.close()
    return history


def _require_display(advice: str) -> None:
    if not has_display():
        raise OSError(Message("there is no display to open a window on: ", advice))


def _checked_size(size: Sequence[int]) -> tuple[int, int]:
    width, height = size
    return (
        checks.integer("the width", width, LEAST_SIZE[0], 4096),
        checks.integer("the height", height, LEAST_SIZE[1], 4096),
    )


def _title(env: Env) -> str:
    core = env.unwrapped
    if core.spec:
        return core.spec.id
    return repr(core.mdp) if type(core) is MDPEnv else name_of_env(env)
