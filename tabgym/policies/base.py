"""The one type that every form of policy becomes."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tabgym.mdp.reachability import distances, mix
from tabgym.policies.scene import Scene
from tabgym.policies.tables import as_acted, normalised
from tabgym.support.aliases import Bools, Floats

# The index of an action, or the chance of each.
Choice = int | Floats
MOST_LISTED_ACTIONS = 12


class NoAction(ValueError):
    """A policy has nothing to do in some state."""


class UnknownPolicy(ValueError):
    """A policy cannot be put in a table, as when it acts at random and declares no chances."""


class Reading(NamedTuple):
    """A policy on a model.

    Attributes:
        table: The chance of each action in each state; with a horizon, at each time step.
        undefined: The states that it never reaches and from which it would come to one where it
            has no action. The table is arbitrary there.
    """

    table: Floats
    undefined: Bools


class Policy(ABC):
    """A user's policy on one problem.

    Attributes:
        is_timed: Whether it depends on the time.
        horizon: The number of time steps that it covers, if there is a last.
        is_rule: Whether an illegal action is an error. Otherwise the nearest legal one is taken.
        is_code: Whether it runs the user's code, and so may answer differently next time.
        guesses: Whether it acts at random, with a warning, where it has no action.
        reads_masks: Whether its choice may depend on the mask.
    """

    is_timed = guesses = is_code = reads_masks = False
    is_rule = True
    horizon: int | None = None

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    @abstractmethod
    def choose(self, obs: Any, mask: Any, time: int) -> Choice:
        """Return its choice for one step, or raise an error that says why it has none."""

    def read(self, time: int) -> Floats:
        """Return the chances in every row of the scene, which are zeros where it has no action."""
        table = np.zeros(self.scene.legal.shape)
        for row in np.flatnonzero(self.scene.live).tolist():
            with suppress(NoAction):
                write_choice(table, row, self.choose(*self.scene.met_in(row), time))
        return table

    def fingerprint(self) -> bytes | None:
        """Return what changes if it has a memory, or None if that cannot be told."""
        return b""

    def require_replayable(self, table: Floats) -> None:
        """Raise UnknownPolicy unless drawing from this table is just what it would do."""
        return

    def checked_choice(self, obs: Any, mask: Any, time: int) -> Choice:
        """`choose`, with an error if a rule takes an action that the mask forbids."""
        choice = self.choose(obs, mask, time)
        if self.is_rule and (allowed := self.scene.allowed_by(mask)) is not None:
            for action in [choice] if isinstance(choice, int) else np.flatnonzero(choice).tolist():
                if not allowed[action]:
                    raise self.misstep(self.scene.action_label(action), obs, allowed)
        return choice

    def misstep(self, action: Any, obs: Any, allowed: Bools | None, more: str = "") -> NoAction:
        """The error for an action that a state does not offer."""
        scene = self.scene
        offered = range(scene.actions.size) if allowed is None else np.flatnonzero(allowed).tolist()
        names = [repr(scene.action_label(a)) for a in offered[: MOST_LISTED_ACTIONS + 1]]
        if len(offered) > MOST_LISTED_ACTIONS:
            names[-2:] = "...", repr(scene.action_label(offered[-1]))
        return NoAction(
            f"the policy takes {action!r} in state {scene.label_of(obs)!r}, where the actions "
            f"are [{', '.join(names)}]{more}"
        )

    def usable(self, time: int) -> Floats:
        """`read`, without the rows in which a rule takes an illegal action."""
        table, scene = self.read(time), self.scene
        if self.is_rule and scene.use_mask and table[~scene.legal].any():
            return np.where((table * ~scene.legal).any(axis=1, keepdims=True), 0.0, table)
        return table

    def tabulate(self, horizon: int | None = None, everywhere: bool = False) -> Reading:
        """Read it on the scene's model. It needs an action only where it goes, or `everywhere`."""
        model = self.scene.model
        assert model is not None
        if self.is_timed and not horizon:
            raise UnknownPolicy(
                "the policy depends on the time: give grade or evaluate_policy a horizon="
            )
        tables = np.stack([self.usable(t) for t in range((horizon or 1) if self.is_timed else 1)])
        gaps, undefined = model.live & ~tables.any(axis=2), np.zeros(model.n_states, bool)
        if not model.legal[model.live].all():
            tables = np.stack([as_acted(model, table) * model.legal for table in tables])
        if gaps.any():
            tables = np.where(gaps[:, :, None], normalised(model.legal), tables)
            if everywhere and not self.guesses:
                self._meet_gap(*np.argwhere(gaps)[0])
            for time, reached in self._reached(tables, gaps, horizon):
                if (met := reached & gaps[time]).any():
                    self._meet_gap(time, int(met.argmax()))
                    break
            if not self.guesses:
                undefined = self._leading_to(tables, gaps, horizon)
        return Reading(tables if self.is_timed else tables[0], undefined)

    def _reached(
        self, tables: Floats, gaps: Bools, horizon: int | None
    ) -> Iterator[tuple[int, Bools]]:
        """For each table, the states in which it is used before any gap is passed."""
        model = self.scene.model
        assert model is not None
        reached = model.start > 0
        for time, table in enumerate(tables):
            moves = mix(table * ~gaps[time, :, None], model.continuing)
            if not self.is_timed:
                reached = distances(moves, reached) < (horizon or np.inf)
            yield time, reached
            reached = moves.T @ reached > 0

    def _leading_to(self, tables: Floats, gaps: Bools, horizon: int | None) -> Bools:
        model = self.scene.model
        assert model is not None
        if not self.is_timed:
            return distances(mix(tables[0], model.continuing).T, gaps[0]) < (horizon or np.inf)
        leading = np.zeros(model.n_states, bool)
        for table, here in zip(tables[::-1], gaps[::-1], strict=True):
            leading = here | (mix(table, model.continuing) @ leading > 0)
        return leading

    def _meet_gap(self, time: int, row: int) -> None:
        """Warn, or raise the error that playing it would."""
        obs, mask = self.scene.met_in(row)
        if self.guesses:
            warn_of_guessing(self.scene.label_of(obs))
            return
        self.as_read().checked_choice(obs, mask, time)
        raise self.no_action(obs)

    def as_read(self) -> "Policy":
        """The policy whose choices `read` gives."""
        return self

    def no_action(self, obs: Any, fix: str = "") -> NoAction:
        """The error for a state that it does not cover."""
        return NoAction(f"the policy has no action for state {self.scene.label_of(obs)!r}{fix}")


def write_choice(table: Floats, row: int, choice: Choice) -> None:
    """Fill in a row of a table of zeros."""
    if isinstance(choice, int):
        table[row, choice] = 1
    else:
        table[row] = choice


def warn_of_guessing(label: Any) -> None:
    """Say that a solution or advice has met a state that it does not cover."""
    warnings.warn(
        f"the policy has no action for state {label!r}, so it acts at random wherever it has none",
        stacklevel=5,
    )
