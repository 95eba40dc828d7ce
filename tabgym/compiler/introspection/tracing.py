"""Whether a tool is following Python line by line."""

import sys


def is_traced() -> bool:
    """Whether a debugger or coverage is at work. A profiler does not count: it wants real times."""
    if sys.version_info >= (3, 12):
        tools = sys.monitoring.DEBUGGER_ID, sys.monitoring.COVERAGE_ID
        if any(map(sys.monitoring.get_tool, tools)):
            return True
    return sys.gettrace() is not None
