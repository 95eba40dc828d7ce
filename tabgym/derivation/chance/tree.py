"""The draws of one `reset` or `step`, as a graph whose ends are its results."""

from collections.abc import Sequence
from typing import Any, NamedTuple

# Draws that pick a child. MASKED is the way that a shuffle draws an integer.
INTEGER, MASKED, BINOMIAL, POISSON, GEOMETRIC = range(5)
# Draws that keep a real number in a register, and have one child.
RANDOM, NORMAL, EXPONENTIAL, GAMMA, BETA = range(5, 10)
# This draws nothing. It picks a child by how many cuts a register's number has reached.
COMPARE = 10
# A draw that no replay can make has the name of its law for a kind.


class Draw(NamedTuple):
    """One call to a generator, or one look at a number that it gave.

    Attributes:
        kind: One of the constants above.
        parameters: The distribution's parameters, or the cuts of a comparison.
        place: The register, or the value that the first child stands for.
    """

    kind: Any
    parameters: tuple[float, ...] = ()
    place: int = 0


Script = list[tuple[Draw, int]]


class Leaf:
    """One result of a run, with its probability and any noisy reward that `split_reward` saw."""

    __slots__ = ("noise", "probability", "result")

    def __init__(self, probability: float, result: Any) -> None:
        self.probability = probability
        self.result = result
        self.noise: Any = None


class Fork:
    """A draw and what follows it. A child that is None is impossible or neglected."""

    __slots__ = ("chances", "children", "draw", "is_in_loop", "tail")

    def __init__(self, draw: Draw, chances: Sequence[float], tail: float = 0.0) -> None:
        self.draw, self.chances, self.tail, self.is_in_loop = draw, chances, tail, False
        self.children: list[Fork | Leaf | None] = [None] * len(chances)


class Tree:
    """All the ways that a run can go. A loop that comes round to where it was is a cycle.

    Attributes:
        root: The first draw, or the only leaf.
        leaves: The results. Several may be equal.
        neglected: The probability of the tails that were left out.
        scripts: The draws on the way to the first leaf and to others, with the children taken.
        is_scripted: Whether they lead to every leaf, and any run that follows them has this tree.
            A loop or noise prevents that.
    """

    __slots__ = ("is_scripted", "leaves", "neglected", "root", "scripts")

    def __init__(self) -> None:
        self.root: Fork | Leaf | None = None
        self.leaves: list[Leaf] = []
        self.neglected = 0.0
        self.scripts: list[Script] = []
        self.is_scripted = True
