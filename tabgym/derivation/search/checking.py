"""Make real, seeded steps: first to see what changes, and last to check every state."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from tabgym.derivation.search.crew import Crew
from tabgym.derivation.search.graph import Graph, Mask, allowed_by
from tabgym.derivation.search.limits import Timer
from tabgym.derivation.search.results import MaskReader, copy_of, key_of
from tabgym.derivation.state.freezing import Frozen
from tabgym.derivation.state.rig import Rig
from tabgym.derivation.state.roles import CLOCK, STATE, Roles
from tabgym.derivation.state.thawing import Thawer
from tabgym.errors import NoModelError
from tabgym.spaces import index_of
from tabgym.support.env_forms import checked_reset

PROBE_STEPS, EPISODE_STEPS = 40, 200
# Every action is tried in every state, unless that takes more steps than this. Then one is.
_MOST_PAIRS = 5000
# Chooses the actions. The environment's generators are seeded with small numbers.
_SEED = 2**40


class Mismatch(NoModelError):
    """A real step did what the model says it cannot."""


class _Seen(NamedTuple):
    observation: Any
    mask: Mask
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False


class _Player:
    """Calls an environment that has real generators and real records."""

    def __init__(self, rig: Rig, timer: Timer) -> None:
        self._subject, self._timer = rig.subject, timer
        self._actions = index_of(rig.subject.layers[0].action_space)
        self._mask_in = MaskReader(rig.subject.layers, self._actions)

    def reset(self) -> _Seen:
        observation, info = checked_reset(self._subject.reset())
        return _Seen(copy_of(observation), self._mask_in(observation, info))

    def step(self, action: int) -> _Seen:
        self._timer.check()
        env = self._subject.layers[0]
        observation, reward, terminated, truncated, info = env.step(self._actions.decode(action))
        mask = None if terminated else self._mask_in(observation, info)
        return _Seen(copy_of(observation), mask, float(reward), bool(terminated), bool(truncated))

    def play(self, steps: int) -> Iterator[tuple[int, int, _Seen]]:
        """Yield each step of random episodes, its action and its result. Step 0 is a reset."""
        step, mask = 0, None
        for count, chance in enumerate(np.random.default_rng(_SEED).random(steps).tolist()):
            legal = allowed_by(mask if self._subject.obeys_masks else None, self._actions.size)
            action = legal[int(chance * len(legal))]
            seen = self.step(action) if step else self.reset()
            yield step, action, seen
            # Some episodes are left unfinished, so that there are several even if none ends.
            is_over = seen.terminated or seen.truncated or count in (20, 50, 100)
            step, mask = 0 if is_over else step + 1, seen.mask


def probe(rig: Rig, timer: Timer) -> None:
    """Find most of the fields that change, which saves the search from starting again for each."""
    for count, _ in enumerate(_Player(rig, timer).play(PROBE_STEPS)):
        if count in (1, 20):
            rig.absorb_changes()
    rig.absorb_changes()


class Check:
    """Raises Mismatch unless real steps go as a graph says.

    Where the draws can be repeated, each step must have the very outcome that they lead to.
    """

    def __init__(
        self, rig: Rig, roles: Roles, graph: Graph, states: list[Frozen], timer: Timer
    ) -> None:
        self._rig, self._graph, self._states, self._timer = rig, graph, states, timer
        self._player, self._thawer = _Player(rig, timer), Thawer(rig.heap, roles, rig.streams)
        self._has_records = not {STATE, CLOCK}.issuperset(roles.of.values())
        self._twin = np.random.default_rng(max([0, *graph.streams]))

    def run(self) -> None:
        """Play some episodes, and then step from every state."""
        graph, nodes = self._graph, list[int]()
        for step, action, seen in self._player.play(EPISODE_STEPS):
            at = np.array(nodes, np.int64), np.array(action), np.array((step - 1) * graph.is_timed)
            nodes = self._reached(graph.spans_at(*at).tolist() if step else [0], step, seen)
        with closing(Crew(self._rig.references, self._timer, self._rig.outside)) as crew:
            for _ in crew.do(self._step_from, self._cases()):
                pass

    def _cases(self) -> list[list[int]]:
        """The state, action, step and span of each real step to make."""
        graph = self._graph
        rows = np.flatnonzero(graph.steps < (graph.time_limit or np.inf))
        rows = rows[np.unique(graph.nodes.state[graph.visited[rows]], return_index=True)[1]]
        legal = graph.masks(as_obeyed=True)[graph.visited[rows]]
        if legal.sum() > _MOST_PAIRS:
            actions = (np.random.default_rng(_SEED).random(legal.shape) + legal).argmax(axis=1)
        else:
            places, actions = legal.nonzero()
            rows = rows[places]
        nodes, steps = graph.visited[rows], graph.steps[rows]
        columns = graph.nodes.state[nodes], actions, steps, graph.spans_at(nodes, actions, steps)
        return np.column_stack(columns).tolist()  # type: ignore[no-any-return]

    def _step_from(self, cases: Sequence[list[int]]) -> None:
        for count, (state, action, step, span) in enumerate(cases):
            # The records are those of the steps before, so a reset keeps them short.
            if not count % 50:
                self._reached([0], 0, self._player.reset())
            self._thawer.thaw_for_real(self._states[state], step)
            try:
                seen = self._player.step(action)
            except (LookupError, ValueError):
                if not self._has_records:
                    raise
                # The records of another state may not suit this one.
                if self._graph.replay:
                    self._twin = copy.deepcopy(self._rig.streams[max([0, *self._graph.streams])])
            else:
                self._reached([span], step + 1, seen)
        if unseen := self._rig.heap.changed():
            raise Mismatch(
                f"{min(map(str, unseen))} changed in real steps, but never in the search"
            )

    def _reached(self, spans: list[int], step: int, seen: _Seen) -> list[int]:
        """The nodes that these spans allow a real call to have led to."""
        graph, outcomes, nodes = self._graph, self._graph.outcomes, []
        is_shown = graph.shows_endings or not seen.terminated
        key = key_of(seen.observation if is_shown else None)
        for number in self._possible(spans):
            node, expected = int(outcomes.node[number]), outcomes.reward[number]
            if outcomes.reward_sd[number]:
                expected = graph.replay.noisy_reward(expected) if graph.replay else seen.reward
            is_cut = outcomes.truncated[number] or step == graph.time_limit
            if (
                (expected, outcomes.terminated[number]) == (seen.reward, seen.terminated)
                and (seen.terminated or seen.truncated == is_cut)
                and graph.nodes.mask[node] == seen.mask
                and key_of(graph.observations[graph.nodes.observation[node]]) == key
            ):
                nodes.append(node)
        if not nodes:
            raise Mismatch(
                f"a real {'step' if step else 'reset'} gave the observation "
                f"{seen.observation!r:.80} and the reward {seen.reward}, which its code did not "
                "seem to allow: it may depend on the time, on a record, on a file or on randomness "
                "other than NumPy's and Python's"
            )
        return list(dict.fromkeys(nodes))

    def _possible(self, spans: list[int]) -> Iterator[int]:
        graph = self._graph
        for span in spans:
            first = int(graph.spans.first[span])
            if graph.replay:
                yield first + graph.replay.walk(graph.spans.root[span], self._twin)
            else:
                yield from range(first, first + graph.spans.size[span])
