"""The process that checks one file for `verdicts.mark`."""

import dataclasses
import io
import json
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tabgym.grading.marking.verdicts import JOB, VERDICT, Verdict, verdict_on
from tabgym.support import checks
from tabgym.support.orphans import end_with
from tabgym.support.user_code import module_name, name_of, place_of, run_file


def main(folder: Path) -> None:
    """Leave the verdict in the folder. Until then it holds what to say if time runs out."""
    parent, file, name, keywords = pickle.loads((folder / JOB).read_bytes())
    end_with(parent)

    def report(verdict: Verdict) -> None:
        (folder / VERDICT).write_text(json.dumps(dataclasses.asdict(verdict)))

    sys.argv, sys.dont_write_bytecode, agent = [str(file)], True, ""
    sys.stdin = io.StringIO("\n" * 100)  # Scripts often end with "Press Enter".
    sys.path.append(str(file.parent))  # Last, so that a classmate's file hides no library.
    hint = 'Put any training under if __name__ == "__main__".'
    try:
        report(Verdict("too slow", f"the file itself was still running. {hint}"))
        agent = name_of(factory := _agent_in(file, name))
        report(Verdict("too slow", "the agent was still being checked, so it may loop.", agent))
        report(verdict_on(factory, keywords))
    except SyntaxError as error:
        report(Verdict("error", f"it does not parse: {error.msg}, at line {error.lineno}"))
    except SystemExit as error:
        report(
            Verdict("error", f"it calls exit{place_of(error)}. {hint * (not agent)}".strip(), agent)
        )
    except BaseException as error:
        report(Verdict("error", f"{type(error).__name__}: {error}{place_of(error)}", agent))
    os._exit(0)  # Its threads and exit handlers could take any time.


def _agent_in(file: Path, name: str | None) -> Callable[..., Any]:
    """The class of this name, or else the one agent in the file from which no other derives."""
    if file.suffix.lower() == ".ipynb":
        raise ValueError("it is a notebook: save the agent's class in a .py file")
    defined = run_file(file)
    if name is not None:
        found: Callable[..., Any] = defined[checks.choice(f"name in {file.name}", name, defined)]
        return found
    agents = {
        thing
        for thing in defined.values()
        if isinstance(thing, type)
        and thing.__module__ == module_name(file)
        and hasattr(thing, "act")
        and hasattr(thing, "update")
    }
    last = [one for one in agents if not any(one in other.__mro__[1:] for other in agents)]
    if not last:
        raise ValueError("the file defines no class with the methods act and update")
    if len(last) > 1:
        names = ", ".join(sorted(map(name_of, last)))
        raise ValueError(f"the file defines several agents ({names}): name one with --class")
    return last[0]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
