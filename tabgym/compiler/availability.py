"""Whether anything can be compiled on this machine. If not, Python gives the same results."""

import warnings
from functools import cache

from tabgym.compiler.introspection.bytecode import UNKNOWN_PYTHON, is_known_python
from tabgym.compiler.introspection.ownership import users_level
from tabgym.errors import NoCompilerWarning

_warned: list[str] = []


def obstacle() -> str | None:
    """What keeps everything from being compiled here, or None. The first call loads LLVM."""
    return _lasting_failure() if is_known_python() else UNKNOWN_PYTHON


def can_compile() -> bool:
    """Whether compiling works here. It warns if not, so ask only where compiling would pay."""
    if reason := obstacle():
        warn_once(reason)
    return not reason


def warn_once(reason: str) -> None:
    """Say why Python does the compiler's work, unless this process has said so before."""
    if not _warned:
        _warned.append(reason)
        message = f"running in Python, which is slower and gives the same results: {reason}"
        warnings.warn(message, NoCompilerWarning, stacklevel=users_level())


def warning_given() -> str | None:
    """The reason that `warn_once` gave, if it has given one."""
    return _warned[0] if _warned else None


@cache
def _lasting_failure() -> str | None:
    # Ctrl-C can come out of LLVM as some other error, so only a second failure counts.
    return _failure() and _failure()


def _failure() -> str | None:
    try:
        from tabgym.compiler.self_check import try_compiling

        try_compiling()
    except Exception as error:
        return f"llvmlite cannot compile on this machine ({type(error).__name__}: {error})"
    return None
