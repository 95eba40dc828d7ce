"""The `tabgym` command: arguments and printing only."""

import gc
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import typer

from tabgym.cli import catalogue, checking, comparing, learning, recommending, solving, watching
from tabgym.cli.failures import explained
from tabgym.cli.help_page import PlainHelpCommand
from tabgym.cli.printing import spell_in_output
from tabgym.cli.suggestions import as_typed
from tabgym.support.text import one_line

__all__ = ["main"]

app = typer.Typer(
    help="Tabular reinforcement learning on Gymnasium.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
COMMANDS: dict[str, Callable[..., int | None]] = {
    "list": catalogue.list_all,
    "train": learning.train,
    "evaluate": learning.evaluate,
    "solve": solving.solve,
    "recommend": recommending.recommend,
    "compare": comparing.compare,
    "watch": watching.watch,
    "play": watching.play,
    "check": checking.check,
}
for _name, _command in COMMANDS.items():
    app.command(_name, cls=PlainHelpCommand, short_help=_command.__doc__)(_command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. A failure prints one line, or a traceback if TABGYM_TRACEBACK is set."""
    if arguments is None:
        arguments = sys.argv[1:]
        # The modules loaded so far live until exit, so the collector need not scan them.
        gc.freeze()
    spell_in_output()
    group: Any = typer.main.get_command(app)
    command = group.commands.get(arguments[0]) if arguments else None
    # Warnings are held back, because Gymnasium warns at length of what is about to be refused.
    with warnings.catch_warnings(record=True) as caught:
        try:
            status = group(list(arguments) or ["--help"], "tabgym", standalone_mode=False)
        except Exception as error:
            if os.environ.get("TABGYM_TRACEBACK"):
                raise
            message = as_typed(explained(error), command)
            print(f"tabgym: error: {one_line(message)}", file=sys.stderr)
            return int(getattr(error, "exit_code", 1))
    for message in dict.fromkeys(
        one_line(as_typed(str(warning.message), command)) for warning in caught
    ):
        print(f"tabgym: warning: {message}", file=sys.stderr)
    return status or 0
