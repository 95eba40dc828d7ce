"""Step sizes, exploration rates and temperatures that change as an agent learns."""

from dataclasses import dataclass

from tabgym.compiler import Compilable, inverse_power, unchecked
from tabgym.support import checks

__all__ = ["Schedule", "by_visits", "exponential", "linear"]

CONSTANT, LINEAR, EXPONENTIAL, BY_VISITS = range(4)


@unchecked
@dataclass(frozen=True, repr=False)
class Schedule(Compilable):
    """A value that depends on an agent's clocks. Make one with the functions of this module.

    It has no state, so agents can share it.
    """

    fixed = ("kind",)

    kind: int
    start: float
    end: float
    pace: float = 0.0
    per_episode: bool = False

    def at(self, steps: int, episodes: int, visits: int) -> float:
        """The value after so many steps and episodes, on the `visits`-th visit."""
        if self.kind == CONSTANT:
            return self.start
        time = episodes if self.per_episode else steps
        if self.kind == LINEAR:
            left = max(0.0, 1.0 - time / self.pace)
        elif self.kind == EXPONENTIAL:
            left = self.pace ** int(time)
        elif self.pace == 1.0:
            left = 1.0 / max(visits, 1)
        else:
            left = inverse_power(max(visits, 1), self.pace)
        return self.end + (self.start - self.end) * left

    def setting(self) -> "float | Schedule":
        """What a user would pass to get this schedule."""
        return self.start if self.kind == CONSTANT else self

    def __mul__(self, other: object) -> float:
        raise TypeError(
            f"{self} is a schedule, not a number: in a rule, use step_size or move_toward"
        )

    __rmul__ = __mul__

    def __repr__(self) -> str:
        unit = "episode" if self.per_episode else "step"
        return {
            CONSTANT: f"{self.start}",
            LINEAR: f"linear({self.start}, {self.end}, {unit}s={self.pace:.0f})",
            EXPONENTIAL: f"exponential({self.start}, {self.end}, decay={self.pace}, per={unit!r})",
            BY_VISITS: f"by_visits({self.start}, {self.end}, power={self.pace})",
        }[self.kind]


def linear(
    start: float, end: float, *, steps: int | None = None, episodes: int | None = None
) -> Schedule:
    """Return a schedule that goes from `start` to `end` in a straight line, and then stays.

    Args:
        start: The first value.
        end: The last value.
        steps: The number of steps that it takes to get there.
        episodes: The number of episodes that it takes, in place of `steps`.
    """
    if (steps is None) == (episodes is None):
        raise ValueError("a linear schedule takes either steps= or episodes=")
    name, length = ("episodes", episodes) if steps is None else ("steps", steps)
    return _schedule(LINEAR, start, end, float(checks.integer(name, length, 1)), steps is None)


def exponential(start: float, end: float = 0.0, *, decay: float, per: str = "step") -> Schedule:
    """Return a schedule whose distance from `end` shrinks by a constant factor.

    Args:
        start: The first value.
        end: The value that it tends to.
        decay: The factor, which is above 0 and at most 1.
        per: Whether it applies on every "step" or every "episode".
    """
    per_episode = checks.choice("per", per, ("step", "episode")) == "episode"
    return _schedule(EXPONENTIAL, start, end, checks.positive("decay", decay, 1), per_episode)


def by_visits(start: float = 1.0, end: float = 0.0, *, power: float = 0.6) -> Schedule:
    """Return a schedule whose value on the n-th visit is end + (start − end) / n^power.

    A step size counts visits to the value being updated. An ε counts visits to the state.

    Args:
        start: The value on the first visit.
        end: The value that it tends to.
        power: How fast it gets there. With an `end` of 0, a step size meets the Robbins-Monro
            conditions for 0.5 < power ≤ 1, and an ε is GLIE for power ≤ 1.
    """
    return _schedule(BY_VISITS, start, end, checks.positive("power", power), False)


def as_schedule(name: str, setting: float | Schedule, high: float = 1) -> Schedule:
    """Return a number or a schedule as a schedule whose values lie in [0, high]."""
    if isinstance(setting, Schedule):
        checks.number(name, max(setting.start, setting.end), 0, high)
        return setting
    value = checks.number(name, setting, 0, high)
    return Schedule(CONSTANT, value, value)


def _schedule(kind: int, start: float, end: float, pace: float, per_episode: bool) -> Schedule:
    start, end = checks.number("start", start, 0), checks.number("end", end, 0)
    return Schedule(kind, start, end, pace, per_episode)
