"""An agent's settings: the keywords that it was built with, as attributes of the same names."""

import dis
import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from types import FunctionType
from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from tabgym.compiler import Compilable, declared
from tabgym.schedules import Schedule
from tabgym.support.tables import plain_setting
from tabgym.support.user_code import is_ours, name_of, parameters_of

# A user's rule may well have a temperature that is not about exploring.
_COMMON_WORDS = ("temperature", "ucb")
_SHOWN_TYPES = (int, float, str, np.generic, np.ndarray, Schedule)

T = TypeVar("T")


class Configured(Compilable):
    """Assigning to a setting is checked and takes effect, or else raises AttributeError.

    A subclass whose constructor assigns to a read-only setting, or to one with a common name,
    means an attribute of its own, and gets one. So does one that assigns to a `checked` setting in
    any method, though the value that it is built with is still checked.

    Attributes:
        saved_settings: The keywords of the constructor that a saved agent is built again with.
        dropped_settings: Those of its bases' settings that it does not have.
    """

    saved_settings: ClassVar[tuple[str, ...]] = ()
    dropped_settings: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for kind in ("per_state", "fixed", "saved_state", "saved_settings", "dropped_settings"):
            if isinstance(names := vars(cls).get(kind), str):
                raise TypeError(
                    f"{cls.__name__}.{kind} is a string, but must be a tuple of names: "
                    f'add a comma, as in {kind} = ("{names}",)'
                )
        for name in set_in_constructor(cls) - vars(cls).keys():
            inherited = getattr(cls, name, None)
            if isinstance(inherited, property) and (not inherited.fset or name in _COMMON_WORDS):
                read: Any = inherited.fget
                setattr(cls, name, own := OwnAttribute(read))
                own.__set_name__(cls, name)
        if not is_ours(cls):
            for name in _set_in(vars(cls).values()) - vars(cls).keys():
                if isinstance(inherited := getattr(cls, name, None), _Checked):
                    setattr(cls, name, replace(inherited, only_stores=True))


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


@dataclass
class _Checked:
    """It has no `__get__`, so both engines read the value as a plain attribute."""

    check: Callable[..., Any]
    limits: tuple[float, ...]
    then: Callable[[Any], None] | None
    may_change: bool
    name: str = ""
    # Whether it leaves changes unchecked, which lets compiled code make them.
    only_stores: bool = False

    def __set_name__(self, cls: type, name: str) -> None:
        self.name = name

    def __set__(self, agent: Configured, value: Any) -> None:
        name, held = self.name, vars(agent)
        if name not in held:
            # Attributes are slower to read from the dict that `vars` makes than from a new one.
            agent.__dict__ = dict([*held.items(), (name, self.check(name, value, *self.limits))])
        elif self.only_stores:
            held[name] = value
        elif (value := self.check(name, value, *self.limits)) != held[name]:
            if not self.may_change:
                raise AttributeError(f"{type(agent).__name__}'s {name} is fixed once it is built")
            held[name] = value
            if self.then:
                self.then(agent)


class OwnAttribute(cached_property[Any]):
    """Stands in for a setting that a subclass assigns to. Until then it reads as the setting."""


def is_added_by_tabgym(name: str, member: object) -> bool:
    """Whether an `__init_subclass__` of ours put this member in a user's class."""
    is_copied_setting = isinstance(member, _Checked) and member.only_stores
    is_flag = name in ("_knows_chances", "_knows_ratio")
    return is_copied_setting or is_flag or isinstance(member, OwnAttribute)


def shown_settings(agent: Any) -> dict[str, Any]:
    """Return an agent's settings as numbers, flags and text, with those of a user's class first.

    A keyword of a user's constructor counts if the agent keeps it under the same name, with or
    without a leading underscore. Settings that are None are left out.

    Args:
        agent: Any agent, whether or not it extends one of tabgym's classes.
    """
    cls = type(agent)
    ours = [name for name in declared(cls, "saved_settings") if name not in cls.dropped_settings]
    shown = {}
    for name in _own_keywords(cls) + ours:
        value = getattr(agent, name if hasattr(agent, name) else f"_{name}", None)
        if isinstance(value, _SHOWN_TYPES):
            shown[name] = plain_setting(value)
        elif isinstance(value, (list, tuple)):
            shown[name] = reprlib.repr(value)
        elif value is not None:  # The repr of a function or an object would hold an address.
            shown[name] = name_of(value)
    return shown


def _own_keywords(cls: type) -> list[str]:
    """What the constructors of a user's classes take, after the two spaces."""
    users = [base for base in cls.__mro__ if not is_ours(base)]
    constructors = [vars(base).get("__init__") for base in users]
    return [
        parameter.name
        for constructor in constructors
        if isinstance(constructor, FunctionType)
        for position, parameter in enumerate(parameters_of(constructor).values())
        if parameter.kind == parameter.KEYWORD_ONLY
        or (position > 2 and parameter.kind == parameter.POSITIONAL_OR_KEYWORD)
    ]


def set_in_constructor(cls: type) -> set[str]:
    """The attributes that a class's own constructor assigns to."""
    return _set_in([vars(cls).get("__init__")])


def _set_in(members: Iterable[object]) -> set[str]:
    functions = [member for member in members if isinstance(member, FunctionType)]
    steps = [step for function in functions for step in dis.get_instructions(function)]
    return {step.argval for step in steps if step.opname == "STORE_ATTR"}
