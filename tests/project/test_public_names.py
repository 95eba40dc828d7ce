"""Each public module lists its names, and those and their members have docstrings."""

import importlib
import inspect
from functools import cached_property

import pytest

MODULES = [
    "",
    ".advice",
    ".agents",
    ".compiler",
    ".envs",
    ".errors",
    ".planning",
    ".plots",
    ".schedules",
]


def members_of(cls):
    for name, member in inspect.getmembers_static(cls):
        home = next(base for base in cls.__mro__ if name in vars(base))
        is_code = inspect.isroutine(member) or isinstance(member, (property, cached_property))
        if is_code and name[0] != "_" and home.__module__.startswith("tabgym."):
            yield f"{cls.__name__}.{name}", [getattr(b, name, None) for b in cls.__mro__]


@pytest.mark.parametrize("suffix", MODULES)
def test_everything_public_has_a_docstring(suffix):
    module, missing = importlib.import_module(f"tabgym{suffix}"), []
    for name in module.__all__:
        value = getattr(module, name)
        if callable(value) and not value.__doc__:
            missing.append(name)
        for label, versions in members_of(value) if inspect.isclass(value) else ():
            if not any(version is not None and version.__doc__ for version in versions):
                missing.append(label)
    assert missing == []
