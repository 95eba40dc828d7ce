"""Train and evaluate agents."""

import dataclasses
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from gymnasium import Env

from tabgym.adapters.roll_outs import env_set_aside
from tabgym.agents import Agent
from tabgym.envs.factory import Problem, opened
from tabgym.errors import CutOffWarning
from tabgym.policies.door import horizon_of, owner_of
from tabgym.support import checks
from tabgym.support.habits import naming_our_form
from tabgym.support.messages import Keyword, Message
from tabgym.support.progress import progress_bar
from tabgym.support.rng import Purpose, stream
from tabgym.training.agent_checks import require_agent
from tabgym.training.history import Episode, History, Progress, require_few_episodes
from tabgym.training.runner import Runner

TRAINING_CAP, EVALUATION_CAP = 100_000, 10_000
CHECKPOINTS = 100


@naming_our_form
def train(
    agent: Any,
    env: Problem,
    episodes: int | None = None,
    *,
    steps: int | None = None,
    seed: int | None = None,
    engine: str = "auto",
    use_mask: bool = True,
    reset_options: dict[str, Any] | None = None,
    max_episode_steps: int | None = None,
    callback: Callable[[Any], bool | None] | None = None,
    every: int | None = None,
    progress: bool | None = None,
) -> History:
    """Let `agent` learn for so many episodes or steps; given both, whichever come first.

    Args:
        agent: Any object with `act` and `update`.
        env: An environment, its id, or an MDP.
        episodes: The number of episodes.
        steps: The number of steps. An unfinished last episode is abandoned.
        seed: Passed to the first `env.reset`.
        engine: "auto", "python" or "compiled". It never changes the result.
        use_mask: Whether to pass the environment's action masks on to the agent.
        reset_options: Passed to every `env.reset`.
        max_episode_steps: Cut episodes off here. Without `steps` or a time limit, the default is
            100,000 or ten times the number of states, and reaching it gives a CutOffWarning.
        callback: Called with an `Episode` after each one; stops training by returning True. As it
            could change anything, "auto" then stays in Python.
        every: Call `callback` every so many steps instead, with a `Progress`.
        progress: Force the progress bar on or off.

    Returns:
        The finished episodes, and the reward earned along the way.
    """
    episodes, steps = _checked_budget(episodes, steps)
    if every is not None:
        every = checks.integer("every", every, 1)
        if callback is None:
            raise ValueError("every says how often to call the callback: give callback= too")
    if episodes and steps is None and callback is None:
        require_few_episodes(episodes)
    with opened(env) as env:
        runner = Runner(
            env, "python" if callback and engine == "auto" else engine, use_mask, reset_options
        )
        runner.start(agent, seed, cap=episode_cap(runner, max_episode_steps, steps))
        tally = runner.tally
        if steps:
            tally.note_totals_at(checkpoints_of(CHECKPOINTS, steps))
        with progress_bar("Training", episodes or steps or 0, progress) as show:

            def report() -> None:
                show(tally.length if episodes else tally.steps)

            try:
                if callback is None:
                    runner.advance(steps, episodes, report)
                else:
                    for news in _pauses(runner, steps, episodes, every, report):
                        if _asks_to_stop(callback(news)):
                            break
            except BaseException:
                runner.abandon_episode()
                raise
        return _reported(runner, max_episode_steps)


