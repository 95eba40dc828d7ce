"""Say in one line what went wrong."""

from tabgym.compiler.introspection.ownership import is_ours
from tabgym.support.messages import Message
from tabgym.support.user_code import place_of


def explained(error: Exception) -> str:
    """Say what went wrong. The type is named only if the error is not a deliberate refusal."""
    # Only mistakes in the command line have this. Their class varies with Typer's version.
    if hasattr(error, "format_message"):
        return str(error.format_message())
    notes = [Message(". ", note) for note in getattr(error, "__notes__", ())]
    if isinstance(error, OSError) and error.filename:
        return Message(f"{error.filename}: {error.strerror}", *notes)
    is_refusal = isinstance(error, (ValueError, TypeError, OSError, AssertionError))
    is_expected = is_refusal or is_ours(type(error))
    message, *gymnasiums_addition = str(error).split(" was raised from the environment creator")
    kind = "" if is_expected else f"{type(error).__name__}: "
    return Message(kind, message if gymnasiums_addition else str(error), place_of(error), *notes)
