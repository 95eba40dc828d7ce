"""An agent's settings: the keywords that it was built with, as attributes of the same names."""

import dis
from functools import cached_property
from types import FunctionType
from typing import Any, ClassVar

from tabgym.compiler import Compilable

# A rule of one's own may well have a temperature that is not about exploring.
_COMMON_WORDS = ("temperature", "ucb")


class Configured(Compilable):
    """Assigning to a setting takes effect, or else raises because it is a read-only property.

    A subclass whose constructor assigns to a read-only setting, or to one with a common name,
    means an attribute of its own, and gets one.

    Attributes:
        saved_settings: The keywords of the constructor that a saved agent is built again with.
        dropped_settings: Those of its bases' settings that it does not have.
    """

    saved_settings: ClassVar[tuple[str, ...]] = ()
    dropped_settings: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in set_in_constructor(cls) - vars(cls).keys():
            inherited = getattr(cls, name, None)
            if isinstance(inherited, property) and (not inherited.fset or name in _COMMON_WORDS):
                read: Any = inherited.fget
                setattr(cls, name, own := OwnAttribute(read))
                own.__set_name__(cls, name)


class OwnAttribute(cached_property[Any]):
    """Stands in for a setting that a subclass assigns to. Until then it reads as the setting."""


def set_in_constructor(cls: type) -> set[str]:
    """The attributes that a class's own constructor assigns to."""
    constructor = vars(cls).get("__init__")
    steps = dis.get_instructions(constructor) if isinstance(constructor, FunctionType) else ()
    return {step.argval for step in steps if step.opname == "STORE_ATTR"}
