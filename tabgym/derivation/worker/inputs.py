"""What a derivation has read from outside, so that a change to it is seen."""

import calendar
import decimal
import hashlib
import locale
import os
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

# The impression of each path.
Inputs = dict[str, Any]


class Surroundings(NamedTuple):
    """What the worker takes over from the user's process for each job."""

    folder: str
    variables: dict[str, str]
    module_path: list[str]
    arguments: list[str]
    decimals: tuple[int, str]
    float_errors: dict[str, Any]
    printing: dict[str, Any]
    locale: str
    first_weekday: int

    @classmethod
    def here(cls) -> "Surroundings":
        """Those of this process."""
        places = str(Path.cwd()), dict(os.environ), list(map(str, sys.path))
        errors = {kind: x if x == "raise" else "ignore" for kind, x in np.geterr().items()}
        context = decimal.getcontext()
        printing = {k: x for k, x in np.get_printoptions().items() if type(x) in (int, str, bool)}
        numbers = (context.prec, context.rounding), errors, printing
        customs = locale.setlocale(locale.LC_ALL), calendar.firstweekday()
        return cls(*places, list(sys.argv), *numbers, *customs)

    def enter(self) -> None:
        """Make them this process's."""
        os.chdir(self.folder)
        for name in os.environ.keys() - self.variables.keys():
            del os.environ[name]
        os.environ.update(self.variables)
        if sys.platform != "win32":
            time.tzset()
        sys.path[:], sys.argv[:] = self.module_path, self.arguments
        decimal.setcontext(decimal.Context(*self.decimals))
        np.seterr(**self.float_errors)
        np.set_printoptions(**self.printing)
        locale.setlocale(locale.LC_ALL, self.locale)
        calendar.setfirstweekday(self.first_weekday)


def impression_of(path: str) -> Any:
    """A value that changes with a file or a folder's listing."""
    try:
        if Path(path).is_dir():
            return sorted(each.name for each in Path(path).iterdir())
        if not Path(path).is_file():
            return Path(path).exists()
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest(), Path(path).stat().st_mtime_ns
    except (OSError, ValueError) as error:
        return type(error).__name__


def are_unchanged(inputs: Inputs) -> bool:
    """Whether all of them are as they were."""
    return all(impression_of(path) == impression for path, impression in inputs.items())
