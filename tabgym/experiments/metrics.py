"""Settle what an experiment measures, and by which yardstick, before any run starts."""

import dataclasses
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from tabgym.adapters.recognition import adapter_for
from tabgym.adapters.wrappers import episode_limit
from tabgym.agents.registry import agent_builder
from tabgym.experiments.experiment import EXACT_METRICS, PER_STEP_METRICS, Experiment
from tabgym.experiments.running.seeding import built_for
from tabgym.grading.grader import Grader
from tabgym.grading.yardstick import Judge, Yardstick
from tabgym.mdp import MDP
from tabgym.mdp.caveats import Caveats, caveats_of
from tabgym.planning.criteria.finite import MAX_HORIZON
from tabgym.policies.door import horizon_of
from tabgym.support import checks
from tabgym.support.messages import Either, Keyword, Message
from tabgym.training.agent_checks import require_agent

OwnMetrics = Mapping[str, Callable[[Any, Any], float]]
Metrics = str | OwnMetrics | Sequence[str | OwnMetrics]
_TAKEN = (*EXACT_METRICS, "return", "length", "reward", "agent", "env", "seed", "episode", "step")


def metrics_of(
    metrics: Metrics, criterion: str | None, gamma: float | None
) -> tuple[list[str], dict[str, Any]]:
    """Check the request. Return the names of the exact metrics, and the user's own by name."""
    items = [metrics] if isinstance(metrics, (str, Mapping)) or callable(metrics) else list(metrics)
    if any(map(callable, items)):
        raise TypeError('a metric of your own needs a name: metrics={"name": function}')
    own = {name: f for item in items if isinstance(item, Mapping) for name, f in item.items()}
    names = dict.fromkeys(item for item in items if not isinstance(item, Mapping))
    exact = [checks.choice("metric", name, EXACT_METRICS) for name in names]
    for name, function in own.items():
        if not isinstance(name, str) or name in _TAKEN:
            raise ValueError(f"{name!r} cannot name a metric of your own: choose another string")
        if not callable(function):
            raise TypeError(f"the metric {name!r} must be a function of (agent, env)")
    if criterion is not None:
        checks.choice("criterion", criterion, ("average", "discounted"))
    if gamma is not None:
        checks.number("gamma", gamma, 0, 1)
        if criterion == "average":
            raise ValueError("the average reward has no gamma: leave out gamma or criterion")
        if not exact:
            raise ValueError(
                'gamma= applies to exact metrics: for the agents, use params={"gamma": ...}'
            )
    if criterion and not exact:
        raise ValueError('criterion applies to exact metrics: add one, such as the metric "gap"')
    return exact, own


def with_yardstick(experiment: Experiment, seed: int, progress: bool | None) -> Experiment:
    """Find the model and the yardstick of the exact metrics, and say where they fall short."""
    env, varies = built_for(seed, experiment.make_env)
    with closing(env):
        adapter = adapter_for(env, experiment.reset_options, experiment.use_mask)
        model = MDP.from_model(adapter.model(progress=progress))
        per_step = [name for name in PER_STEP_METRICS if name in experiment.metrics]
        if model.has_hidden_state and per_step:
            raise ValueError(
                f"{per_step[0]} needs the state of each step, which this environment's "
                'observations do not show: use the metric "gap"'
            )
        agents = [agent_builder(c.factory, c.options)(env, seed) for c in experiment.configurations]
        for agent in agents:
            require_agent(agent, env)
        limits = episode_limit(env, model.time_limit), experiment.max_episode_steps
        limit = min(filter(None, limits), default=None)
        yardstick = _yardstick(experiment, agents, model, limit)
        if per_step and yardstick.horizon and yardstick.horizon != limit:
            raise ValueError(
                Message(
                    f"{per_step[0]} within a horizon needs episodes that stop there: pass ",
                    Keyword("max_episode_steps", yardstick.horizon, of="problem"),
                )
            )
        if per_step and yardstick.horizon:
            grader = Grader.of(env, yardstick.gamma, experiment.use_mask, model)
            Judge(grader, yardstick.horizon).require_room_for_losses()
        if "gap" in experiment.metrics:  # An agent whose policy cannot be told is refused now.
            grader = Grader.of(env, yardstick.gamma, experiment.use_mask, model)
            for agent in {type(agent): agent for agent in agents}.values():
                grader.suited_to(agent).policy_of(agent)
    if model.is_estimate or model.has_hidden_state:
        notes = "; ".join(Caveats(**caveats_of(model)).notes)
        warnings.warn(f"in the metrics from the model: {notes}", stacklevel=3)
    return dataclasses.replace(
        experiment,
        model=model if model.is_derived and not varies else None,
        yardstick=yardstick,
        is_own_yardstick=all((getattr(a, "gamma", None), None) == yardstick for a in agents),
    )


def _yardstick(x: Experiment, agents: list[Any], model: MDP, limit: int | None) -> Yardstick:
    if x.criterion == "average":
        return Yardstick(None)
    plans = set(filter(None, map(horizon_of, agents)))
    if x.criterion == "discounted" and plans:
        raise ValueError("a plan for a horizon needs a time limit: leave out criterion")
    horizon = limit if limit and limit <= MAX_HORIZON else max(plans, default=None)
    if horizon and x.criterion is None:
        return Yardstick(1.0 if x.gamma is None else x.gamma, horizon)
    yardstick = Yardstick.for_agents(agents, model) if x.gamma is None else Yardstick(x.gamma)
    if x.criterion and yardstick.gamma is None:
        raise ValueError(
            Message(
                Keyword("criterion", "discounted"),
                " needs a discount: pass ",
                Either("gamma= to compare", "--gamma to an agent that takes it"),
            )
        )
    return yardstick
