"""Build the agent under test, train it in tiny worlds, and find out what it has learned.

Nothing here needs its tables. To learn what it thinks an action is worth, it is offered a sure
payment instead. Rewards are mostly costs: values that start at 0 are then too high, so even an
agent that hardly explores tries everything, and one mistake does not pass for another.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Env

from tabgym.agents.registry import AgentFactory, agent_builder, takes
from tabgym.agents.reports.learner import Learner, as_learner
from tabgym.agents.search.searcher import Searcher
from tabgym.mdp import MDP
from tabgym.policies.action_values import is_named_for_values, tables_in
from tabgym.policies.scene import Scene
from tabgym.support.aliases import Floats, Ints
from tabgym.support.user_code import accepts, keywords_of, name_of, parameters_of
from tabgym.training.runner import Runner

# Nobody would type this discount by habit, so one that is fixed in the code shows.
SETTINGS = {"gamma": 0.8, "alpha": 0.1, "epsilon": 0.3}
SYNONYMS = {
    "gamma": ("gamma", "discount", "discount_factor", "discount_rate"),
    "alpha": ("alpha", "lr", "learning_rate", "step_size"),
    "epsilon": ("epsilon", "eps", "exploration_rate"),
}
LEAST_GAMMA = 0.7
# A first run has this many episodes for each state. One that confirms a mistake is so much longer.
EPISODES, PATIENCE = 150, 8
ACTIONS, END, GLANCES = 3, -1, 9

# (probability, next state, reward, terminated); and those of each action in one state.
Outcome = tuple[float, int, float, bool]
Row = Sequence[Sequence[Outcome]]


class Mistake(NamedTuple):
    """Its name, and an account of the world that shows it and of the fix."""

    name: str
    account: str


def step(reward: float, to: int = END) -> list[Outcome]:
    """The one outcome of an action."""
    return [(1.0, to, reward, to == END)]


def alike(reward: float, to: int = END) -> Row:
    """A state in which every action does the same."""
    return [step(reward, to)] * ACTIONS


def world(rows: Sequence[Row], limit: int | None = None) -> Env:
    """Episodes start in any of these states. One more stands for the end."""
    table = [
        [[(p, to % (len(rows) + 1), r, ends) for p, to, r, ends in a] for a in row] for row in rows
    ]
    return MDP.from_dict([*table, []], dict.fromkeys(range(len(rows)), 1 / len(rows))).to_env(limit)


class Probe(NamedTuple):
    """An action of state 0 whose value is in question, and the states 1, 2, ... behind it."""

    outcomes: Sequence[Outcome]
    later: Sequence[Row] = ()
    limit: int | None = None
    action: int = 1

    def beside(self, offer: float) -> Env:
        """The world in which every other action pays `offer` and ends."""
        first = [self.outcomes if a == self.action else step(offer) for a in range(ACTIONS)]
        return world([first, *self.later], self.limit)


class Run(NamedTuple):
    """A trained agent.

    Attributes:
        votes: How often each action was its greedy one, at glances in the second half of the run.
        steps: The state and the action of every step.
        values: The mean of its action values at those glances, or NaN if they cannot be read.
    """

    agent: Any
    env: Env
    votes: Ints
    steps: Ints
    values: Floats


class Subject:
    """The class under test.

    Attributes:
        chosen: For "gamma", "alpha" and "epsilon", its keyword, if the checks may set it.
        is_plain: Whether it is taken for an ε-greedy learner, whose table holds true values.
    """

    def __init__(
        self, factory: AgentFactory, options: Mapping[str, Any], method: str | None, seed: int
    ) -> None:
        self.name, self.method, self.is_seeded = name_of(factory), method, takes(factory, "seed")
        self._factory, self._seeds = factory, np.random.default_rng(seed)
        named = keywords_of(factory, leading=2) or list(parameters_of(factory))
        keywords = {
            ours: next((x for x in names if x in named), ours) for ours, names in SYNONYMS.items()
        }
        self.chosen = {k: x for k, x in keywords.items() if takes(factory, x) and x not in options}
        if {"temperature", "ucb"} & options.keys():
            self.chosen.pop("epsilon", None)
        self.options = {x: SETTINGS[ours] for ours, x in self.chosen.items()} | dict(options)
        sample = self.build(env := world([alike(0)]))
        learner = as_learner(sample, env)
        self.is_ours, self.is_searcher = learner is sample, isinstance(sample, Searcher)
        self.is_average = self.is_ours and learner.gamma is None
        told = self.options.get(keywords["gamma"]) if keywords["gamma"] in named else None
        self._gamma: float | None = learner.gamma if told is None else told
        self._by_action = False
        self.is_plain = bool(method) or keywords["epsilon"] in self.options
        self.takes_masks = "mask" in parameters_of(sample.act)
        if learner.evaluates_policy:
            raise TypeError(f"{self.name} predicts; check_agent is for control agents")
        if not accepts(sample.act, "greedy"):
            raise TypeError(f"{self.name}.act must take greedy=True, to show what it has learned")
        if self._gamma is not None and self._gamma < LEAST_GAMMA:
            raise ValueError(f"the checks need gamma >= {LEAST_GAMMA}, for the future to matter")

    @cached_property
    def gamma(self) -> float | None:
        """Its discount, if that was given, can be read, or shows exactly in what it learns."""
        if self._gamma is not None or self.is_average or not self.value_names:
            return self._gamma
        short, long = (
            (self.two_steps(patience) + 4) / -10 for patience in (PATIENCE / 2, PATIENCE)
        )
        if not (abs(short - long) < 1e-5 and LEAST_GAMMA <= (shown := round(long, 4)) <= 1):
            return None
        # One that took ours among its **keywords, and does not discount, has left it out.
        return SETTINGS["gamma"] if shown == 1 and "gamma" in self.chosen else shown

    @property
    def declares_gamma(self) -> bool:
        """Whether there is a discount to hold it to, other than the one that it shows."""
        return self._gamma is not None or self.gamma == self.options.get("gamma", -1)

    def two_steps(self, patience: float) -> float:
        """What its table has for a cost of 4 that is followed by one of 10."""
        probe = Probe(step(-4, 1), [alike(-10)])
        return float(self.train(probe.beside(-30), 2 * patience, glances=1).values[0, probe.action])

    def new_seed(self) -> int:
        """The next of the seeds that `check_agent`'s seed stands for."""
        return int(self._seeds.integers(2**31))

    def build(self, env: Env, seed: int | None = None, **settings: float) -> Any:
        """A new agent, with other values for those `settings` that the checks may set."""
        changes = {self.chosen[name]: x for name, x in settings.items() if name in self.chosen}
        seed = self.new_seed() if seed is None else seed
        return agent_builder(self._factory, self.options | changes)(env, seed)

    def train(
        self, env: Env, patience: float = 1, glances: int = GLANCES, **settings: float
    ) -> Run:
        """Train a new agent, in the loop that `train` uses."""
        states, actions = env.unwrapped.mdp.legal.shape  # type: ignore[attr-defined]
        agent, runner, steps = self.build(env, None, **settings), Runner(env, "python"), list[Any]()
        runner.python.on_step = lambda obs, action, *_: steps.append((obs, action))
        runner.start(agent, self.new_seed())
        votes, episodes = (
            np.zeros((states - 1, actions), np.int64),
            EPISODES * patience * (states - 1),
        )
        seen: list[Any] = []
        for glance in range(1, glances + 1):
            runner.advance(episodes=int(episodes * (1 + glance / glances) / 2))
            for state in range(states - 1):
                votes[state, agent.act(state, greedy=True)] += 1
            seen.append(self.values(agent, env))
        runner.advance(episodes=int(episodes))
        seen = [q for q in seen if q is not None] or [np.full((states, actions), np.nan)]
        return Run(agent, env, votes, np.array(steps), np.mean(seen, axis=0))

    def passes(self, trial: Callable[[float], bool]) -> bool:
        """Whether a short trial succeeds or, in case it is slow or unlucky, most long ones do."""
        if trial(1):
            return True
        first = trial(PATIENCE)
        return first if trial(PATIENCE) == first else trial(PATIENCE)

    def prefers(self, probe: Probe, offer: float, patience: float = PATIENCE) -> bool:
        """Whether it comes to take the probe's action rather than the offer."""
        return bool(2 * self.train(probe.beside(offer), patience).votes[0, probe.action] > GLANCES)

    def values_above(self, probe: Probe, offer: float) -> bool:
        """Whether it rightly values the probe's action above the offer."""
        return self.passes(lambda patience: self.prefers(probe, offer, patience))

    def values_below(self, probe: Probe, offer: float) -> bool:
        """Whether it rightly values the probe's action below the offer."""
        return self.passes(lambda patience: not self.prefers(probe, offer, patience))

    def tables(
        self, agent: Any, env: Env, is_wanted: Callable[[str], bool] = bool
    ) -> dict[str, Floats]:
        """Copies of all that an agent keeps in the shape of action values."""
        if isinstance(agent, Learner):
            q = agent.learned_values().q
            return {} if q is None or not is_wanted("q") else {"q": np.array(q)}
        found = tables_in(agent, Scene(env), is_wanted, self._by_action)
        return {name: table.copy() for name, table in found}

    def values(self, agent: Any, env: Env) -> Floats | None:
        """An agent's action values, if they can be read. It has 0 for any that it leaves out."""
        found = list(self.tables(agent, env, self.value_names.__contains__).values())
        return (
            np.nan_to_num(np.mean(found, axis=0), posinf=np.inf, neginf=-np.inf) if found else None
        )

    @cached_property
    def value_names(self) -> list[str]:
        """Where it keeps action values: in the tables that come to hold a payment, or so named."""
        run = self.train(world([[step(-7), step(-9), step(-11)]]), PATIENCE / 2, glances=0)
        self._by_action = not self.tables(run.agent, run.env)
        tables = self.tables(run.agent, run.env)
        holding = [name for name, table in tables.items() if abs(table[0, 0] + 7) < 0.1]
        return holding or list(filter(is_named_for_values, tables))[:1]
