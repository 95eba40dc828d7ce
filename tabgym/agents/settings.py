"""An agent's settings: the keywords that it was built with, as attributes of the same names."""

import math
from collections.abc import Callable, Set
from functools import partial
from typing import Any, ClassVar, TypeVar, cast

from tabgym.compiler import Compilable
from tabgym.compiler.introspection.ownership import is_ours
from tabgym.support import checks
from tabgym.support.user_code import keywords_of

T = TypeVar("T")
_RENAME = "give an attribute of your own another name"


class Configured(Compilable):
    """Assigning to a setting is checked and takes effect, or else raises an error.

    A user's class that takes a setting's name for something of its own is refused.
    """

    # The keywords that give tables, which are saved with what the agent has learned.
    _saved_as_state: ClassVar[tuple[str, ...]] = ("policy", "behavior")

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for kind in ("per_state", "fixed", "saved_state"):
            if isinstance(names := vars(cls).get(kind), str):
                raise TypeError(
                    f"{cls.__name__}.{kind} is a string, but must be a tuple of names: "
                    f'add a comma, as in {kind} = ("{names}",)'
                )
        if is_ours(cls):
            for name, member in vars(cls).copy().items():
                if isinstance(member, property) and not member.fset:
                    setattr(
                        cls, name, member.setter(partial(_refuse_read_only, name, member.__doc__))
                    )
            return
        for name in settings_of(cls):
            if not is_ours(next((base for base in cls.__mro__ if name in vars(base)), Configured)):
                raise TypeError(clash(cls, name, "defines"))


def tabgym_base(cls: type) -> Any:
    """The first of tabgym's classes that `cls` is or extends."""
    return next(base for base in cls.__mro__ if is_ours(base))


def settings_of(cls: type) -> list[str]:
    """The keywords of tabgym's constructor that an agent of this class is built again with."""
    base = tabgym_base(cls)
    return [name for name in keywords_of(base, leading=2) or () if name not in base._saved_as_state]


def is_current(cls: type, method: str, depends_on: Set[str]) -> bool:
    """Whether `method` was written after every user's override of the methods that it describes."""
    for base in cls.__mro__:
        if method in vars(base):
            break
        if depends_on & vars(base).keys() and not is_ours(base):
            return False
    return True


def clash(cls: type, name: str, verb: str) -> str:
    """The message for a user's class that uses the name of a setting."""
    return (
        f"{cls.__name__} {verb} {name}, which is a setting of {tabgym_base(cls).__name__}: "
        f"pass {name}= to super().__init__ to set it, or {_RENAME}"
    )


def _refuse_read_only(name: str, meaning: str | None, agent: Configured, value: Any) -> None:
    cls = type(agent)
    fix = "" if is_ours(cls) else f": {_RENAME}"
    raise AttributeError(f"{tabgym_base(cls).__name__}'s {name} cannot be assigned{fix}. {meaning}")


def checked(
    check: Callable[..., T],
    *limits: float,
    then: Callable[[Any], None] | None = None,
    may_change: bool = True,
) -> T:
    """Declare a setting that keeps `check(name, value, *limits)` of whatever is assigned to it.

    Args:
        check: A function such as `checks.number`.
        *limits: Its further arguments.
        then: A method that brings the agent into line after a change.
        may_change: Whether it may be changed once the constructor has set it.
    """
    return cast("T", _Checked(check, limits, then, may_change))


class _Checked:
    """It has no `__get__`, so both engines read the value as a plain attribute."""

    def __init__(
        self,
        check: Callable[..., Any],
        limits: tuple[float, ...],
        then: Callable[[Any], None] | None,
        may_change: bool,
    ) -> None:
        self.check, self.limits, self.then, self.may_change = check, limits, then, may_change
        # Compiled code makes a change within a plain range itself, and leaves any other to Python.
        is_range = check in (checks.number, checks.integer) and may_change and not then
        low, high = (*limits, 2**62)[:2] if is_range else (math.inf, -math.inf)
        kind = int if check is checks.integer else float

        def admit(held: Any, value: Any) -> Any:
            if value == held:
                return held
            if not (low <= value <= high and kind(value) == value):
                raise ValueError("Python plays this step, and makes the whole check")
            return kind(value)

        self.compiled_check = admit

    def __set_name__(self, cls: type, name: str) -> None:
        self.name = name

    def __set__(self, agent: Configured, value: Any) -> None:
        name, held = self.name, vars(agent)
        try:
            value = self.check(name, value, *self.limits)
        except (TypeError, ValueError) as error:
            if not is_ours(type(agent)):
                error.add_note(
                    f"{name} is a setting of {tabgym_base(type(agent)).__name__}: {_RENAME}"
                )
            raise
        if name not in held:
            # Attributes are slower to read from the dict that `vars` makes than from a new one.
            agent.__dict__ = dict([*held.items(), (name, value)])
        elif value != held[name]:
            if not self.may_change:
                raise AttributeError(f"{type(agent).__name__}'s {name} is fixed once it is built")
            held[name] = value
            if self.then:
                self.then(agent)
