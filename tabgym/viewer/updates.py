"""Write an update as a formula with the numbers."""

from tabgym.agents.protocol import Learner
from tabgym.parts.notes import Update


def formula(
    agent: Learner, update: Update, step: tuple[int, int, float, bool], names: tuple[str, str]
) -> list[str]:
    """The rule, then the same with numbers.

    `step` is (state, action, reward, terminated). `names` are of the updated state and action.
    """
    state, action, reward, terminated = step
    rule, target = agent.update_formula.target, _signed(update.target)
    is_this_step = update.state == state and update.action in (action, None)
    if rule.startswith("R + γ") and is_this_step and terminated:
        rule = "R"
    elif rule.startswith("R + γ") and is_this_step and agent.gamma:
        following = round((update.target - reward) / agent.gamma, 12)
        target = f"{number(reward)} + {number(agent.gamma)} × {_signed(following)}"
    value = f"V({names[0]})" if update.action is None else f"Q({names[0]}, {names[1]})"
    old, alpha = number(update.old), update.alpha
    if update.target != update.old:  # A trace, or features, can scale the step.
        alpha = (update.new - update.old) / (update.target - update.old)
    return [
        f"{value} ← {value} + {agent.update_formula.step} [{rule} − {value}]",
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
