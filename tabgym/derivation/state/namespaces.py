"""The places where Python keeps named values, all seen as mappings."""

from collections.abc import Callable, Iterator, MutableMapping
from functools import cache
from typing import Any, NamedTuple, TypeVar

MISSING: Any = type("Missing", (), {"__repr__": lambda self: "missing"})()
T = TypeVar("T")
_CACHES: list[Any] = []


def per_class(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """Work out a fact of each class once."""
    _CACHES.append(cache(function))
    return _CACHES[-1]  # type: ignore[no-any-return]


def forget_classes() -> None:
    """Let go of the classes of a finished job, and so of all that their code refers to."""
    for each in _CACHES:
        each.cache_clear()


class Field(NamedTuple):
    """A name in every namespace of one kind, such as `x` in all instances of a class.

    Attributes:
        kind: The class, for attributes of its instances. Otherwise the words for the place.
    """

    kind: Any
    name: str

    @property
    def short_name(self) -> str:
        """What `records=` calls it."""
        return str(self.kind).split()[2] if self.name == "cell_contents" else self.name

    def is_named(self, names: tuple[str, ...]) -> bool:
        """Whether it is among these, alone or after its class."""
        return self.short_name in names or str(self) in names

    def __str__(self) -> str:
        if isinstance(self.kind, type):
            return f"{self.kind.__name__}.{self.name}"
        if self.name == "cell_contents":
            return str(self.kind)
        if isinstance(self.kind, Field):
            return f"{self.kind}[{self.name!r}]"
        return f"{self.name} ({self.kind})"


class Guard:
    """Put on a class, it calls a function when an attribute that an instance lacks is read."""

    def __init__(self, on_read: Callable[[], Any]) -> None:
        self._on_read = on_read

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            raise AttributeError
        return self._on_read()


class Hook(Guard):
    """A method, such as `__getattribute__`, that we have put on a class."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self._method.__get__(instance, owner)


class Attributes(MutableMapping[str, Any]):
    """Attributes that have no dict to write to: those of a class, or an object's `__slots__`."""

    def __init__(self, owner: Any, names: tuple[str, ...] = ()) -> None:
        self.owner, self.names = owner, names

    def __getitem__(self, name: str) -> Any:
        if isinstance(self.owner, type):
            return vars(self.owner)[name]
        try:
            return object.__getattribute__(self.owner, name)
        except (AttributeError, ValueError):  # An empty cell raises ValueError.
            raise KeyError(name) from None

    def __setitem__(self, name: str, value: Any) -> None:
        (type if isinstance(self.owner, type) else object).__setattr__(self.owner, name, value)

    def __delitem__(self, name: str) -> None:
        (type if isinstance(self.owner, type) else object).__delattr__(self.owner, name)

    def __iter__(self) -> Iterator[str]:
        own = getattr(self.owner, "__dict__", ())
        if isinstance(self.owner, type):
            found = vars(self.owner).items()
            return iter([n for n, x in found if n not in _CLASS_CACHES and type(x) not in _OURS])
        return iter([*(name for name in self.names if name in self), *own])

    def __len__(self) -> int:
        return sum(1 for _ in self)


_OURS = (Guard, Hook)
_CLASS_CACHES = {"__slotnames__", "_abc_impl", "__dict__", "__weakref__", "_value2member_map_"}
_CLASS_CACHES |= {"__annotations__", "__annotations_cache__", "__annotate_func__"}


class Names(MutableMapping[str, Any]):
    """Those of a module's globals that some code mentions."""

    def __init__(self, scope: dict[str, Any]) -> None:
        self.scope = scope
        self.names: dict[str, None] = {}

    def __getitem__(self, name: str) -> Any:
        return self.scope[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.scope[name] = value

    def __delitem__(self, name: str) -> None:
        del self.scope[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name in self.names if name in self.scope)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def attributes_of(owner: Any) -> MutableMapping[str, Any]:
    """The attributes of an instance."""
    slots = slots_of(type(owner))
    return Attributes(owner, slots) if slots else getattr(owner, "__dict__", {})


def put(space: MutableMapping[str, Any], name: str, value: Any) -> None:
    """Set a name, or remove it if the value is MISSING."""
    if value is MISSING:
        space.pop(name, None)
    else:
        space[name] = value


@per_class
def slots_of(cls: type) -> tuple[str, ...]:
    """The names in the `__slots__` of a class and its bases."""
    return tuple(
        name
        for base in cls.__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if type(member).__name__ == "member_descriptor"
    )


class Slot(NamedTuple):
    """One name in one namespace."""

    space: MutableMapping[str, Any]
    name: str
    field: Field


def quickest(space: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    """The dict behind a namespace, if there is one."""
    return space.scope if type(space) is Names else space
