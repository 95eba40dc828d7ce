"""Find a function's loops, live variables and certain errors, from its steps alone."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from tabgym.compiler.introspection.bytecode import ENDS, JUMPS, Step, steps_of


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
    for index, (kind, target, *_) in enumerate(steps):
        if kind in JUMPS and target <= index:
            loops[target] = {step.argument for step in steps[target:index] if step.kind == "store"}
    doomed: set[int] = set()
    for index, step in reversed(list(enumerate(steps))):
        if step.kind == "raise" or (index + 1 in doomed and step.kind not in (*JUMPS, "return")):
            doomed.add(index)
    return Listing(steps, live_variables(steps), loops, doomed)


def live_variables(
    steps: list[Step], handlers: Sequence[tuple[range, int]] = ()
) -> list[frozenset[str]]:
    """For each step, the variables that may be read before they are set again."""
    offsets = [step.offset for step in steps]
    following = [
        [index + 1] * (step.kind not in ENDS)
        + [step.argument] * (step.kind in JUMPS)
        + [bisect_left(offsets, target) for covered, target in handlers if step.offset in covered]
        for index, step in enumerate(steps)
    ]
    live, changed = [frozenset[str]()] * (len(steps) + 1), True
    while changed:
        changed = False
        for index, (kind, argument, *_) in reversed(list(enumerate(steps))):
            after = frozenset[str]().union(*(live[later] for later in following[index]))
            if kind in ("load", "store"):
                after = after | {argument} if kind == "load" else after - {argument}
            changed |= after != live[index]
            live[index] = after
    return live
