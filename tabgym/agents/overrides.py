"""Notice when a user's subclass leaves one of tabgym's methods out of date."""

from collections.abc import Set

from tabgym.support.user_code import is_ours


def is_current(cls: type, method: str, depends_on: Set[str]) -> bool:
    """Whether `method` was written after every user's override of the methods that it describes."""
    for base in cls.__mro__:
        if method in vars(base):
            break
        if depends_on & vars(base).keys() and not is_ours(base):
            return False
    return True
