"""Find the classic mistakes in a control agent by watching how it behaves in tiny worlds."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from tabgym.agents.base import as_learner
from tabgym.agents.registry import AgentFactory, agent_builder, find_agent, takes
from tabgym.mdp import MDP
from tabgym.support.user_code import accepts, name_of
from tabgym.training.loop import train

SETTINGS = {"gamma": 0.9, "alpha": 0.1, "epsilon": 0.3}
TRAINING_STEPS = 2000
Env = gym.Env[Any, Any]


class AgentMistake(AssertionError):
    """`check_agent` found mistakes. `mistakes` maps each name to the world that shows it."""

    def __init__(self, agent: str, mistakes: dict[str, str]) -> None:
        super().__init__(f"{agent}: " + " ".join(f"[{k}] {v}" for k, v in mistakes.items()))
        self.mistakes = mistakes


def check_agent(agent_class: str | AgentFactory, **options: Any) -> list[str]:
    """Raise AgentMistake if a control agent makes a classic mistake; else return what was checked.

    The agent is built as `agent_class(observation_space, action_space, **options)`, with `seed`,
    `gamma`, `alpha` and `epsilon` too where it takes them. It needs `act(obs, greedy=True)`.
    """
    subject = _Subject(find_agent(agent_class), options)
    # By average reward an ending only restarts the world, so those two worlds prove nothing.
    skipped = (_time_out, _through_ending) if subject.is_average else ()
    found = {name: check(subject) for name, check in CHECKS.items() if check not in skipped}
    if found[SEEDS] and found[EVALUATION] == _DISTURBED:  # Twins that differ anyway prove nothing.
        found[EVALUATION] = None
    if mistakes := {name: report for name, report in found.items() if report}:
        raise AgentMistake(subject.name, mistakes)
    return list(found)


class _Subject:
    """Builds the agent under test."""

    def __init__(self, factory: AgentFactory, options: Mapping[str, Any]) -> None:
        self.name, self.is_seeded = name_of(factory), takes(factory, "seed")
        defaults = {name: value for name, value in SETTINGS.items() if takes(factory, name)}
        if {"temperature", "ucb"} & options.keys():
            defaults.pop("epsilon", None)
        self.build = agent_builder(factory, defaults | dict(options))
        self.build_greedy = agent_builder(
            factory, defaults | dict(options) | ({"epsilon": 0.0} if "epsilon" in defaults else {})
        )
        sample = self.build(_one_choice([0, 0]), 0)
        learner = as_learner(sample, _one_choice([0, 0]))
        self.is_average = learner is sample and learner.gamma is None
        if learner.evaluates_policy:
            raise TypeError(f"{self.name} predicts; check_agent is for control agents")
        if not accepts(sample.act, "greedy"):
            raise TypeError(f"{self.name}.act must take greedy=True, to show what it has learned")
        if learner.gamma is not None and learner.gamma < 0.7:
            raise ValueError("the checks need gamma >= 0.7, for the future to matter")

    def trained(self, env: Env, seed: int, steps: int = TRAINING_STEPS) -> Any:
        agent = self.build(env, seed)
        train(agent, env, steps=steps, seed=seed, engine="python", progress=False)
        return agent

    def mostly_picks(self, env: Env, action: int) -> bool:
        return sum(self.trained(env, seed).act(0, greedy=True) == action for seed in range(3)) >= 2


def _one_choice(rewards: list[float]) -> Env:
    """One decision, after which the episode ends."""
    return MDP.from_dict([[[(1, 1, reward, True)] for reward in rewards], []]).to_env()


def _coin_flips() -> Env:
    def row(state: int, action: int) -> list[tuple[float, int, float, bool]]:
        return [(0.5, (state + action) % 3, action - 0.5, False), (0.5, 0, state, state == 2)]

    return MDP.from_function(row, 3, 2).to_env(max_episode_steps=10)


def _time_out(subject: _Subject) -> str | None:
    rows = [[[(1, 0, 1.0, False)], [(1, 1, 1.5, True)]], []]
    if subject.mostly_picks(MDP.from_dict(rows).to_env(max_episode_steps=1), 0):
        return None
    return (
        "In a one-state world with a time limit of 1, action 0 pays 1 and stays, and action 1 pays "
        "1.5 and ends. Staying is worth 1 / (1 − γ), but the agent prefers to end. When an episode "
        "is only truncated, bootstrap from next_obs."
    )


def _through_ending(subject: _Subject) -> str | None:
    rows = [[[(1, 0, 1.0, True)], [(1, 1, 1.5, True)]], []]
    if subject.mostly_picks(MDP.from_dict(rows).to_env(), 1):
        return None
    return (
        "In a one-state world, action 0 pays 1 and ends on the same observation, as sticking does "
        "in blackjack, and action 1 pays 1.5 and ends. The agent prefers action 0. When an episode "
        "is terminated, the target is the reward alone."
    )


def _behaviour(agents: list[Any], between: Callable[[], None] = lambda: None) -> list[list[Any]]:
    """Train agents in turns, each on its own copy of one world, and return what they did."""
    envs, records = [_coin_flips() for _ in agents], [list[Any]() for _ in agents]
    for episode in range(60):
        for agent, env, record in zip(agents, envs, records, strict=True):
            record += train(agent, env, 1, seed=episode, engine="python").returns.tolist()
        between()
    return [[*record, _tables(agent)] for agent, record in zip(agents, records, strict=True)]


def _tables(agent: Any) -> list[bytes]:
    attributes = getattr(agent, "__dict__", {})
    return [value.tobytes() for value in attributes.values() if isinstance(value, np.ndarray)]


_DISTURBED = (
    "Of two agents with one seed in a three-state world of coin flips, one was asked for greedy "
    "actions between episodes, and they then learned differently. greedy=True must leave schedules "
    "and the training stream alone: break its ties with a separate generator."
)


def _evaluation(subject: _Subject) -> str | None:
    twins = [subject.build(_coin_flips(), 0) for _ in range(2)]
    changed = False

    def evaluate_one() -> None:
        nonlocal changed
        before = _tables(twins[0])
        for state in (0, 1, 2) * 3:
            twins[0].act(state, greedy=True)
        changed |= before != _tables(twins[0])

    evaluate_one()
    evaluated, undisturbed = _behaviour(twins, evaluate_one)
    if changed:
        return "In a three-state world of coin flips, act(obs, greedy=True) changed its tables."
    return _DISTURBED if evaluated != undisturbed else None


def _ties(subject: _Subject) -> str | None:
    rewards, shuffler = (0.0, -1.0, 0.0), np.random.default_rng(2**32)
    env = _one_choice(list(rewards))
    for build, how in ((subject.build, {"greedy": True}), (subject.build_greedy, {})):
        actions = []
        for seed in range(200):
            agent = build(env, seed)
            # In a random order, as an agent may fairly prefer what it tried longest ago.
            for action in shuffler.permutation([0, 1, 2] * 2).tolist():
                agent.update(0, action, rewards[action], 1, True, False)
            actions.append(agent.act(0, **how))
        first, last = actions.count(0), actions.count(2)
        if abs(first - last) > 5 * (first + last) ** 0.5:  # Five standard deviations.
            return (
                f"In a one-state world whose actions pay 0, -1 and 0, it chose action 0 {first} "
                f"times and action 2 {last} times. Draw uniformly among tied actions; argmax "
                "always takes the first."
            )
    return None


def _seeds(subject: _Subject) -> str | None:
    if not subject.is_seeded:
        return "Its constructor takes no seed=, so no run can be repeated."
    first, twin, other = _behaviour([subject.build(_coin_flips(), seed) for seed in (1, 1, 2)])
    if first != twin:
        return (
            "Two agents with one seed, trained in turns in a three-state world of coin flips, "
            "behaved differently. Draw only from np.random.default_rng(seed), never from "
            "np.random, random or action_space.sample."
        )
    return "Seeds 1 and 2 gave the same run: the seed is ignored." if first == other else None


SEEDS, EVALUATION = "irreproducible seeds", "learning during evaluation"
CHECKS: dict[str, Callable[[_Subject], str | None]] = {
    "time-out taken for an ending": _time_out,
    "bootstrapping through an ending": _through_ending,
    EVALUATION: _evaluation,
    "biased ties": _ties,
    SEEDS: _seeds,
}
