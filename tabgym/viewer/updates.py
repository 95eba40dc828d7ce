"""Listen in on one step of an agent, and write its update as a formula with the numbers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tabgym.agents import Agent, Control, Prediction


class Update(NamedTuple):
    state: int
    action: int | None
    old: float
    alpha: float
    target: float
    new: float


@contextmanager
def listening(agent: Any) -> Iterator[list[Update]]:
    """Collect the updates that a tabgym agent makes, without changing them."""
    updates: list[Update] = []
    if not isinstance(agent, (Control, Prediction)):
        yield updates
        return
    describe: Callable[..., Described]
    if hasattr(agent, "traces") and hasattr(agent.traces, "update"):
        owner, name, describe = agent.traces, "update", _traced
    elif isinstance(agent, Control):
        owner, name, describe = agent, "move_in", _action_value
    else:
        owner, name, describe = agent, "move_toward", _state_value
    original = getattr(owner, name)

    def listener(*arguments: Any) -> None:
        state, action, alpha, target, read = describe(agent, *arguments)
        old = read()
        original(*arguments)
        if arguments[0] is not getattr(agent, "q_plus", None):
            updates.append(Update(int(state), action, old, alpha, target, read()))

    setattr(owner, name, listener)
    try:
        yield updates
    finally:
        delattr(owner, name)


Described = tuple[int, int | None, float, float, Callable[[], float]]


def _traced(
    agent: Any, table: Any, key: int, target: float, _: float, alpha: float, *__: Any
) -> Described:
    state, action = divmod(key, agent.n_actions) if isinstance(agent, Control) else (key, None)
    return state, action, alpha, target, lambda: table[key]


def _action_value(agent: Any, values: Any, state: int, action: int, target: float) -> Described:
    return state, action, agent.step_size(state, action), target, lambda: values[state, action]


def _state_value(agent: Any, state: int, target: float) -> Described:
    return state, None, agent.step_size(state), target, lambda: agent.estimate(state, 0)


def formula(
    agent: Agent, update: Update, step: tuple[int, int, float, bool], names: tuple[str, str]
) -> list[str]:
    """The rule, then the same with numbers.

    `step` is (state, action, reward, terminated). `names` are of the updated state and action.
    """
    state, action, reward, terminated = step
    rule, target = agent.target_formula, _signed(update.target)
    is_this_step = update.state == state and update.action in (action, None)
    if rule.startswith("R + γ") and is_this_step and terminated:
        rule = "R"
    elif rule.startswith("R + γ") and is_this_step and agent.gamma:
        following = round((update.target - reward) / agent.gamma, 12)
        target = f"{number(reward)} + {number(agent.gamma)} × {_signed(following)}"
    value = f"V({names[0]})" if update.action is None else f"Q({names[0]}, {names[1]})"
    step_size = "α z" if hasattr(agent, "traces") else "α"
    old, alpha = number(update.old), update.alpha
    if update.target != update.old:  # A trace, or features, can scale the step.
        alpha = (update.new - update.old) / (update.target - update.old)
    return [
        f"{value} ← {value} + {step_size} [{rule} − {value}]",
        f"= {old} + {number(alpha)} × [{target} − {_signed(update.old)}] = {number(update.new)}",
    ]


def number(value: float, digits: int = 4) -> str:
    return f"{value + 0.0:.{digits}g}".replace("-", "−")


def compact(value: float) -> str:
    for scale, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 0.9995 * scale <= abs(value) < 999.5 * scale:
            return number(value / scale, 3) + suffix
    return number(value, 3) if abs(value) >= 1 else number(round(value, 3), 2)


def _signed(value: float) -> str:
    return f"({number(value)})" if value < 0 else number(value)
