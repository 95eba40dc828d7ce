"""Find a function's loops, live variables and certain errors, from its steps alone."""

from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from tabgym.compiler.translation.bytecode import JUMPS, Step, steps_of


class Listing(NamedTuple):
    """A function's steps, and what can be told about them without their values.

    Attributes:
        live: For each step, the variables that may be read before they are set again.
        loops: For each step that a later one jumps back to, the variables set in between.
        doomed: The steps from which a `raise` is sure to follow.
    """

    steps: list[Step]
    live: list[frozenset[str]]
    loops: dict[int, set[str]]
    doomed: set[int]


def listing_of(code: CodeType) -> Listing:
    """The listing of a function's code, which is worked out once."""
    # Equal code objects may differ in their lines, so those are part of the cache's key.
    return _listing(code, code.co_linetable)


@lru_cache(maxsize=1024)
def _listing(code: CodeType, lines: bytes) -> Listing:
    steps = steps_of(code)
    loops: dict[int, set[str]] = {}
    for index, (kind, target, _) in enumerate(steps):
        if kind in JUMPS and target <= index:
            loops[target] = {step.argument for step in steps[target:index] if step.kind == "store"}
    doomed: set[int] = set()
    for index, step in reversed(list(enumerate(steps))):
        if step.kind == "raise" or (index + 1 in doomed and step.kind not in (*JUMPS, "return")):
            doomed.add(index)
    return Listing(steps, _live_variables(steps), loops, doomed)


def _live_variables(steps: list[Step]) -> list[frozenset[str]]:
    live, changed = [frozenset[str]()] * (len(steps) + 1), True
    while changed:
        changed = False
        for index, (kind, argument, _) in reversed(list(enumerate(steps))):
            after = frozenset[str]() if kind in ("jump", "return", "raise") else live[index + 1]
            if kind in JUMPS:
                after |= live[argument]
            elif kind in ("load", "store"):
                after = after | {argument} if kind == "load" else after - {argument}
            changed |= after != live[index]
            live[index] = after
    return live
