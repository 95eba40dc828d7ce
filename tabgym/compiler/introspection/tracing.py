"""Whether a tool is following Python line by line."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


def is_traced() -> bool:
    """Whether a debugger or coverage is at work. A profiler does not count: it wants real times."""
    if sys.version_info >= (3, 12):
        tools = sys.monitoring.DEBUGGER_ID, sys.monitoring.COVERAGE_ID
        if any(map(sys.monitoring.get_tool, tools)):
            return True
    return sys.gettrace() is not None


@contextmanager
def untraced() -> Iterator[None]:
    """Keep a debugger from stopping, or doing any work of its own, in this thread meanwhile."""
    with ExitStack() as undo:
        if sys.version_info >= (3, 12):
            register, events = sys.monitoring.register_callback, sys.monitoring.events
            for event in (events.PY_START, events.LINE, events.JUMP, events.INSTRUCTION):
                callback = register(sys.monitoring.DEBUGGER_ID, event, None)
                undo.callback(register, sys.monitoring.DEBUGGER_ID, event, callback)
        undo.callback(sys.settrace, sys.gettrace())
        sys.settrace(None)
        yield
