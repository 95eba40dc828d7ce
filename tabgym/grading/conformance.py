"""Find the classic mistakes in a control agent by watching how it behaves in tiny worlds."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Env

from tabgym.agents.registry import AgentFactory, agent_builder, find_agent, takes
from tabgym.agents.reports.learner import as_learner
from tabgym.mdp import MDP
from tabgym.support import notebook_html
from tabgym.support.user_code import accepts, name_of
from tabgym.training.loop import train

SETTINGS = {"gamma": 0.9, "alpha": 0.1, "epsilon": 0.3}
TRAINING_STEPS = 2000


class AgentMistake(AssertionError):
    """The error that `check_agent` raises when it finds mistakes.

    Attributes:
        agent: The name of the agent's class.
        mistakes: For the name of each mistake, an account of the world that shows it and the fix.
        checked: The names of all the mistakes that were looked for.
    """

    def __init__(self, agent: str, mistakes: dict[str, str], checked: list[str]) -> None:
        super().__init__(agent, mistakes, checked)  # Pickle builds the error again from these.
        self.agent, self.mistakes, self.checked = agent, mistakes, checked

    def __str__(self) -> str:
        return f"{self.agent}: " + " ".join(f"[{k}] {v}" for k, v in self.mistakes.items())


class Passed(list[str]):
    """The names of the mistakes that `check_agent` looked for and did not find."""

    def __init__(self, agent: str, mistakes: Iterable[str]) -> None:
        super().__init__(mistakes)
        self.headline = f"{agent} passed all {len(self)} checks"

    def __repr__(self) -> str:
        return f"<{self.headline}: no {', no '.join(self)}>"

    def _repr_html_(self) -> str:
        return notebook_html.card(
            self.headline, notebook_html.lines(*(f"✓ No {name}" for name in self))
        )


def check_agent(agent_class: str | AgentFactory, **options: Any) -> Passed:
    """Run a control agent in tiny worlds, to find any of the classic mistakes.

    They are a time-out taken for an ending, bootstrapping through an ending, failure to learn,
    learning during evaluation, biased ties, irreproducible seeds and, if `act` takes a mask,
    ignored masks. An agent that explores too little is shown the steps that it missed.

    Args:
        agent_class: A class, or the name of one. It is called with the observation space and the
            action space, and with `seed`, `gamma`, `alpha` and `epsilon` where it takes them. Its
            `act` must take `greedy=True`.
        **options: More keywords for the class, or other values for those.

    Returns:
        A list of the mistakes that were looked for, which displays as a report that it passed.

    Raises:
        AgentMistake: The agent makes at least one of them.
    """
    subject = _Subject(find_agent(agent_class), options)
    # By average reward an ending only restarts the world, so those two worlds prove nothing.
    skipped = [_time_out, _through_ending, _learning] if subject.is_average else []
    skipped += [] if subject.takes_masks else [_masks]
    found = {name: check(subject) for name, check in CHECKS.items() if check not in skipped}
    # If two agents with one seed differ anyway, evaluating one of them is not to blame.
    if found[SEEDS] and found[EVALUATION] == _DISTURBED:
        found[EVALUATION] = None
    if mistakes := {name: report for name, report in found.items() if report}:
        raise AgentMistake(subject.name, mistakes, list(found))
    return Passed(subject.name, found)


class _Choice(NamedTuple):
    """A world of one state. Action 1 pays 1.5 and ends, and action 0 pays 1 and does as given."""

    next_state: int
    ends: bool
    time_limit: int | None = None

    @property
    def better(self) -> int:
        return 1 if self.ends else 0

    def env(self) -> Env:
        rows = [[[(1, self.next_state, 1.0, self.ends)], [(1, 1, 1.5, True)]], []]
        return MDP.from_dict(rows).to_env(max_episode_steps=self.time_limit)


_TIMED_STAY, _PLAIN_STAY = _Choice(0, False, time_limit=1), _Choice(0, False)
_END_IN_PLACE, _PLAIN_END = _Choice(0, True), _Choice(1, True)


class _Subject:
    """Builds the agent under test."""

    def __init__(self, factory: AgentFactory, options: Mapping[str, Any]) -> None:
        self.name, self.is_seeded = name_of(factory), takes(factory, "seed")
        self._learned: dict[_Choice, bool] = {}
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
        self.takes_masks = accepts(sample.act, "mask")
        if learner.evaluates_policy:
            raise TypeError(f"{self.name} predicts; check_agent is for control agents")
        if not accepts(sample.act, "greedy"):
            raise TypeError(f"{self.name}.act must take greedy=True, to show what it has learned")
        if learner.gamma is not None and learner.gamma < 0.7:
            raise ValueError("the checks need gamma >= 0.7, for the future to matter")

    def learns(self, choice: _Choice) -> bool:
        """Whether, for at least two seeds of three, it comes to take the better action."""
        if choice not in self._learned:
            self._learned[choice] = sum(self._learns_once(choice, seed) for seed in range(3)) >= 2
        return self._learned[choice]

    def _learns_once(self, choice: _Choice, seed: int) -> bool:
        agent = self.build(env := choice.env(), seed)
        run = train(agent, env, steps=TRAINING_STEPS, seed=seed, engine="python", progress=False)
        tried_both = 1 < run.mean_reward < 1.5
        if tried_both and agent.act(0, greedy=True) == choice.better:
            return True
        # It may have explored too little to tell, so a new one is shown both actions in turn.
        agent = self.build(env := choice.env(), seed)
        env.reset(seed=seed)
        for action in (0, 1) * (TRAINING_STEPS // 2):
            agent.act(0)  # A rule may count on being asked before each step.
            next_obs, reward, terminated, truncated, _ = env.step(action)
            agent.update(0, action, reward, next_obs, terminated, truncated)
            if terminated or truncated:
                env.reset()
        return bool(agent.act(0, greedy=True) == choice.better)


def _one_choice(rewards: list[float]) -> Env:
    """One decision, after which the episode ends."""
    return MDP.from_dict([[[(1, 1, reward, True)] for reward in rewards], []]).to_env()


def _coin_flips() -> Env:
    """A random world of three states, in which any change of behaviour shows in the returns."""

    def row(state: int, action: int) -> list[tuple[float, int, float, bool]]:
        return [(0.5, (state + action) % 3, action - 0.5, False), (0.5, 0, state, state == 2)]

    return MDP.from_function(row, 3, 2).to_env(max_episode_steps=10)


def _time_out(subject: _Subject) -> str | None:
    if subject.learns(_TIMED_STAY) or not subject.learns(_PLAIN_STAY):
        return None
    return (
        "In a one-state world with a time limit of 1, action 0 pays 1 and stays, and action 1 pays "
        "1.5 and ends. Staying is worth 1 / (1 - gamma), but the agent prefers to end. When an "
        "episode is only truncated, bootstrap from next_obs."
    )


def _through_ending(subject: _Subject) -> str | None:
    if subject.learns(_END_IN_PLACE) or not subject.learns(_PLAIN_END):
        return None
    return (
        "In a one-state world, action 0 pays 1 and ends on the same observation, as sticking does "
        "in blackjack, and action 1 pays 1.5 and ends. The agent prefers action 0. When an episode "
        "is terminated, the target is the reward alone."
    )


def _learning(subject: _Subject) -> str | None:
    """An agent that also fails a world without its trap has not fallen into the trap."""
    for trap, plain, what in (
        (_END_IN_PLACE, _PLAIN_END, "ends"),
        (_TIMED_STAY, _PLAIN_STAY, "stays"),
    ):
        if not subject.learns(trap) and not subject.learns(plain):
            return (
                f"In a one-state world with no time limit, action 0 pays 1 and {what}, and action "
                f"1 pays 1.5 and ends. After {TRAINING_STEPS // 2:,} tries of each, the agent "
                f"still prefers action {1 - plain.better}. Make its target the reward plus the "
                "discounted value of next_obs. If it is only slow, pass check_agent a larger alpha."
            )
    return None


def _behaviour(agents: list[Any], between: Callable[[], None] = lambda: None) -> list[list[Any]]:
    """Train agents in turns, each on its own copy of one world, and return what they did."""
    envs, records = [_coin_flips() for _ in agents], [list[Any]() for _ in agents]
    for episode in range(60):
        for agent, env, record in zip(agents, envs, records, strict=True):
            record += train(agent, env, 1, seed=episode, engine="python").returns.tolist()
        between()
    return [[*record, _tables(agent)] for agent, record in zip(agents, records, strict=True)]


def _tables(agent: Any) -> list[bytes]:
    """A snapshot of the arrays that an agent holds."""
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


def _masks(subject: _Subject) -> str | None:
    # The actions that are never tried keep their initial values, and so look the best.
    env = MDP.from_dict([[[], [(1, 1, -1.0, True)], [(1, 1, -2.0, True)], []], []]).to_env()
    agent = subject.build(env, 0)
    for step in range(400):
        greedy, mask = step % 2 == 1, env.reset(seed=step)[1]["action_mask"]
        action = agent.act(0, mask=mask.copy(), greedy=greedy)
        if not mask[action]:
            return (
                f"In a one-state world whose mask is {mask.tolist()}, act(obs, mask, {greedy=}) "
                f"chose action {action}. Choose only among the actions that the mask allows, which "
                "in a subclass are those of self.legal[state]."
            )
        if not greedy:
            next_obs, reward, *_ = env.step(action)
            agent.update(0, action, reward, next_obs, True, False)
    return None


# Each check returns an account of the mistake, or None if the agent does not make it.
SEEDS, EVALUATION = "irreproducible seeds", "learning during evaluation"
CHECKS: dict[str, Callable[[_Subject], str | None]] = {
    "time-out taken for an ending": _time_out,
    "bootstrapping through an ending": _through_ending,
    "failure to learn": _learning,
    EVALUATION: _evaluation,
    "biased ties": _ties,
    SEEDS: _seeds,
    "ignored masks": _masks,
}
