"""`check_agent`, which tests what a control agent learns in worlds whose values are known."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from tabgym.agents.registry import AgentFactory, find_agent
from tabgym.errors import DivergenceError
from tabgym.grading.checking import choosing, looking_ahead, methods
from tabgym.grading.checking.style import STYLE
from tabgym.grading.checking.subject import Mistake, Subject
from tabgym.spaces.index import Outside
from tabgym.support import checks, notebook_html
from tabgym.support.user_code import place_of

# By what each looks for. A stage is run only if those before it found nothing.
STAGES: tuple[dict[str, Callable[[Subject], Mistake | None]], ...] = (
    {"failure to learn": choosing.learning},
    {"values shared between agents": choosing.sharing},
    {
        "bootstrapping through an ending": choosing.through_ending,
        "mistake in the next state's value": looking_ahead.next_value,
        "mistake in averaging": choosing.averaging,
        "mistake in exploring": choosing.exploring,
        "next action from the wrong state": choosing.next_action,
        "action kept from the last episode": choosing.first_action,
        "learning or exploring during evaluation": choosing.evaluation,
        "ignored masks": choosing.masks,
    },
    {"other method": methods.method},
)


class AgentMistake(AssertionError):
    """The error that `check_agent` raises when it finds mistakes.

    Attributes:
        agent: The name of the agent's class.
        mistakes: For the name of each mistake, an account of the world that shows it and the fix.
        checked: Those names, among the kinds of mistake that were looked for and not found.
    """

    def __init__(self, agent: str, mistakes: dict[str, str], checked: list[str]) -> None:
        super().__init__(agent, mistakes, checked)  # Pickle builds the error again from these.
        self.agent, self.mistakes, self.checked = agent, mistakes, checked

    def __str__(self) -> str:
        return f"{self.agent}: " + " ".join(f"[{k}] {v}" for k, v in self.mistakes.items())


class Passed(list[str]):
    """The kinds of mistake that `check_agent` looked for and did not find.

    Attributes:
        advice: For the name of each habit that is no mistake but could be better, an account of it.
        unchecked: What could not be checked, and why; or "".
    """

    def __init__(
        self, agent: str, mistakes: Iterable[str], advice: dict[str, str], unchecked: str
    ) -> None:
        super().__init__(mistakes)
        self.agent, self.advice, self.unchecked = agent, advice, unchecked
        self.headline = f"{agent} passed all {len(self)} checks" + f", but {unchecked}" * bool(
            unchecked
        )

    def __repr__(self) -> str:
        advice = "".join(f" Advice: [{name}] {text}" for name, text in self.advice.items())
        return f"<{self.headline}: no {', no '.join(self)}.{advice}>"

    def _repr_html_(self) -> str:
        advice = (f"Advice on {name}: {text}" for name, text in self.advice.items())
        lines = notebook_html.lines(*(f"✓ No {name}" for name in self), *advice)
        return notebook_html.card(self.headline, lines)


def check_agent(
    agent_class: str | AgentFactory, *, method: str | None = None, seed: int = 0, **options: Any
) -> Passed:
    """Train a control agent in tiny worlds, and compare what it learns with their exact values.

    Args:
        agent_class: A class, or the name of one. It is called with the observation space and the
            action space, and with `seed`, `gamma`, `alpha` and `epsilon` where it takes them, by
            those or the usual other names. Its `act` must take `greedy=True`.
        method: "q-learning", "sarsa", "expected-sarsa" or "monte-carlo", if it must be that one.
        seed: Seeds the worlds and the agents.
        **options: More keywords for the class, or other values for those.

    Returns:
        A list of the kinds of mistake that were looked for, which displays as a report that it
        passed. Its `advice` has any matters of style.

    Raises:
        AgentMistake: The agent makes at least one mistake, or raises an error as it learns.
    """
    if method is not None:
        checks.choice("method", method, methods.METHODS)
    subject = Subject(find_agent(agent_class), options, method, checks.integer("seed", seed))
    skipped = {methods.method} if method is None else set()
    if subject.is_average:  # An ending only restarts the world, and nothing is discounted.
        skipped |= {choosing.through_ending, looking_ahead.next_value}
    if not subject.takes_masks:
        skipped.add(choosing.masks)
    checked, mistakes, advice = [], dict[str, str](), dict[str, str]()
    with np.errstate(all="ignore"):
        for stage in STAGES:
            for title, check in stage.items():
                if check not in skipped:
                    found = _outcome(check, subject)
                    checked.append(found.name if found else title)
                    mistakes |= dict([found] if found else [])
            if mistakes:
                raise AgentMistake(subject.name, mistakes, list(dict.fromkeys(checked)))
        for check in STYLE:
            with suppress(Exception):  # Some hand it steps that it did not choose.
                advice |= dict(filter(None, [check(subject)]))
    gaps = []
    if not (subject.declares_gamma or subject.is_average):
        gaps.append("its discounting was not checked, as it takes no gamma")
    if method and not methods.can_be_told(subject):
        checked.remove("other method")
        gaps.append("its method was not checked, which needs a gamma and one table of values")
    return Passed(subject.name, checked, advice, ", and ".join(gaps))


def _outcome(check: Callable[[Subject], Mistake | None], subject: Subject) -> Mistake | None:
    try:
        return check(subject)
    except (DivergenceError, OverflowError):
        return Mistake(
            "values that grow without limit",
            "In a small world its values overflowed. Check the signs in Q(S, A) += alpha * "
            "(target - Q(S, A)).",
        )
    except Outside as error:  # The observations are ours, so this is an action.
        return Mistake(
            "an action that does not exist",
            f"In a small world it chose an action, but {str(error).partition(':')[0]}. Actions go "
            "from 0 to n - 1. Check the table's shape, and mind that random.randint includes n.",
        )
    except Exception as error:
        words = f"{type(error).__name__}: {error}{place_of(error)}"
        return Mistake("an error", f"In a small world it raised {words}")
