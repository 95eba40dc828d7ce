"""What is to be run: the configurations, seeds and measurements."""

import functools
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tabgym.agents.registry import AgentFactory, find_agent, takes
from tabgym.envs.factory import EnvFactory
from tabgym.grading.yardstick import Yardstick
from tabgym.mdp import MDP
from tabgym.support import checks
from tabgym.support.messages import Keyword, Message
from tabgym.support.plain_data import plain_setting
from tabgym.support.text import by_label
from tabgym.support.user_code import keywords_of, name_of

MAX_RUNS = 50_000_000
MAX_CONFIGURATIONS = 100_000
PER_STEP_METRICS = ("regret", "optimal_actions")
EXACT_METRICS = ("gap", "value_error", *PER_STEP_METRICS)
# The values of these keywords are tables, not lists of settings to try.
TABLE_KEYWORDS = ("policy", "behavior", "features")

Agents = str | AgentFactory | Sequence[str | AgentFactory] | Mapping[str, str | AgentFactory]


@dataclass(frozen=True)
class Configuration:
    """One agent with one setting of its keywords."""

    agent: str
    factory: AgentFactory
    options: dict[str, Any]

    def described(self) -> dict[str, Any]:
        """The agent's label and the keywords, in JSON's types."""
        return {"agent": self.agent} | {
            name: plain_setting(value) for name, value in self.options.items()
        }


@dataclass(frozen=True)
class Experiment:
    """Everything that a worker needs. Exactly one of `episodes` and `steps` is set.

    Attributes:
        model: A derived model, which travels with the experiment so that no worker derives it.
        yardstick: What the exact metrics go by, if there are any.
        is_own_yardstick: Whether that is every agent's own γ with no time limit, which is what
            the runs in a folder from tabgym 0.1 went by.
    """

    env_name: str
    make_env: EnvFactory
    configurations: tuple[Configuration, ...]
    episodes: int | None
    steps: int | None
    metrics: tuple[str, ...]
    checkpoints: tuple[int, ...]
    engine: str
    use_mask: bool
    reset_options: dict[str, Any] | None
    max_episode_steps: int | None
    model: MDP | None = None
    criterion: str | None = None
    gamma: float | None = None
    own_metrics: dict[str, Any] = field(default_factory=dict)
    yardstick: Yardstick | None = None
    is_own_yardstick: bool = True

    @property
    def rough_steps(self) -> int:
        """A guess at the length of a run, for sharing out the work."""
        return self.steps or 30 * (self.episodes or 1)


def configurations_of(agents: Agents, params: Mapping[str, Any]) -> tuple[Configuration, ...]:
    """Cross each agent with the keywords that it takes and has not bound. Agents vary slowest."""
    listed = [agents] if isinstance(agents, str) or callable(agents) else agents
    named = by_label(listed, lambda agent: name_of(find_agent(agent)), "agent")
    factories = {label: find_agent(agent) for label, agent in named.items()}
    grid = {name: _settings(name, value) for name, value in params.items()}
    for name in grid:
        if name == "seed":
            raise ValueError(Message("seed is not a parameter: use ", Keyword("seeds")))
        if not any(takes(factory, name) for factory in factories.values()):
            known = [k for factory in factories.values() for k in keywords_of(factory, 2) or ()]
            checks.choice("parameter", name, list(dict.fromkeys(known)))
    if len(factories) * math.prod(map(len, grid.values())) > MAX_CONFIGURATIONS:
        raise ValueError(f"the grid is past the limit of {MAX_CONFIGURATIONS:,} configurations")
    configurations = []
    for label, factory in factories.items():
        bound = factory.keywords if isinstance(factory, functools.partial) else ()
        own = {k: values for k, values in grid.items() if takes(factory, k) and k not in bound}
        for values in itertools.product(*own.values()):
            configurations.append(
                Configuration(label, factory, dict(zip(own, values, strict=True)))
            )
    return tuple(configurations)


def seeds_of(seeds: int | Iterable[int], n_configurations: int) -> Sequence[int]:
    """Check a count or a list of seeds, and return the seeds."""
    listed: Sequence[int]
    if not isinstance(seeds, Iterable):
        listed = range(checks.integer("seeds", seeds, 1))
    else:
        listed = seeds if isinstance(seeds, range) else list(seeds)
    if len(listed) * n_configurations > MAX_RUNS:
        raise ValueError(f"the experiment is past the limit of {MAX_RUNS:,} runs")
    if not listed or len({checks.integer("a seed", seed) for seed in listed}) < len(listed):
        raise ValueError("seeds must be a count, or a list of different seeds")
    return listed


def _settings(name: str, value: Any) -> list[Any]:
    if name in TABLE_KEYWORDS or not isinstance(value, (list, tuple, range, np.ndarray)):
        return [value]
    if not len(value):
        raise ValueError(f"the list of settings for {name} is empty")
    return [item.item() if isinstance(item, np.generic) else item for item in value]
