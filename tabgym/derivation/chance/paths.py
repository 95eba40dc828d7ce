"""Run a function once for each way that its draws can fall."""

import math
import sys
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from types import CodeType, FrameType
from typing import Any, NoReturn

import numpy as np

from tabgym.derivation.chance.laws import NEGLIGIBLE
from tabgym.derivation.chance.loops import LoopWatcher, Visit, position_of
from tabgym.derivation.chance.tree import COMPARE, Draw, Fork, Leaf, Script, Tree
from tabgym.derivation.users_line import users_line
from tabgym.errors import NoModelError

_MOST_NEGLECTED = 1e-12
_MOST_DRAWS = 5000
_UNREPEATABLE = "the same state and the same draws led to different draws, so some state is hidden"


class _Abandon(BaseException):
    """Ends a run. It is no Exception, so that an environment's own handlers let it through."""


# A path to follow, the junction before it, the probability of its part since that junction, and the
# probability of reaching it, which cuts off an endless loop. A plain tuple is the quickest to make.
_Way = tuple[tuple[tuple[Fork, int], ...], int, float, float]
_START: _Way = (), 0, 1.0, 1.0


class PathSearch:
    """One exploration. Draws where paths can meet are junctions, and the start is junction 0.

    Args:
        snapshot: Gives a picture of the environment in the middle of a run.
        watcher: Tells which loops a draw is made in.
        max_paths: The most paths that there may be.
        joins: Whether to join paths that come to the same position in a loop.
        count_tries: Whether a count of tries with a far limit is part of that position.

    Attributes:
        links: (from, to, probability) for each way between two junctions.
        tails: (junction, probability) for each way that is left out as negligible.
        script: The (draw, child) pairs that the present run repeats before it takes new branches.
        top: The frame that calls the runs, while there are any.
    """

    def __init__(
        self,
        snapshot: Callable[[], Hashable],
        watcher: LoopWatcher,
        max_paths: int,
        joins: bool = True,
        count_tries: bool = False,
    ) -> None:
        self.snapshot, self.watcher, self.max_paths = snapshot, watcher, max_paths
        self.joins, self.count_tries = joins, count_tries
        self.tree = Tree()
        self.pending = deque([_START])
        self.paths = 1
        self.junctions: dict[Hashable, tuple[int, Fork]] = {}
        self.tries_at = [math.inf]  # The tries left at each junction.
        self.links: list[tuple[int, int, float]] = []
        self.tails: list[tuple[int, float]] = []
        self.leaf_junctions: list[int] = []
        self.tries_left = math.inf
        self.counts_slowly = True
        self.refusal: str | None = None
        self.wants_float: CodeType | None = None  # The code that asked for a draw as a float.
        self.visits: list[Visit] = []

    def explore(self, run: Callable[[], Any], most_leaves: float) -> Tree | None:
        """Follow the paths. Give None if the way that loops were joined proves untrue."""
        self.top: FrameType | None = sys._getframe()
        try:
            while self.pending:
                if len(self.tree.leaves) >= most_leaves:
                    return self.tree
                self._follow(self.pending.popleft(), run)
        finally:
            self.top, self.visits = None, []
        if not self.links and not self.tails:
            return self.tree
        self.tree.is_scripted &= not self.links
        return self._weighed()

    def _follow(self, way: _Way, run: Callable[[], Any]) -> None:
        self.script, self.junction, self.chance, self.reach = way
        self.depth = self.registers = 0
        self.visits = []
        self.abandoned = False
        self.leaf = leaf = Leaf(0.0, None)
        try:
            leaf.result = run()
        except _Abandon:
            pass
        except Exception:
            if not self.abandoned:
                raise
        finally:
            self.watcher.end_run()
        if self.refusal is not None:
            raise NoModelError(self.refusal)
        if self.abandoned:
            return
        if self.depth < len(self.script):
            raise NoModelError(_UNREPEATABLE)
        leaf.probability = self.chance
        self._attach(leaf)
        self.tree.leaves.append(leaf)
        self.leaf_junctions.append(self.junction)
        self.tree.is_scripted &= leaf.noise is None and not self.links
        if self.tree.is_scripted or not self.tree.scripts:
            self.tree.scripts.append([(node.draw, child) for node, child in self.script])

    def branch(self, draw: Draw, chances: Sequence[float], tail: float = 0.0) -> int:
        """Make a draw, and give the child that this path takes."""
        if self.abandoned:
            raise _Abandon
        before, depth = self.visits, self.depth
        if depth < len(self.script):
            node, child = self.script[depth]
            if node.draw is not draw and node.draw != draw:
                self.refuse(_UNREPEATABLE)
            if node.is_in_loop:
                self.visits = self.watcher.visits(sys._getframe(), self.top, before, depth)
            elif before and draw.kind != COMPARE:
                self.visits = []
            self.depth = depth + 1
            return child
        node = Fork(draw, chances, tail)
        if self.joins and draw.kind != COMPARE:
            self.visits = self.watcher.visits(sys._getframe(), self.top, before, depth)
            if self.visits:
                node.is_in_loop = True
                self._join(node, before)
        if self.reach < NEGLIGIBLE and draw.kind != COMPARE:
            self.tree.is_scripted = False
            self.tails.append((self.junction, self.chance))
            self._abandon()
        return self._grow(node)

    def _grow(self, node: Fork) -> int:
        self._attach(node)
        if node.tail:
            self.tails.append((self.junction, self.chance * node.tail))
        script, junction, chance, reach = self.script, self.junction, self.chance, self.reach
        ways = [
            ((*script, (node, child)), junction, chance * p, reach * p)
            for child, p in enumerate(node.chances)
            if p > 0
        ]
        if len(ways) > 1:
            self.paths += len(ways) - 1
            self.require_few(self.paths)
        if self.depth > _MOST_DRAWS:
            self.refuse(f"one call makes more than {_MOST_DRAWS:,} random draws")
        self.script, _, self.chance, self.reach = ways[0]
        self.pending += ways[1:]
        self.depth += 1
        return self.script[-1][1]

    def _attach(self, end: Fork | Leaf) -> None:
        if self.script:
            node, child = self.script[-1]
            node.children[child] = end
        else:
            self.tree.root = end

    def _join(self, node: Fork, before: list[Visit]) -> None:
        """End the path if another has been here, and otherwise make this draw a junction."""
        frames, frame = [], sys._getframe().f_back
        while frame is not None and frame is not self.top:
            frames.append(frame)
            frame = frame.f_back
        position = position_of(self.visits, before, frames, self.snapshot, self.count_tries)
        if position is None:
            return
        self.tries_left = min(self.tries_left, position.tries_left)
        nodes = [*(earlier for earlier, _ in self.script), node]
        keys = [(nodes[entry], node.draw[:2], picture) for entry, picture in position.pictures]
        for key in keys:
            if key in self.junctions:
                junction, known = self.junctions[key]
                self.counts_slowly &= position.tries_left >= self.tries_at[self.junction] - 1
                self.links.append((self.junction, junction, self.chance))
                self._attach(known)
                self._abandon()
        if position.is_bounded:
            self.reach = 1.0
        if self.reach >= NEGLIGIBLE:
            junction = len(self.tries_at)
            self.tries_at.append(position.tries_left)
            self.junctions |= dict.fromkeys(keys, (junction, node))
            self.links.append((self.junction, junction, self.chance))
            self.junction, self.chance = junction, 1.0

    def _weighed(self) -> Tree | None:
        """Scale what follows each junction by the expected number of visits to it."""
        visits, overrun = np.ones(1), 0.0
        if self.links:
            ends = {*self.leaf_junctions, *(junction for junction, _ in self.tails)}
            if not (self.counts_slowly and _all_lead_to(ends, self.links, len(self.tries_at))):
                return None
            visits, overrun = _expected_visits(self.links, len(self.tries_at), self.tries_left)
        if overrun > 100 * NEGLIGIBLE:
            return None
        tree = self.tree
        for leaf, junction in zip(tree.leaves, self.leaf_junctions, strict=True):
            leaf.probability *= float(visits[junction])
        tree.neglected = float(overrun + sum(visits[at] * chance for at, chance in self.tails))
        if tree.neglected > _MOST_NEGLECTED:
            raise NoModelError("one call's random draws can fall in too many unlikely ways")
        return tree

    def require_few(self, ways: float) -> None:
        """Refuse more ways than the limit on paths."""
        if ways > self.max_paths:
            self.refuse(f"one call's random draws can fall in more than {self.max_paths:,} ways")

    def note_noise(self, formula: Any) -> None:
        """Note how the present run's reward comes from its draws."""
        self.leaf.noise = formula

    def refuse(self, reason: str, advice: str = "") -> NoReturn:
        """End the search with a NoModelError, whatever the environment catches."""
        if not self.abandoned:
            self.refusal = f"{reason}, at {users_line()}" + (advice and f"; {advice}")
        if self.top is None:
            raise NoModelError(self.refusal or reason)
        self._abandon()

    def _abandon(self) -> NoReturn:
        self.abandoned = True
        raise _Abandon


