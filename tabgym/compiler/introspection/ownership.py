"""Whose code something is: tabgym's, an installed library's, or the user's own."""

import os
import re
import sys
import traceback
from functools import cache, lru_cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

# Folders are spelled as `os.path.normcase` has them, since Windows ignores case.
_TABGYM, *_PYTHON = (
    os.path.normcase(folder) + os.sep
    for folder in (
        Path(__file__).parents[2],
        Path(os.__file__).parent,
        Path(sys.base_prefix, "DLLs"),
    )
)
_SITES = {"site-packages", "dist-packages"}


def is_ours(thing: Any) -> bool:
    """Whether tabgym defines this class or function."""
    return str(getattr(thing, "__module__", "")).startswith("tabgym.")


def is_in_tabgym(file: str) -> bool:
    """Whether a file is one of tabgym's."""
    return os.path.normcase(file).startswith(_TABGYM)


@lru_cache(4096)
def is_installed(file: str) -> bool:
    """Whether a file is part of Python, of tabgym or of a package installed in any folder."""
    path = Path(os.path.normcase(file))
    return (
        str(path).startswith(("<frozen", _TABGYM, *_PYTHON))
        or not _SITES.isdisjoint(path.parts)
        or any(inner.name in _installed_in(inner.parent) for inner in (path, *path.parents))
    )


@cache
def _installed_in(folder: Path) -> set[str]:
    """The names in a folder that an installer put there, as `pip install --target` does."""
    records = (record.read_bytes() for record in folder.glob("*.dist-info/RECORD"))
    names = {name for record in records for name in re.findall(rb"^[\w.-]+", record, re.MULTILINE)}
    return {os.path.normcase(name.decode()) for name in names}


def is_users(code: FunctionType | type | ModuleType) -> bool:
    """Whether a function, a class or a module is in the user's own files or notebook."""
    if isinstance(code, FunctionType):
        return not is_installed(code.__code__.co_filename)
    # A file that was run by its path has joined no module.
    if (module := sys.modules.get(code.__module__) if isinstance(code, type) else code) is None:
        return True
    file = getattr(module, "__file__", None)
    return not is_installed(file) if file else module.__name__ == "__main__"


def users_level() -> int:
    """The `stacklevel` at which the caller's warning names the user's own line."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return next((level for level, file in enumerate(files, 1) if not is_installed(file)), 1)


def package_of(module: str | None) -> str:
    """The top-level package of a module's name."""
    return (module or "").partition(".")[0]
