"""The `tabgym` command: arguments and printing only."""

import os
import sys
import traceback
import warnings
from collections.abc import Sequence

import typer

from tabgym.cli import catalogue, comparing, learning, recommending, solving, watching
from tabgym.cli.printing import one_line

app = typer.Typer(
    help="Tabular reinforcement learning on Gymnasium.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("list")(catalogue.list_all)
for _command in (
    learning.train,
    learning.evaluate,
    solving.solve,
    recommending.recommend,
    comparing.compare,
    watching.watch,
    watching.play,
    learning.check,
):
    app.command()(_command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. A failure prints one line, or a traceback if TABGYM_TRACEBACK is set."""
    arguments = sys.argv[1:] if arguments is None else arguments
    # Held back, because Gymnasium warns at length of what is about to be refused anyway.
    with warnings.catch_warnings(record=True) as caught:
        try:
            status = app(list(arguments) or ["--help"], "tabgym", standalone_mode=False)
        except Exception as error:
            if os.environ.get("TABGYM_TRACEBACK"):
                raise
            print(f"tabgym: error: {one_line(_explain(error))}", file=sys.stderr)
            return int(getattr(error, "exit_code", 1))
    for message in dict.fromkeys(one_line(str(warning.message)) for warning in caught):
        print(f"tabgym: warning: {message}", file=sys.stderr)
    return status or 0


def _explain(error: Exception) -> str:
    if hasattr(error, "format_message"):
        return str(error.format_message())
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    # An error in the user's own file is no use without its place.
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").endswith("_file"):
            place = f" ({frame.f_code.co_filename}, line {line})"
    is_refusal = isinstance(error, (ValueError, TypeError, OSError, AssertionError))
    is_ours = is_refusal or type(error).__module__.startswith("tabgym.")
    message = str(error).split(" was raised from the environment creator")[0]
    notes = "".join(f". {note}" for note in getattr(error, "__notes__", ()))
    return (message if is_ours else f"{type(error).__name__}: {message}") + place + notes