class Retrace:
    """Runs along the paths of a known tree, which is quicker than growing one.

    It answers draws as a `PathSearch` does, and gives up at anything that the tree does not have.
    """

    wants_float: CodeType | None = None

    def __init__(self, max_paths: int) -> None:
        self.max_paths, self.registers, self.has_strayed = max_paths, 0, False
        self.leaf: Any = None

    def results(self, scripts: list[Script], run: Callable[[], Any]) -> list[Any] | None:
        """The result at each leaf, or None if the run's tree is another."""
        found, self.has_strayed = [], False
        try:
            for script in scripts:
                self.leaf = ahead = iter(script)
                self.registers = 0
                found.append(run())
                if self.has_strayed or next(ahead, None):
                    return None
        except (_Abandon, Exception):  # A full search will meet the error again.
            return None
        return found

    def branch(self, draw: Draw, chances: Sequence[float], tail: float = 0.0) -> int:
        """Give the child that the script takes."""
        expected, child = next(self.leaf, (None, 0))
        if expected is not draw and expected != draw:
            self.refuse()
        return child

    def require_few(self, ways: float) -> None:
        """Give up at more ways than the limit on paths."""
        if ways > self.max_paths:
            self.refuse()

    def refuse(self, *_: Any) -> NoReturn:
        """Give up, whatever the environment catches."""
        self.has_strayed = True
        raise _Abandon

    note_noise = refuse


