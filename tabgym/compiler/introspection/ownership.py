"""Whose code something is: tabgym's, an installed library's, or the user's own."""

import os
import site
import sys
import sysconfig
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

_FOLDERS = (
    str(Path(__file__).parents[2]),
    site.getusersitepackages(),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
)
_INSTALLED = ("<frozen", *(folder + os.sep for folder in _FOLDERS))


def is_ours(thing: Any) -> bool:
    """Whether tabgym defines this class or function."""
    return str(getattr(thing, "__module__", "")).startswith("tabgym.")


def is_installed(file: str) -> bool:
    """Whether a file is part of Python, of tabgym or of an installed package."""
    return file.startswith(_INSTALLED)


def is_users(code: FunctionType | type | ModuleType) -> bool:
    """Whether a function, a class or a module is in the user's own files or notebook."""
    if isinstance(code, FunctionType):
        return not is_installed(code.__code__.co_filename)
    # A file that was run by its path has joined no module.
    if (module := sys.modules.get(code.__module__) if isinstance(code, type) else code) is None:
        return True
    file = getattr(module, "__file__", None)
    return not is_installed(file) if file else module.__name__ == "__main__"


def package_of(module: str | None) -> str:
    """The top-level package of a module's name."""
    return (module or "").partition(".")[0]
