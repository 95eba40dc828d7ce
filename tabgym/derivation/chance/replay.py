"""Make an environment's own draws on a real generator, without running the environment."""

import math
import operator
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.compiler.intrinsics import fused_multiply_add
from tabgym.derivation.chance.fusing import fused_add
from tabgym.derivation.chance.tree import (
    BETA,
    BINOMIAL,
    COMPARE,
    EXPONENTIAL,
    GAMMA,
    INTEGER,
    MASKED,
    NORMAL,
    POISSON,
    RANDOM,
    Fork,
    Leaf,
    Tree,
)
from tabgym.derivation.chance.variables import Variable

# Records that are not draws: a uniform draw with its only comparison, a leaf with a noisy reward,
# and a neglected tail.
_PICK, _NOISE, _TAIL = COMPARE + 1, COMPARE + 2, COMPARE + 3
# A record's kind, place, first number and count of children come before the children.
_HEAD = 4
_CONSTANT, _REGISTER, _ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _FUSED = range(7)
_OPERATIONS = {
    operator.add: _ADD,
    operator.sub: _SUBTRACT,
    operator.mul: _MULTIPLY,
    operator.truediv: _DIVIDE,
}


@unchecked
class Replay(Compilable):
    """Many trees of draws in flat arrays.

    A link is the place of a record in `records` or, if negative, the complement of a leaf's number.
    """

    def __init__(
        self, records: list[int], numbers: list[float], registers: int, depth: int
    ) -> None:
        self.records = np.array(records, np.int64)
        self.numbers = np.array(numbers, float)
        self.registers = np.zeros(registers)
        self.stack = np.zeros(depth)
        self.is_noisy = False
        self.reward = 0.0

    def walk(self, root: int, rng: np.random.Generator) -> int:
        """Make the draws of one tree, and give the number of the leaf that they lead to."""
        self.is_noisy = False
        link = int(root)
        while link >= 0:
            kind, first = int(self.records[link]), int(self.records[link + 2])
            count, child = int(self.records[link + 3]), 0
            if kind == _PICK:
                child = self._reached(first, count - 1, rng.random())
            elif kind == INTEGER:
                child = int(rng.integers(count))
            elif kind == RANDOM:
                self.registers[self.records[link + 1]] = rng.random()
            elif kind == COMPARE:
                child = self._reached(
                    first, count - 1, float(self.registers[self.records[link + 1]])
                )
            else:
                child = self._rarer(kind, int(self.records[link + 1]), first, count, rng)
            link = int(self.records[link + _HEAD + child])
        return -1 - link

    def noisy_reward(self, mean: float) -> float:
        """The last walk's reward, which is `mean` unless it has noise."""
        return self.reward if self.is_noisy else float(mean)

    def _reached(self, first: int, cuts: int, value: float) -> int:
        """How many of the cuts, which are in order, are at most `value`."""
        reached = 0
        while cuts > 8:
            half = cuts // 2
            reached += half * int(self.numbers[first + reached + half - 1] <= value)
            cuts -= half
        for place in range(first + reached, first + reached + cuts):
            reached += int(self.numbers[place] <= value)
        return reached

    def _rarer(self, kind: int, place: int, first: int, count: int, rng: Any) -> int:
        if kind == _NOISE:
            self._work_out_reward(first, place)
            return 0
        if RANDOM < kind < COMPARE:
            self.registers[place] = self._real(kind, first, rng)
            return 0
        child = -1 if kind == _TAIL else self._whole(kind, first, count, rng) - place
        if not 0 <= child < count:
            raise RuntimeError(
                "a random draw fell in a tail so unlikely that the model leaves it out; "
                'train with engine="python"'
            )
        return child

    def _real(self, kind: int, first: int, rng: Any) -> float:
        if kind == NORMAL:
            return float(rng.standard_normal())
        if kind == EXPONENTIAL:
            return float(rng.exponential())
        if kind == GAMMA:
            return float(rng.standard_gamma(self.numbers[first]))
        assert kind == BETA
        return float(rng.beta(self.numbers[first], self.numbers[first + 1]))

    def _whole(self, kind: int, first: int, count: int, rng: Any) -> int:
        if kind == MASKED:
            return _masked(count - 1, rng)
        if kind == BINOMIAL:
            return int(rng.binomial(int(self.numbers[first]), self.numbers[first + 1]))
        if kind == POISSON:
            return int(rng.poisson(self.numbers[first]))
        return _geometric(float(self.numbers[first]), rng)

    def _work_out_reward(self, first: int, length: int) -> None:
        """Run a formula, whose steps are pairs of an operation and its operand, on the stack."""
        stack, top = self.stack, -1
        for step in range(length):
            operation, operand = self.numbers[first + 2 * step], self.numbers[first + 2 * step + 1]
            top += 1 if operation <= _REGISTER else -1
            if operation == _CONSTANT:
                stack[top] = operand
            elif operation == _REGISTER:
                stack[top] = self.registers[int(operand)]
            elif operation == _ADD:
                stack[top] += stack[top + 1]
            elif operation == _SUBTRACT:
                stack[top] -= stack[top + 1]
            elif operation == _MULTIPLY:
                stack[top] *= stack[top + 1]
            elif operation == _DIVIDE:
                stack[top] /= stack[top + 1]
            else:
                top -= 1
                stack[top] = fused_multiply_add(stack[top + 1], stack[top + 2], stack[top])
        self.is_noisy, self.reward = True, float(stack[0])


