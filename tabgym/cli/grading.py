"""The grade that `train` and `evaluate` add when they can, and roll-outs in words."""

import dataclasses
import math
from typing import TYPE_CHECKING, Any

from gymnasium import Env

from tabgym.errors import NoModelError, NotCompilableError, UnboundedError
from tabgym.support.messages import Either, Message, Suggestion
from tabgym.support.text import plain_number

if TYPE_CHECKING:
    from tabgym.grading.report import Grade
    from tabgym.training.history import History

# A gap is large if it is more than this share of the optimum.
LARGE_GAP = 0.05
AS_IT_IS_NOW = "the world changes, and this is a grade on it as it is now"


@dataclasses.dataclass
class Grading:
    """An exact grade, or the reason that there is none. `has_model` is None if not known."""

    grade: "Grade | None" = None
    has_model: bool | None = None
    why_not: str | None = None
    gamma: float | None = None
    acts_outside: bool = False

    @classmethod
    def of(
        cls, agent: Any, env: Env, how: dict[str, Any], criterion: str | None = None
    ) -> "Grading":
        """Grade an agent, if a model can be had quickly. `how` holds keywords of `train`."""
        from tabgym.adapters.recognition import quick_model
        from tabgym.derivation.search.limits import NotDerived, OutOfTime
        from tabgym.grading.grader import Grader
        from tabgym.grading.grading import NoMeasure, gamma_of
        from tabgym.mdp.env import MDPEnv
        from tabgym.policies.base import UnknownPolicy

        try:
            model = quick_model(env, **how)
            if how["reset_options"] and not model.is_derived:
                return cls(why_not="the model does not follow reset options")
            gamma = gamma_of(agent, criterion)
            grade = Grader.of(env, gamma, how["use_mask"], model).grade(agent)
            if isinstance(env.unwrapped, MDPEnv) and env.unwrapped.changes:
                grade = dataclasses.replace(grade, assumptions=AS_IT_IS_NOW)
            return cls(grade, has_model=True, gamma=gamma)
        except (UnboundedError, UnknownPolicy, NoMeasure) as error:
            why_not = Message(str(error)).spelled(_for_a_command)
            return cls(why_not=why_not, has_model=True, acts_outside=model.acts_outside)
        except NotDerived as error:
            has_model = None if isinstance(error, OutOfTime) else False
            return cls(why_not=error.reason, has_model=has_model, acts_outside=error.acts_outside)
        except NoModelError as error:
            return cls(why_not=str(error), has_model=False)

    def why_python(
        self, history: "History", agent: Any, env: Env, how: dict[str, Any]
    ) -> str | None:
        """Why training ran in Python. The compiled engine is advised only if it may work."""
        from tabgym.training.compiled_engine import NEEDS_DERIVING
        from tabgym.training.compiled_loop import require_compilable_agent
        from tabgym.training.runner import Runner

        if history.why_python != NEEDS_DERIVING:
            return history.why_python
        if self.has_model is False:
            return "the environment has no model"
        try:
            require_compilable_agent(agent, env, may_grow=True)
        except NotCompilableError as error:
            return str(error)
        refusal = Runner(env, "compiled", **how).env_refusal if self.has_model else None
        return refusal or NEEDS_DERIVING.spelled(lambda _: "--engine compiled")

    def as_json(self) -> dict[str, Any]:
        """The entries of a JSON report."""
        return {
            "grade": self.grade and dataclasses.asdict(self.grade),
            "why_no_grade": self.why_not,
        }

    def rows(self) -> list[tuple[str, str]]:
        """The rows of a printed report."""
        if (grade := self.grade) is None:
            return [("No exact grade", str(self.why_not))]
        kind = "estimated" if grade.is_estimate else "exact"
        endless = "" if math.isfinite(grade.score) else ": some episodes never end"
        best, optimum = plain_number(grade.best_score), plain_number(grade.optimum)
        score = f"{plain_number(grade.score)} ({kind}; best possible {best}){endless}"
        value = f"{plain_number(grade.value)} (optimum {optimum}, gap {plain_number(grade.gap, 3)})"
        # A task that goes on for ever has no undiscounted return.
        rows = [] if math.isnan(grade.best_score) else [("Greedy return", score)]
        name = "Average reward" if self.gamma is None else f"Value at gamma={self.gamma:g}"
        rows.append((name, value))
        return rows + [("Note", note) for note in grade.notes]

    def suggestion(self, agent: Any) -> list[tuple[str, str]]:
        """A row that points to the agent with no tuning, if this one is far from the optimum."""
        from tabgym.agents import ExploreAndPlan

        grade = self.grade
        if grade is None or self.gamma is None or getattr(agent, "evaluates_policy", False):
            return []
        if not grade.gap > LARGE_GAP * abs(grade.optimum) or isinstance(agent, ExploreAndPlan):
            return []
        advice = "--agent explore-and-plan needs no tuning, so it takes no --alpha or --epsilon."
        return [("Suggestion", f"The gap is large. In place of this agent, {advice}")]


def _for_a_command(suggestion: Suggestion) -> str:
    if isinstance(suggestion, Either):
        return suggestion.on_command_line
    return f"--{suggestion.name} {suggestion.value}"


def mean_return(history: "History") -> str:
    """The mean return of some roll-outs, with its interval."""
    returns, (low, high) = history.returns, history.interval
    if len(returns) == 1:
        return f"{plain_number(returns[0])} (1 episode)"
    return (
        f"{plain_number(returns.mean())} "
        f"(95% interval [{plain_number(low)}, {plain_number(high)}], "
        f"sd {plain_number(returns.std(), 3)}, {len(returns):,} episodes)"
    )
