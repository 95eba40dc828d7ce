"""Play a policy, by asking it at each step or from a table that compiled code can read."""

from bisect import bisect_right
from typing import Any

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.policies.base import NoAction, Policy, warn_of_guessing
from tabgym.policies.tables import normalised
from tabgym.spaces.listed import hashable
from tabgym.support.aliases import Floats
from tabgym.support.rng import Purpose, pick, stream

# In a plan, this leaves the step to Python. A lower number stands for a row of chances.
ASK = -1
# The actions that have a chance, and unless there is just one, the running sums of their chances.
Draw = tuple[list[int], list[float]]


class Follower:
    """Plays a policy for the loop that plays agents. A choice among actions takes one draw."""

    def __init__(self, policy: Policy, seed: int | None) -> None:
        self.policy, self.rng, self.has_warned = policy, stream(seed, Purpose.GREEDY), False
        self._known: dict[Any, Draw] = {}

    def act(self, obs: Any, mask: Any = None, time: int = 0) -> Any:
        """Return the action for this step of the episode."""
        policy = self.policy
        if policy.is_code:
            actions, sums = self._draw_for(obs, mask, time)
        else:
            flags = mask.tobytes() if type(mask) is np.ndarray else mask and hashable(mask)
            key = obs if isinstance(obs, int) else hashable(obs), flags, time * policy.is_timed
            actions, sums = self._known.get(key) or self._known.setdefault(
                key, self._draw_for(obs, mask, time)
            )
        chosen = actions[bisect_right(sums, self.rng.random())] if sums else actions[0]
        return policy.scene.actions.decode(chosen)

    def _draw_for(self, obs: Any, mask: Any, time: int) -> Draw:
        scene = self.policy.scene
        try:
            choice = self.policy.checked_choice(obs, mask, time)
        except NoAction:
            if not self.policy.guesses:
                raise
            if not self.has_warned:
                warn_of_guessing(scene.label_of(obs))
            self.has_warned, allowed = True, scene.allowed_by(mask)
            flags = np.ones(scene.actions.size, bool) if allowed is None else allowed
            choice = normalised(flags[None])[0]
        if isinstance(choice, int):
            return [choice], []
        possible = np.flatnonzero(choice)
        return possible.tolist(), _running_sums(choice[None])[0, possible].tolist() * (
            len(possible) > 1
        )


@unchecked
class Plan(Compilable):
    """What a follower does for each observation of a model, at each of so many time steps."""

    def __init__(self, policy: Policy, follower: Follower, steps: int) -> None:
        scene, self.has_warned = policy.scene, follower.has_warned
        self.rng, self.n_actions, self.is_stuck = follower.rng, scene.actions.size, False
        self.choices = np.full((steps, scene.states.size), ASK)
        rows, sums, count = np.flatnonzero(scene.live), [], 0
        shown = scene.observed[rows]
        for time, choices in enumerate(self.choices):
            table = policy.usable(time)[rows]
            policy.require_replayable(table)
            if follower.has_warned:
                guesses = normalised(scene.legal[rows] | (not scene.use_mask))
                table = np.where(table.any(axis=1, keepdims=True), table, guesses)
            possible = np.count_nonzero(table, axis=1)
            codes = np.where(possible == 1, table.argmax(axis=1), ASK)
            sums.append(_running_sums(table[possible > 1]).ravel())
            codes[possible > 1] = ASK - 1 - count - np.arange(np.count_nonzero(possible > 1))
            count += int(np.count_nonzero(possible > 1))
            choices[shown] = codes
            # States that look alike may differ in their masks, or in a solution that sees all.
            like = np.zeros(len(choices), int)
            like[shown] = np.arange(len(rows))
            choices[shown[(table != table[like[shown]]).any(axis=1)]] = ASK
        self.sums = np.concatenate(sums)

    def action(self, observation: int, time: int) -> int:
        """Draw the action, or return ASK."""
        if observation < 0:
            return ASK
        choice = int(self.choices[min(time, len(self.choices) - 1), observation])
        if choice >= ASK:
            return choice
        first = (ASK - 1 - choice) * self.n_actions
        return pick(self.sums, first, first + self.n_actions - 1, self.rng.random()) - first


def _running_sums(table: Floats) -> Floats:
    """Each row ends at exactly 1, so that no draw falls on an action with no chance."""
    sums = table.cumsum(axis=1)
    return np.asarray(sums / sums[:, -1:])
