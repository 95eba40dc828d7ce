"""Try every action in every state that an environment can reach."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from tabgym.errors import NoModelError
from tabgym.mdp.derivation import limits
from tabgym.mdp.derivation.chance import Brancher, ReplayBuilder, split_reward
from tabgym.mdp.derivation.freezing import ANY, MIDWAY, RESET, STEP, Freezer, Frozen
from tabgym.mdp.derivation.graph import Graph, Mask, Node, Outcome, Span
from tabgym.mdp.derivation.results import MaskReader, copy_of, key_of, revealed
from tabgym.mdp.derivation.rig import Rig
from tabgym.mdp.derivation.roles import Restart, Roles
from tabgym.mdp.derivation.stand_ins import FOREVER, Matters
from tabgym.spaces import index_of

# A count that is still being compared with new numbers after this many is not just a time limit.
_MAX_SPANS = 5000
# This makes a named tuple in half the time that its class takes.
_new = tuple.__new__
_ADVICE = (
    "If it is only a cache, use functools.cache instead; "
    "if it is only a record, keep it in a wrapper and leave that off here"
)
_OTHER_GENERATOR = "the environment draws from a generator other than np_random"


class TimeMatters(BaseException):
    """The count of steps does more than truncate."""


class Search:
    """One attempt, under fixed roles. It raises Matters, Restart or TimeMatters if they are wrong.

    Args:
        is_timed: Whether the count of steps is part of the state.
    """

    def __init__(
        self, rig: Rig, roles: Roles, brancher: Brancher, timer: limits.Timer, is_timed: bool
    ) -> None:
        self._rig, self._roles, self._brancher, self._timer = rig, roles, brancher, timer
        self._env, self._time = rig.subject.layers[0], roles.time
        self._actions = index_of(self._env.action_space)
        self._mask_in = MaskReader(self._actions)
        self._freezer = Freezer(rig.heap, roles, rig.streams)
        self._watch = rig.heap.watch()
        self._builder = ReplayBuilder()
        self.graph = Graph(self._actions.size, is_timed, obeys_masks=rig.subject.obeys_masks)
        self._state_numbers: dict[Frozen, int] = {}
        self._observation_numbers: dict[Hashable, int] = {}
        self._node_numbers: dict[tuple[Frozen, int, Mask], int] = {}
        self._limits: set[int | None] = set()
        self._runs = self._values = 0
        # Looking at everything costs about as much as this many runs, several times over.
        self._full_check_period = self._next_full_check = 50 + len(rig.heap.picture) // 2
        self._from: Frozen = ()
        self._action = 0
        self._modern_streams = {
            number
            for number, stream in enumerate(rig.streams)
            if isinstance(stream, np.random.Generator)
        }

    def run(self) -> Graph:
        """Search breadth first, which visits the steps of an episode in order."""
        graph = self.graph
        self._from = self._freezer.freeze(ANY)
        start = self._explore(self._reset)
        self._start = _summary(start)
        graph.start = self._record(start, 0, FOREVER)
        graph.visited += dict.fromkeys((outcome.node, 0) for outcome in graph.outcomes)
        seen, tick = set(graph.visited), int(graph.is_timed)
        for done, (node, step) in enumerate(graph.visited):
            for action in graph.legal_actions(node):
                span = graph.span_at(node, action, step) or self._expand(node, action, step)
                for _, reached, _, _, terminated, truncated in graph.outcomes[span[2] : span[3]]:
                    if not (terminated or truncated or (reached, step + tick) in seen):
                        seen.add((reached, step + tick))
                        graph.visited.append((reached, step + tick))
            if not done % 64:
                self._require_room()
            if done in (50, 2000):
                self._require_fresh_starts()
        self._require_fresh_starts()
        self._require_no_change()
        graph.time_limit = next(iter(self._limits), None)
        graph.replay = None if graph.why_no_replay else self._builder.build()
        return graph

    def _reset(self) -> tuple[Any, ...]:
        self._freezer.thaw(self._from, is_resetting=True)
        observation, info = self._rig.subject.reset()
        if type(self._rig.core._np_random) is np.random.Generator:
            raise NoModelError("reset seeds np_random itself, so episodes are not random")
        return self._result(RESET, observation, info, 0.0, 0.0, False, False)

    def _step(self) -> tuple[Any, ...]:
        self._freezer.thaw(self._from)
        result = self._env.step(self._actions.decode(self._action))
        observation, reward, terminated, truncated, info = result
        mean, sd = (reward, 0.0) if type(reward) is float else split_reward(revealed(reward))
        terminated, truncated = bool(terminated), bool(truncated)
        moment = ANY if terminated or truncated else STEP
        return self._result(moment, observation, info, mean, sd, terminated, truncated)

    def _result(self, moment: int, observation: Any, info: Any, *rest: Any) -> tuple[Any, ...]:
        """Return (state, observation, mask, reward, its deviation, terminated, truncated)."""
        self._runs = runs = self._runs + 1
        if not runs % 32:
            self._timer.check(len(self.graph.visited))
        if runs == self._next_full_check or not self._watch.is_quiet():
            self._require_no_change()
        # A later run may undo a change, so small objects are looked at after every one.
        self._rig.require_foreign_unchanged(10_000)
        number = self._observation_numbers.get(observation) if type(observation) is int else None
        if number is None:
            number = self._number_of(copy_of(observation))
        self._freezer.size = 0
        state = self._freezer.freeze(moment)
        mask = None if type(info) is dict and not info else self._mask_in(info)
        result = state, number, mask, *rest
        if self._roles.noticed:
            raise Matters(self._roles.noticed[0])
        return result

    def _number_of(self, observation: Any) -> int:
        observations = self.graph.observations
        number = self._observation_numbers.setdefault(key_of(observation), len(observations))
        if number == len(observations):
            observations.append(observation)
            self._values += getattr(observation, "nbytes", 0) // 16
        return number

    def _snapshot(self) -> Frozen:
        return self._freezer.freeze(MIDWAY)

    def _explore(self, run: Any, step: int = 0) -> Any:
        self._time.now, self._time.until = step, FOREVER
        return self._brancher.explore(run, self._snapshot)

    def _expand(self, node: int, action: int, step: int) -> Span:
        graph = self.graph
        state = graph.nodes[node].state
        self._from, self._action = graph.states[state], action
        tree = self._explore(self._step, step)
        until = self._time.until
        if not graph.is_timed:
            if until != FOREVER or self._limits != {None}:
                self._note_time_limit(tree.leaves, until)
            until = FOREVER
        span = self._record(tree, step, until)
        graph.spans.setdefault(state * graph.n_actions + action, []).append(span)
        return span

    def _note_time_limit(self, leaves: list[Any], until: int) -> None:
        """Raise TimeMatters unless later steps go like the first, but for one common limit."""
        goes_on = not all(leaf.result[5] or leaf.result[6] for leaf in leaves)
        known = next(iter(self._limits), None) or FOREVER
        limit = None
        for _ in range(_MAX_SPANS):
            if until >= (FOREVER if goes_on else known):
                break
            step, later = until, self._explore(self._step, until).leaves
            until = self._time.until
            if len(later) != len(leaves):
                raise TimeMatters
            is_cut = all(leaf.result[5] or leaf.result[6] for leaf in later)
            for leaf, first in zip(later, leaves, strict=True):
                compared = 6 if is_cut or leaf.result[5] else 7
                is_same = leaf.result[:compared] == first.result[:compared]
                if not is_same or leaf.probability != first.probability:
                    raise TimeMatters
            if goes_on and is_cut:
                limit = step + 1
                break
        else:
            raise TimeMatters
        if goes_on:
            self._limits.add(limit)
            if len(self._limits) > 1:
                raise TimeMatters

    def _record(self, tree: Any, since: int, until: int) -> Span:
        graph, outcomes = self.graph, self.graph.outcomes
        first = len(outcomes)
        for leaf in tree.leaves:
            frozen, observation, mask, reward, sd, terminated, truncated = leaf.result
            if (node := self._node_numbers.get((frozen, observation, mask))) is None:
                node = self._add_node(frozen, observation, mask)
            if not math.isfinite(reward):
                raise NoModelError(f"step returns a reward of {reward}, which is not finite")
            outcomes.append(
                _new(Outcome, (leaf.probability, node, reward, sd, terminated, truncated))
            )
        graph.neglected = max(graph.neglected, tree.neglected)
        graph.streams.update(tree.streams)
        if len(graph.streams) == 1 and graph.streams <= self._modern_streams:
            # One generator of the environment's own can be followed as well as np_random.
            if (tree.why_not or "").startswith(_OTHER_GENERATOR):
                tree.why_not = None
        elif len(graph.streams) > 1:
            tree.why_not = tree.why_not or _OTHER_GENERATOR
        if not tree.replayable:
            graph.why_no_replay = graph.why_no_replay or tree.why_not
        root = 0 if graph.why_no_replay else self._builder.add(tree, range(first, len(outcomes)))
        return Span(since, until, first, len(outcomes), root)

    def _add_node(self, frozen: Frozen, observation: int, mask: Mask) -> int:
        graph = self.graph
        state = self._state_numbers.setdefault(frozen, len(graph.states))
        if state == len(graph.states):
            graph.states.append(frozen)
            self._values += self._freezer.size + len(frozen)
        self._node_numbers[graph.states[state], observation, mask] = len(graph.nodes)
        graph.nodes.append(Node(state, observation, mask))
        return len(graph.nodes) - 1

    def _require_no_change(self) -> None:
        self._next_full_check = self._runs + self._full_check_period
        if self._rig.absorb_changes():
            raise Restart

    def _require_fresh_starts(self) -> None:
        """Refuse state that outlives an episode, by resetting from each value of each slot."""
        slots, states = self._rig.heap.slots, self.graph.states
        examples = [{state[i]: state for state in states} for i in range(len(slots))]
        chosen = [state for values in sorted(examples, key=len) for state in values.values()]
        most = max(2, (self._runs // 16 + 200) // (self.graph.start.stop or 1))
        for self._from in list(dict.fromkeys([states[-1], *chosen]))[:most]:
            start = _summary(self._explore(self._reset))
            if start.keys() == self._start.keys() and all(
                math.isclose(start[result], self._start[result]) for result in start
            ):
                continue
            kept = [
                str(slot.field)
                for i, slot in enumerate(slots)
                if {result[0][i] for result in start} != {result[0][i] for result in self._start}
            ]
            raise NoModelError(
                f"how an episode starts depends on earlier ones: after reset, "
                f"{' and '.join(kept[:4]) or 'the observation'} can differ; "
                "have reset set everything that step changes. "
                f"{_ADVICE}"
            )

    def _require_room(self) -> None:
        graph = self.graph
        self._timer.check(len(graph.visited))
        states = len(graph.states)
        if len(graph.visited) > limits.MAX_STATES:
            excess = f"more than {limits.MAX_STATES:,} states"
        elif len(graph.outcomes) > limits.MAX_TRANSITIONS:
            excess = f"more than {limits.MAX_TRANSITIONS:,} transitions"
        elif self._values > limits.MAX_VALUES:
            excess = f"more than {limits.MAX_VALUES:,} values in its states"
        elif states > max(limits.FREE_STATES, limits.MAX_HIDDEN * len(graph.observations)):
            excess = f"{states:,} states so far behind {len(graph.observations):,} observations"
        elif graph.visited[-1][1] > limits.MAX_EPISODE_STEPS:
            excess = f"episodes of more than {limits.MAX_EPISODE_STEPS:,} steps"
        else:
            return
        if not graph.is_timed and any(self._limits):
            # Only the time limit may keep the states few.
            raise TimeMatters
        raise NoModelError(f"it has {excess}{self.blame()}")

    def blame(self) -> str:
        """The end of a sentence, which names what has the most values."""
        graph, slots = self.graph, self._rig.heap.slots
        counts = {
            str(slot.field): len({state[i] for state in graph.states})
            for i, slot in enumerate(slots)
        }
        if graph.is_timed and graph.visited:
            counts |= dict.fromkeys(map(str, self._roles.clocks()), graph.visited[-1][1] + 1)
        if not counts or not graph.states:
            return ""
        name = max(counts, key=counts.__getitem__)
        return f"; {name} affects what happens and has taken {counts[name]:,} values. {_ADVICE}"


def _summary(tree: Any) -> dict[Any, float]:
    chances: dict[Any, float] = {}
    for leaf in tree.leaves:
        chances[leaf.result] = chances.get(leaf.result, 0.0) + leaf.probability
    return chances