@naming_our_form
def evaluate(
    agent: Any,
    env: Problem,
    episodes: int = 100,
    *,
    seed: int | None = None,
    engine: str = "auto",
    use_mask: bool = True,
    reset_options: dict[str, Any] | None = None,
    max_episode_steps: int | None = None,
    progress: bool | None = None,
) -> History:
    """Roll out a policy, leaving an agent and the environment's random stream as they were.

    Its other arguments are those of `train`.

    Args:
        agent: A policy in any form.
        episodes: The number of episodes.
        seed: Seeds the first `env.reset`, and the choice among equally good actions.
        max_episode_steps: Cut episodes off here. Without a time limit, the default is 10,000 or
            ten times the number of states, and reaching it gives a CutOffWarning.

    Returns:
        The return and length of each episode.
    """
    episodes = checks.integer("episodes", episodes, 1)
    require_few_episodes(episodes)
    with opened(env) as env:
        runner = Runner(env, engine, use_mask, reset_options)
        require_agent(agent, env, learning=False)
        if max_episode_steps is None:
            max_episode_steps = horizon_of(agent)
        cap = episode_cap(runner, max_episode_steps, None, EVALUATION_CAP)
        with set_aside(agent, env, seed), progress_bar("Evaluating", episodes, progress) as show:
            runner.start(agent, seed, learning=False, cap=cap)
            runner.advance(episodes=episodes, report=lambda: show(runner.tally.length))
        return _reported(runner, max_episode_steps)


def _checked_budget(episodes: int | None, steps: int | None) -> tuple[int | None, int | None]:
    if episodes is None and steps is None:
        raise ValueError("say how long to train, with episodes= or steps=")
    return (
        None if episodes is None else checks.integer("episodes", episodes),
        None if steps is None else checks.integer("steps", steps),
    )


def checkpoints_of(count: int, budget: int) -> tuple[int, ...]:
    """At most `count` evenly spaced points, of which the last is `budget`."""
    count = min(checks.integer("checkpoints", count, 1, 1_000_000), budget)
    return tuple(budget * k // count for k in range(1, count + 1))


def episode_cap(
    runner: Runner, given: int | None, steps: int | None, least: int = TRAINING_CAP
) -> int | None:
    """Where to cut episodes off. A budget of steps ends a run by itself."""
    if given is not None:
        return checks.integer("max_episode_steps", given, 1)
    return runner.default_cap(least) if steps is None else None


def _pauses(
    runner: Runner,
    steps: int | None,
    episodes: int | None,
    every: int | None,
    report: Callable[[], None],
) -> Iterator[Episode | Progress]:
    """Play out the budget, pausing after each episode or every so many steps."""
    tally = runner.tally
    while tally.steps != steps and tally.length != episodes:
        if every is None:
            finished = tally.length
            runner.advance(steps, finished + 1, report)
            if tally.length > finished:
                yield tally.last_episode()
        else:
            goal, before = tally.steps + every, tally.total_reward
            runner.advance(min(goal, steps or goal), episodes, report)
            if tally.steps == goal:
                total = float(tally.total_reward)
                yield Progress(goal, tally.length, total, (total - float(before)) / every)


def _asks_to_stop(answer: object) -> bool:
    return isinstance(answer, (bool, np.bool_)) and bool(answer)


def _reported(runner: Runner, given_cap: int | None) -> History:
    """Finish the run, and warn if a limit that the user did not choose cut episodes off."""
    history, cap = runner.finish(), runner.cap
    if history.cut_off and given_cap is None:
        warnings.warn(
            Message(
                f"{history.cut_off:,} of {len(history.returns):,} episodes had not ended "
                f"after {cap:,} steps and were cut off; ",
                Keyword("max_episode_steps", of="problem"),
                " sets this limit",
            ),
            CutOffWarning,
            stacklevel=4,
        )
    checkpoints, totals = runner.tally.reward_curve()
    return dataclasses.replace(history, checkpoints=checkpoints, totals=totals)


@contextmanager
def set_aside(agent: Any, env: Env, seed: int | None) -> Iterator[None]:
    """Swap out everything that a roll-out would change and later training would notice."""
    swaps: list[tuple[Any, str, Any]] = []
    if isinstance(agent := owner_of(agent), Agent):
        agent.prepare_greedy()
        swaps.append((agent, "legal", agent.legal.copy()))
        swaps.append((agent, "greedy_rng", stream(seed, Purpose.GREEDY)))
    with env_set_aside(env), ExitStack() as stack:
        for owner, name, value in swaps:
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield
