"""The checks of an agent before and after a run."""

from typing import Any

import numpy as np
from gymnasium import Env

from tabgym.agents import Agent, Control, Prediction
from tabgym.agents.linear.approximate import Approximate
from tabgym.errors import DivergenceError
from tabgym.policies.decisions import Decisions
from tabgym.policies.door import require_policy
from tabgym.spaces.description import require_same_spaces
from tabgym.support.user_code import keywords_of


def can_learn(agent: Any) -> bool:
    """Whether it is an agent, and not only a policy."""
    return hasattr(agent, "act") and hasattr(agent, "update") and not isinstance(agent, type)


def require_agent(agent: Any, env: Env, learning: bool = True) -> None:
    """Refuse what is no agent, or one for other spaces. Unless `learning`, a policy will do."""
    if not learning:
        require_policy(agent)
    elif isinstance(agent, Decisions):
        raise TypeError("a solution or advice cannot learn: evaluate or grade it instead")
    elif not can_learn(agent):
        raise TypeError(
            f"expected an agent, such as QLearning(env.observation_space, env.action_space) or any "
            f"object with act and update, not {agent!r}"
        )
    if not isinstance(agent, Agent):
        later = keywords_of(agent.update, leading=3) if can_learn(agent) else None
        if later and later[0] in ("terminated", "truncated", "done"):
            raise TypeError(
                f"{type(agent).__name__}.update must take its arguments in the order "
                "(obs, action, reward, next_obs, terminated, truncated)"
            )
        return
    if (dtype := np.asarray(_learned_values(agent)).dtype).kind != "f":
        raise TypeError(f"the agent's table holds {dtype}, which would round updates: use floats")
    require_same_spaces(agent, env)


def require_finite(agent: Any) -> None:
    """Refuse values that have overflowed. Each step checks only the value that it updated."""
    if not isinstance(agent, Agent):
        return
    is_finite = np.isfinite(values := _learned_values(agent))
    if values is getattr(agent, "_q", None):
        is_finite |= ~agent.legal
    if not is_finite.all():
        raise DivergenceError(agent._why_not_finite())


def _learned_values(agent: Agent) -> Any:
    """The table that a user may have assigned, or that a rule may have overflowed."""
    if isinstance(agent, Approximate):
        return agent.w
    if isinstance(agent, Control):
        return agent.q
    return agent.v if isinstance(agent, Prediction) else 0.0