@unchecked
def _masked(most: int, rng: Any) -> int:
    """A shuffle's draw: the low bits of 32, again and again until they are small enough."""
    mask = 1
    while mask < most:
        mask = 2 * mask + 1
    drawn = most + 1
    while drawn > most:
        drawn = int(rng.integers(2**32)) & mask
    return drawn


@unchecked
def _geometric(p: float, rng: Any) -> int:
    """NumPy's geometric draw, which inverts an exponential one unless success comes soon."""
    if p < 1 / 3:
        return math.ceil(-float(rng.exponential()) / math.log1p(-p))
    uniform, trials, term, total = rng.random(), 1, p, p
    while uniform > total:
        term *= 1.0 - p
        total += term
        trials += 1
    return trials


class Shape(NamedTuple):
    """A tree without its results, as plain values. Most pairs of a model share theirs with others.

    Attributes:
        probabilities: Those of its leaves.
        draws: The kind, place, parameters and children of each, from the root on. A child is the
            index of a draw, the complement of a leaf's number, or None if it is neglected.
    """

    probabilities: tuple[float, ...]
    draws: tuple[tuple[Any, int, tuple[float, ...], tuple[int | None, ...]], ...]
    neglected: float


def shape_of(tree: Tree) -> Shape:
    """The shape of a tree. A noisy reward must have been given to `split_reward` by now."""
    numbers = {leaf: -1 - number for number, leaf in enumerate(tree.leaves)}
    links: dict[Any, int | None] = {leaf: n for leaf, n in numbers.items() if leaf.noise is None}
    links[None] = None
    ends: list[Any] = []

    def link(end: Any) -> int | None:
        if end not in links:
            links[end] = len(ends)
            ends.append(end)
        return links[end]

    link(tree.root)
    draws: list[Any] = []
    for end in ends:
        if isinstance(end, Leaf):
            steps = _postfix(end.noise)
            draws.append((_NOISE, len(steps) // 2, tuple(steps), (numbers[end],)))
        else:
            kind, fork = (_PICK, end.children[0]) if _is_pick(end) else (end.draw.kind, end)
            draws.append(
                (kind, fork.draw.place, fork.draw.parameters, tuple(map(link, fork.children)))
            )
    return Shape(tuple([leaf.probability for leaf in tree.leaves]), tuple(draws), tree.neglected)


def replay_of(shapes: Iterable[Shape]) -> tuple[Replay, list[int]]:
    """The replay of some shapes, and the root of each for `walk`."""
    records, numbers, roots = [_TAIL, 0, 0, 0], list[float](), []
    firsts: dict[tuple[float, ...], int] = {}
    registers = depth = 1
    for shape in shapes:
        starts = list(accumulate((_HEAD + len(x[3]) for x in shape.draws), initial=len(records)))
        roots.append(starts[0] if shape.draws else -1)
        for kind, place, parameters, children in shape.draws:
            if parameters not in firsts:
                firsts[parameters] = len(numbers)
                numbers += parameters
            records += [kind, place, firsts[parameters], len(children)]
            records += [0 if x is None else x if x < 0 else starts[x] for x in children]
            if kind == _NOISE:
                depth = max(depth, place)
            elif kind >= RANDOM:
                registers = max(registers, place + 1)
    return Replay(records, numbers, registers, depth), roots


def _is_pick(node: Fork) -> bool:
    """Whether it is a uniform draw that is compared once, after which the run ends."""
    then = node.children[0]
    return (
        node.draw.kind == RANDOM
        and isinstance(then, Fork)
        and (then.draw.kind, then.draw.place) == (COMPARE, node.draw.place)
        and all(isinstance(end, Leaf) and end.noise is None for end in then.children)
    )


def _postfix(formula: Any) -> list[float]:
    if type(formula) is Variable:
        return [_REGISTER, formula.register]
    if type(formula) is not tuple:
        return [_CONSTANT, float(formula)]
    if formula[0] is fused_add:
        _, shift, (_, scale, draw) = formula
        return [*_postfix(shift), *_postfix(scale), *_postfix(draw), _FUSED, 0.0]
    return [*_postfix(formula[1]), *_postfix(formula[2]), _OPERATIONS[formula[0]], 0.0]