Walker = PathSearch | Retrace


class Walk:
    """What the streams of one environment share.

    Attributes:
        walker: What answers draws, while a run is explored.
        is_passive: Tells whether the code now running can affect nothing.
        streams: Where each stream was first drawn from.
        why_no_replay: Why a replay would not make the same draws, if it would not.
    """

    def __init__(self, is_passive: Callable[[], bool]) -> None:
        self.walker: Walker | None = None
        self.is_passive = is_passive
        self.streams: dict[int, str] = {}
        self.why_no_replay: str | None = None

    def cannot_replay(
        self, reason: str, advice: str = 'train with engine="python"', line: str = ""
    ) -> None:
        """Note that a replay would not make the same draws."""
        self.why_no_replay = self.why_no_replay or f"{reason}, at {line or users_line()}; {advice}"


def _all_lead_to(ends: set[int], links: list[tuple[int, int, float]], count: int) -> bool:
    sources: list[list[int]] = [[] for _ in range(count)]
    for source, target, _ in links:
        sources[target].append(source)
    found = list(ends)
    for junction in found:
        new = set(sources[junction]) - ends
        ends |= new
        found += new
    return len(ends) == count


def _expected_visits(
    links: list[tuple[int, int, float]], count: int, rounds: float
) -> tuple[Any, float]:
    """The visits to each junction, and a bound on the chance of more than `rounds` in all."""
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    sources, targets, chances = zip(*links, strict=True)
    moves = sparse.csc_array((chances, (targets, sources)), shape=(count, count))
    mass = np.zeros(count)
    mass[0] = 1.0
    visits = spsolve(sparse.eye_array(count, format="csc") - moves, mass)
    if rounds == math.inf:
        return visits, 0.0
    for _ in range(int(min(rounds, 100_000))):
        mass = moves @ mass
        if mass.sum() < NEGLIGIBLE:
            break
    return visits, float(mass.sum())
