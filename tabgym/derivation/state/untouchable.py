"""What takes the place of things that the worker cannot have."""

import io
from types import BuiltinFunctionType, FunctionType
from typing import Any, NoReturn

from tabgym.derivation.chance.loops import Opaque
from tabgym.derivation.users_line import users_line


class Underivable(BaseException):
    """A reason why there is no model, raised where the environment might catch an error.

    Attributes:
        raised: Each reason given so far, which survives even a bare `except:`.
    """

    raised: list[str] = []  # noqa: RUF012

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.raised.append(reason)


def advice_to_trust(package: str) -> str:
    """How to lift the refusal of a package."""
    return (
        "; if it makes no random draws, keeps no state and changes nothing outside, "
        f'say so with MDP.from_env(env, trust=("{package}",))'
    )


class Untouchable(Opaque):
    """Stands for an object that cannot be copied or for native code, and refuses any use.

    Args:
        what: Words for it.
        package: The package to trust, if that would lift the refusal.
        is_true: Whether its truth is known without asking it.
    """

    __slots__ = ("_is_true", "_package", "_what", "_where")

    def __init__(self, what: str, package: str | None, is_true: bool) -> None:
        self._what, self._package, self._is_true, self._where = what, package, is_true, ""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        use = f"{users_line()} uses {self._what}" + (self._where and f", in {self._where}")
        if self._package is None:
            raise Underivable(f"{use}, whose state cannot be saved")
        raise Underivable(f"{use}, which is not known to be pure{advice_to_trust(self._package)}")

    def __bool__(self) -> bool:
        return self._is_true or self._refuse()

    def __eq__(self, other: object) -> bool:
        return other is self or (other is not None and self._refuse())

    def __instancecheck__(self, thing: Any) -> bool:
        """As a class it has no instances, since those are untouchable too."""
        return type(thing) is Untouchable and self._refuse()

    def __deepcopy__(self, _: Any = None) -> "Untouchable":
        return self

    __copy__ = __deepcopy__
    __hash__ = object.__hash__
    __class__ = property(_refuse)


def description_of(thing: Any, package: str | None) -> tuple[str, str | None, bool]:
    """The arguments of the `Untouchable` that stands for something."""
    cls = type(thing)
    is_code = issubclass(cls, (type, FunctionType, BuiltinFunctionType))
    what = f"{thing.__module__}.{thing.__name__}" if is_code else f"a {cls.__name__}"
    return what, package, not hasattr(cls, "__bool__") and not hasattr(cls, "__len__")


_USES = """getattr call next iter getitem setitem delitem enter exit len contains int float index
    repr format lt le gt ge add radd sub rsub mul rmul truediv rtruediv matmul rmatmul neg"""
for _name in _USES.split():
    setattr(Untouchable, f"__{_name}__", Untouchable._refuse)


class Sink(io.StringIO, Opaque):
    """A file that forgets what is written to it."""

    def write(self, text: Any) -> int:
        """Discard the text."""
        return len(text)
