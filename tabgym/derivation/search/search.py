"""Try every action in every state that an environment can reach."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from time import monotonic
from typing import Any

import numpy as np

from tabgym.derivation.chance.brancher import Brancher
from tabgym.derivation.chance.replay import replay_of
from tabgym.derivation.search import limits
from tabgym.derivation.search.crew import Crew
from tabgym.derivation.search.expanding import Expander, Task
from tabgym.derivation.search.fresh_starts import FreshStarts
from tabgym.derivation.search.graph import START, Graph, allowed_by
from tabgym.derivation.search.ledger import Ledger
from tabgym.derivation.search.periods import common_limit, period_of
from tabgym.derivation.search.stepping import Stepper
from tabgym.derivation.search.tabulating import require_valid
from tabgym.derivation.search.time_limit import TimeMatters
from tabgym.derivation.search.transitions import transitions_of
from tabgym.derivation.state.freezing import Frozen
from tabgym.derivation.state.rig import Rig
from tabgym.derivation.state.roles import Roles, advice_to_declare
from tabgym.derivation.state.stand_ins import FOREVER
from tabgym.derivation.state.untouchable import Underivable
from tabgym.spaces.index import has_at_most

# Most faults show within this many states, and they often make the search endless.
_EARLY = 50
# New nodes may keep coming for this many steps past a time limit.
_MOST_ROUNDS = 1000


class Search:
    """One attempt, under fixed roles. It raises Matters, Restart or TimeMatters if they are wrong.

    Args:
        rig: The environment, which already has the brancher's generators.
        roles: What each field is taken for.
        brancher: Explores one call.
        timer: Keeps the time limit.
        is_timed: Whether the count of steps is part of the state.

    Attributes:
        origin: The state that the environment was in.
    """

    def __init__(
        self, rig: Rig, roles: Roles, brancher: Brancher, timer: limits.Timer, is_timed: bool
    ) -> None:
        self._rig, self._roles, self._walk, self._timer = rig, roles, brancher.walk, timer
        self.is_timed, self.ledger, self.origin = is_timed, Ledger(), Frozen()
        self._stepper = Stepper(rig, roles, brancher, timer)
        self._expander = Expander(self._stepper, is_timed)
        self._crew = Crew(rig.references, timer, self._learned)
        self._n_actions = self._stepper.actions.size
        self._levels: list[list[int]] = []
        self._visited = self._done = 0
        self._limit = FOREVER
        self._next_look, self._began = _EARLY, monotonic()

    def run(self) -> Graph:
        """Search breadth first, which visits the steps of an episode in order."""
        with self._stepper.running() as self.origin, closing(self._crew):
            self._rehearse()
            self._fresh_starts = FreshStarts(
                self._stepper, self._rig.heap.slots, self._roles, self.origin
            )
            self.ledger.enter([START], self._expander.starts(self._fresh_starts.tree), None)
            self._spread(self.ledger.latest[START][1])
            self._fresh_starts.require_of(self.ledger.states, self._crew)
            graph = self._graph()
            if self.is_timed:
                graph = self._with_period(graph)
            self._stepper.require_no_change()
        return graph

    def blame(self) -> str:
        """The end of a sentence, which names the field that has the most values."""
        states, slots = self.ledger.states[-50_000:], self._rig.heap.slots
        counts = {x.field: len({state[i] for state in states}) for i, x in enumerate(slots)}
        if self.is_timed:
            counts |= dict.fromkeys(self._roles.clocks(), len(self._levels))
        if not counts or not states:
            return ""
        field = max(counts, key=counts.__getitem__)
        return (
            f"; {field} seems to affect what happens, and has taken {counts[field]:,} values "
            f"or more{advice_to_declare([field])}"
        )

    def _learned(self) -> Any:
        walk, roles, limit = self._walk, self._roles, self._expander.time_limit
        seen = len(walk.streams), walk.why_no_replay, len(limit.found), roles.time.period
        return seen, roles.learned(), self._rig.outside()

    def _rehearse(self) -> None:
        """Try the actions at one start, so that wrong roles show before all starts are listed."""
        stepper = self._stepper
        state, _, _, mask, _ = stepper.nodes[stepper.reset(self.origin, 1).leaves[0].result[0]]
        for action in self._legal(mask)[:64]:
            stepper.try_out(state, action)

    def _legal(self, mask: Any) -> Sequence[int]:
        return allowed_by(mask if self._rig.subject.obeys_masks else None, self._n_actions)

    def _spread(self, reached: Iterable[int]) -> None:
        """Visit these nodes and all that follow. With time, a node is visited at each step."""
        seen = {-1}
        while level := [node for node in dict.fromkeys(reached) if node not in seen]:
            if not self.is_timed:
                seen.update(level)
            reached = self._visit(level)

    def _visit(self, level: list[int]) -> list[int]:
        """Try each action whose outcomes are not yet known, and return the nodes that follow."""
        ledger, latest, step = self.ledger, self.ledger.latest, len(self._levels) * self.is_timed
        self._levels.append(level)
        self._visited += len(level)
        pairs: list[int] = []
        tasks: dict[int, list[int]] = {}
        for node in level:
            state, _, mask = ledger.nodes[node]
            for action in self._legal(mask):
                pairs.append(pair := state * self._n_actions + action)
                if pair not in latest or latest[pair][0] <= step:
                    latest[pair] = step + 1, []
                    tasks.setdefault(state, []).append(action)
        self._done += len(level) - len(tasks)
        self._expand(tasks, step)
        self._require_room()
        if self._done >= self._next_look:
            self._next_look = 8 * self._done
            self._stepper.require_no_change()
            self._fresh_starts.require_of(ledger.states, self._crew)
            self._require_valid(level[-1:])
        return [node for pair in pairs for node in latest[pair][1]]

    def _expand(self, actions: dict[int, list[int]], step: int) -> None:
        ledger, states = self.ledger, iter(actions)
        tasks: list[Task] = [(ledger.states[state], actions[state], step) for state in actions]
        for part, batch, maker in self._crew.do(self._expander.expand, tasks):
            chosen = [next(states) for _ in part]
            pairs = [state * self._n_actions + x for state in chosen for x in actions[state]]
            ledger.enter(pairs, batch, maker)
            self._done += len(part)
            self._require_room()

    def _require_room(self) -> None:
        ledger, timer = self.ledger, self._timer
        timer.states = visited = max(self._visited, len(ledger.live) - 1)
        timer.check()
        counts = len(ledger.states), len(ledger.observations), ledger.transitions, ledger.values
        step = min(len(self._levels), self._limit) * self.is_timed
        size = limits.Size(visited, self._done, *counts, step)
        if excess := size.excess() or self._runaway():
            if not self.is_timed and self._expander.time_limit.steps:
                raise TimeMatters  # Only the time limit may keep the states few.
            raise limits.TooLarge(f"it has {excess}{self.blame()}")
        timer.require_time_for(self._began, self._done, visited - self._done, "states")

    def _runaway(self) -> str | None:
        """Words for states that multiply with each step, unless their space bounds them."""
        found = limits.runaway(list(map(len, self._levels[-4:])), self._visited)
        if self.is_timed or not found:
            return None
        is_shown = len(self.ledger.observations) >= len(self.ledger.states)
        space = self._rig.subject.observation_space
        return None if is_shown and has_at_most(space, limits.MAX_STATES) else found

    def _require_valid(self, nodes: list[int]) -> None:
        shown = [self.ledger.observations[self.ledger.nodes[node][1]] for node in nodes]
        require_valid(shown, self._rig.subject.observation_space, self._n_actions)

    def _with_period(self, graph: Graph) -> Graph:
        """A count that truncates and tells the hour is a time limit, if all goes on past it."""
        found, hours = transitions_of(graph), self._roles.time.period
        if not (limit := common_limit(graph, found)) or not period_of(graph, found, {1, hours}):
            return graph
        is_last = (graph.steps[found.pair // self._n_actions] == limit - 1) & ~found.terminated
        reached = found.node[is_last].tolist()
        seen = set(zip(graph.visited.tolist(), (graph.steps % hours).tolist(), strict=True))
        self.ledger.pass_limit()
        # Whatever time does must have had its chance to show, and nothing new may be left.
        least, self._limit = limit + min(limit, _EARLY) + hours, limit
        try:
            for step in range(limit, least + _MOST_ROUNDS):
                level = [node for node in dict.fromkeys(reached) if node >= 0]
                new = {(node, step % hours) for node in level} - seen
                if not level or (step >= least and not new):
                    break
                seen |= new
                self._require_valid(level)
                reached = self._visit(level)
            else:
                return graph
        except (limits.OutOfTime, MemoryError):
            raise
        except (Exception, Underivable) as error:
            # Size shows that it cannot go on only if its states keep coming.
            if isinstance(error, limits.TooLarge) and not new:
                raise
            return graph
        longer = self._graph()
        period = period_of(longer, transitions_of(longer), {1, hours})
        return replace(longer, period=period, time_limit=limit) if period else graph

    def _graph(self) -> Graph:
        ledger, walk = self.ledger, self._walk
        replay, roots = (
            (None, [0] * len(ledger.shapes)) if walk.why_no_replay else replay_of(ledger.shapes)
        )
        steps = np.repeat(np.arange(len(self._levels)), list(map(len, self._levels)))
        return Graph(
            self._n_actions,
            self._rig.subject.obeys_masks,
            self._stepper.shows_endings,
            self.is_timed,
            list(ledger.observations),
            *ledger.columns(roots),
            visited=np.concatenate(self._levels),
            steps=steps * self.is_timed,
            period=0,
            time_limit=self._expander.time_limit.steps,
            neglected=max(shape.neglected for shape in ledger.shapes),
            streams=set(walk.streams),
            replay=replay,
            why_no_replay=walk.why_no_replay,
        )
