"""Draw episodes from a model, exactly as Gymnasium's toy-text environments do."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.mdp.model import Model
from tabgym.support.aliases import Array, Bools, Floats, Ints
from tabgym.support.rng import pick


class Views:
    """Tables as memoryviews, which Python indexes three times as fast as arrays."""

    __slots__ = ("tables",)

    def __init__(self, *tables: Array) -> None:
        self.tables: tuple[Any, ...] = tuple(table.data for table in tables)

    def __reduce__(self) -> tuple[Any, ...]:
        return Views, tuple(view.obj for view in self.tables)


@unchecked
class Simulator(Compilable):
    """The `Dynamics` of a model, which both `MDPEnv` and the compiled engine step.

    Args:
        phases: One model, or two for a world that changes after `switch_at` steps.
        switch_at: The count of steps from which the second model governs.
        masks: The action masks to show an agent, if not the model's legal actions.
    """

    fixed = ("n_actions", "hides_states", "has_noise", "has_chance", "switch_offset")

    def __init__(
        self, phases: Sequence[Model], switch_at: int = 0, masks: Bools | None = None
    ) -> None:
        mdp = phases[0]
        self.n_actions, self.own_actions = mdp.n_actions, mdp.actions.own_indices
        self.observed = mdp.observed.astype(np.uint32)
        self.hides_states = bool((mdp.observed != np.arange(mdp.n_states)).any())
        self.masks = mdp.legal if masks is None else masks
        self.has_masks = masks is not None or not mdp.legal[mdp.live].all()
        self.has_noise = mdp.reward_sd is not None
        self.reward_sd = np.zeros(0) if mdp.reward_sd is None else mdp.reward_sd.ravel()

        # The tables of a second phase follow those of the first.
        self.switch_at, self.switch_offset = switch_at, mdp.legal.size * (len(phases) - 1)
        offsets = (0, len(mdp.running_sum))
        self.spans = _joined(
            [_spans(m).ravel() + offset for m, offset in zip(phases, offsets, strict=False)]
        )
        self.has_chance = any(np.diff(m.first).max() > 1 for m in phases)
        self.running_sum = _joined([m.running_sum for m in phases])
        self.next_state = _joined([m.outcomes.next_state for m in phases])
        self.reward = _joined([m.outcomes.reward for m in phases])
        self.terminated = _joined([m.outcomes.terminated for m in phases])

        self.views = Views(
            mdp.live, self.spans, self.running_sum, self.next_state, self.reward, self.terminated
        )
        # Whether a step is a single draw from one phase, and whether it shows just the next state.
        self.is_steady = not (self.has_noise or self.switch_offset)
        self.shows_state = bool(mdp.states.own_indices) and not (
            self.has_masks or self.hides_states
        )
        self.start_from(mdp.start)
        self.state, self.clock = int(self.starts[0]), 0
        self.rng = np.random.default_rng(0)  # Whoever steps it hands over their own.

    def start_from(self, distribution: Floats) -> None:
        """Draw the first states of later episodes from this distribution."""
        self.starts = np.flatnonzero(distribution)
        self.start_sums = distribution[self.starts].cumsum()

    def moment(self) -> Any:
        """Return all that a world which changes carries from one episode to the next."""
        return self.clock

    def go_back(self, moment: Any = None) -> None:
        """Return to such a moment, or else to the beginning."""
        self.clock = moment or 0

    def reset(self) -> None:
        sums, last, uniform = self.start_sums, len(self.starts) - 1, self.rng.random()
        # Starts are mostly equally likely, and then this guess saves a search.
        chosen = int(uniform * len(sums))
        if not (sums[chosen] > uniform and (chosen == 0 or sums[chosen - 1] <= uniform)):
            chosen = pick(sums, 0, last, uniform)
        self.state = int(self.starts[chosen])

    def step(self, action: int) -> tuple[float, bool]:
        pair = self.state * self.n_actions + action
        has_switched = self.switch_offset > 0 and self.clock >= self.switch_at
        row = pair + self.switch_offset if has_switched else pair
        outcome, uniform = int(self.spans[2 * row]), self.rng.random()
        if self.has_chance:
            outcome = pick(self.running_sum, outcome, int(self.spans[2 * row + 1]), uniform)
        self.state = int(self.next_state[outcome])
        self.clock += 1
        reward = self.reward[outcome]
        if self.has_noise and self.reward_sd[pair] > 0:
            reward += self.reward_sd[pair] * self.gaussian()
        return reward, self.terminated[outcome]

    def is_truncated(self) -> bool:
        """Return False, since a model has no time limit of its own."""
        return False

    def observation(self) -> int:
        return int(self.observed[self.state]) if self.hides_states else self.state

    def allows(self, action: int) -> bool:
        return bool(self.masks[self.state, action])

    def gaussian(self) -> float:
        """Draw a standard normal number, by Box and Muller's transform."""
        radius = math.sqrt(-2.0 * math.log(1.0 - self.rng.random()))
        return radius * math.cos(math.tau * self.rng.random())


def mask_of(simulator: Simulator) -> Array | None:
    """The present action mask in Gymnasium's form, if the world has masks."""
    return simulator.masks[simulator.state].astype(np.int8) if simulator.has_masks else None


def acting_pairs(mdp: Model) -> Ints:
    """For each pair, the pair that happens: an illegal action acts as the nearest legal one.

    An agent that ignores masks thus faces a problem with the same optimum.
    """
    actions, far = np.arange(mdp.n_actions), 2 * mdp.n_actions
    lower = np.maximum.accumulate(np.where(mdp.legal, actions, -far), axis=1)
    higher = np.minimum.accumulate(np.where(mdp.legal, actions, far)[:, ::-1], axis=1)[:, ::-1]
    nearest = np.where(actions - lower <= higher - actions, lower, higher)
    nearest[~mdp.live] = actions
    return np.ravel(nearest + mdp.n_actions * np.arange(mdp.n_states)[:, None])


def _spans(mdp: Model) -> Array:
    """The first and last outcome of each pair."""
    spans = np.stack([mdp.first[:-1], mdp.first[1:] - 1], axis=1)
    return spans if mdp.legal[mdp.live].all() else spans[acting_pairs(mdp)]


def _joined(arrays: list[Array]) -> Array:
    joined = arrays[0].view() if len(arrays) == 1 else np.concatenate(arrays)
    # Alike for every world, so that one compilation serves them all.
    joined.flags.writeable = False
    return joined
