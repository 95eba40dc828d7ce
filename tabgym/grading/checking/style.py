"""Habits that leave what is learned right, and so earn advice but fail no one."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import Env

from tabgym.grading.checking.choosing import tried_later
from tabgym.grading.checking.methods import REDRAWING, methods_of
from tabgym.grading.checking.subject import Mistake, Subject, step, world
from tabgym.mdp import MDP
from tabgym.training.runner import Runner


def _coin_flips() -> Env:
    """A random world of three states, in which any change of behaviour shows in the returns."""

    def row(state: int, action: int) -> list[tuple[float, int, float, bool]]:
        return [(0.5, (state + action) % 3, action - 0.5, False), (0.5, 0, state, state == 2)]

    return MDP.from_function(row, 3, 2).to_env(max_episode_steps=10)


def _returns(agents: list[Any], between: Callable[[], object] = bool) -> list[list[float]]:
    """Train agents in turns, each on its own copy of one world, and return what they earned."""
    runners = [Runner(_coin_flips(), "python") for _ in agents]
    for agent, runner in zip(agents, runners, strict=True):
        runner.start(agent, 0)
    for episode in range(1, 41):
        between()
        for runner in runners:
            runner.advance(episodes=episode)
    return [runner.finish().returns.tolist() for runner in runners]


def repeating(subject: Subject) -> Mistake | None:
    """A seed should give one run, whether or not the agent is evaluated on the way."""
    if not subject.is_seeded:
        return Mistake(
            "irreproducible seeds", "Its constructor takes no seed=, so no run can be repeated."
        )
    first, twin, other = _returns([subject.build(_coin_flips(), seed) for seed in (1, 1, 2)])
    if first != twin:
        return Mistake(
            "irreproducible seeds",
            "Two agents with one seed, trained in turns, behaved differently. Draw only from "
            "np.random.default_rng(seed), never from np.random, random or action_space.sample.",
        )
    if first == other and not subject.is_searcher:
        return Mistake(
            "irreproducible seeds", "Seeds 1 and 2 gave the same run: the seed is ignored."
        )
    agent = subject.build(_coin_flips(), 1)
    if _returns([agent], lambda: [agent.act(state, greedy=True) for state in range(3)]) == [first]:
        return None
    return Mistake(
        "evaluation disturbs training",
        "Asking for greedy actions between episodes changed the run. With greedy=True, leave "
        "schedules alone, and break its ties with a separate generator.",
    )


def midway(subject: Subject) -> Mistake | None:
    """A greedy action should not be one that was kept for the next step."""
    env = world([[step(-1), step(-9), step(-9)], [step(-9), step(-9), step(-1)]])
    agent = subject.train(env).agent
    before = [agent.act(0, greedy=True) for _ in range(20)]
    for _ in range(20):
        agent.update(1, agent.act(1), -5.0, 1, False, False)
        if before == [0] * 20 and agent.act(0, greedy=True) != 0:
            return Mistake(
                "kept action when greedy",
                "In the middle of an episode, act(obs, greedy=True) gave the action that it had "
                "drawn for another state. Use a kept action only if greedy is false.",
            )
    return None


def ties(subject: Subject) -> Mistake | None:
    """Equally good actions should be equally likely."""
    rewards, shuffler = (0.0, -1.0, 0.0), np.random.default_rng(subject.new_seed())
    env, actions = world([[step(reward) for reward in rewards]]), []
    for _ in range(60):
        agent = subject.build(env)
        # In a random order, as an agent may fairly prefer what it tried longest ago.
        for action in shuffler.permutation([0, 1, 2] * 2).tolist():
            agent.update(0, action, rewards[action], 1, True, False)
        actions.append(agent.act(0, greedy=True))
    first, last = actions.count(0), actions.count(2)
    if abs(first - last) <= 5 * (first + last) ** 0.5:  # Five standard deviations.
        return None
    return Mistake(
        "biased ties",
        f"Of two equally good actions, it chose one {first} times and the other {last} times. Draw "
        "uniformly among tied actions; argmax always takes the first, which can slow learning.",
    )


def exploring(subject: Subject) -> Mistake | None:
    """Exploring should not depend on the size of the rewards."""
    if not subject.is_plain or any(tried_later(subject, 10.0)):
        return None
    return Mistake("little exploring", "Once an action had paid 10, it never tried another.")


def method(subject: Subject) -> Mistake | None:
    """Sarsa should take the action that it has drawn."""
    if not subject.method or methods_of(subject) != [REDRAWING]:
        return None
    return Mistake(
        "next action drawn twice",
        "The next action in its target is not the one that it then takes. That learns the same "
        "values, but the book's Sarsa keeps the action.",
    )


STYLE = (ties, repeating, midway, exploring, method)
