"""What solvers return."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from tabgym.mdp import MDP
from tabgym.mdp.labels import Observation
from tabgym.mdp.saving import describe_model, rebuild_model
from tabgym.planning.bellman import bellman_optimality, q_from_v
from tabgym.planning.results.look_alikes import common_actions, tied_actions
from tabgym.planning.results.policy_value import PolicyValue
from tabgym.policies.decisions import Decisions
from tabgym.support import checks, notebook_html
from tabgym.support.aliases import DataFrame, Floats, Ints
from tabgym.support.files import FilePath, read_archive, refusing_damage, write_archive
from tabgym.support.frames import frame_of, with_parts
from tabgym.support.text import counted

MOST_ROWS = 10_000_000
# Values that differ by more than this share are not reported as a tie, whatever the error bound.
SURELY_APART = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Solution(PolicyValue, Decisions):
    """The optimal values, and a policy that earns them.

    Attributes:
        policy: An action index for each state, or -1 where there is no action. With a horizon it
            has a row for each time step, and `v` and `q` are those of the first.
        error_bound: A proven bound on max |v − V*|, rounding included. It is inf only at
            γ = 1, where rounding blocks the proof and exact fractions cannot settle the matter.
            For the average reward it bounds the error of the gains.
        iterations: The number of sweeps or rounds of improvement.
        method: The method that produced it.
        occupancy: From linear programming, how much the policy takes each pair, (S, A).
    """

    policy: Ints
    error_bound: float
    iterations: int
    method: str
    occupancy: Floats | None = field(default=None, kw_only=True)

    def act(self, obs: Any, time: int | None = None, by: str | None = None) -> Any:
        """Return the action for an observation, or the label of the action for a state's label.

        Args:
            obs: An observation or a label. A number that could be either is a label, unless it
                comes straight from the model's environment.
            time: With a horizon, the number of steps taken so far.
            by: "label" or "observation", to say which `obs` is.

        Returns:
            An action that the environment takes, or its label if `obs` was a label.
        """
        if by is None:
            is_label = not isinstance(obs, Observation) and self.find_state(obs) is not None
        else:
            is_label = checks.choice("by", by, ("label", "observation")) == "label"
        states = self._labelled(obs) if is_label else self._showing(obs)
        if not len(states):
            raise self.unknown(obs)
        if (choice := self.choice_in(states, obs, time)) < 0:
            raise ValueError(f"there is no action to take in state {obs!r}")
        return self.action_labels[choice] if is_label else self.mdp.actions.decode(choice)

    def to_frame(self) -> DataFrame:
        """Return each state's action and value, by label. With a horizon, at each time step.

        If any actions tie, the column `tied` names the others that are as good. States that are
        tuples or dicts also get a column for each part.
        """
        states = self._listed_states()
        if self.horizon is None:
            return with_parts(self.rows(states))
        if self.horizon * len(states) > MOST_ROWS:
            raise ValueError(
                f"a table of {self.horizon:,} steps x {len(states):,} states is past the limit of "
                f"{MOST_ROWS:,} rows: save the solution instead, or read its policy"
            )
        frame = self._with_actions(np.tile(states, self.horizon), self.policy[:, states].ravel())
        frame["value"] = self._values_by_time[:-1, states].ravel()
        frame.insert(0, "time", np.repeat(np.arange(self.horizon), len(states)))
        tied = [names for time in range(self.horizon) for names in self._tied(states, time)]
        return with_parts(frame.assign(tied=tied) if any(tied) else frame)

    def values_at(self, time: int) -> Floats:
        """Return each state's value after `time` steps, which differs from `v` with a horizon."""
        if self.horizon is None or time == 0:
            return self.v
        return np.asarray(self._values_by_time[checks.integer("time", time, 0, self.horizon)])

    @cached_property
    def _values_by_time(self) -> Floats:
        values = np.zeros((len(self.policy) + 1, self.mdp.n_states))
        for time in reversed(range(len(self.policy))):
            values[time] = bellman_optimality(self.mdp, values[time + 1], self.gamma or 0)
        return values

    def rows(self, states: Ints) -> DataFrame:
        frame = self._with_actions(states, np.atleast_2d(self.policy)[0, states])
        return frame.assign(tied=tied) if any(tied := self._tied(states, 0)) else frame

    def _with_actions(self, states: Ints, actions: Ints) -> DataFrame:
        frame, named = super().rows(states), frame_of(action=self._named(actions))["action"]
        frame.insert(list(frame).index("value"), "action", named)
        return frame

    def _tied(self, states: Ints, time: int) -> list[str]:
        """The names of the other actions that are as good as the policy's in each state."""
        q = self._q_at(time)
        # The bound may be loose, or be that of far larger values in other states.
        error = np.minimum(self.error_bound, SURELY_APART * np.abs(self.values_at(time)))[:, None]
        taken = np.atleast_2d(self.policy)[time, states, None] == range(self.mdp.n_actions)
        others = tied_actions(self, q, error)[states] & ~taken
        patterns, places = np.unique(np.packbits(others, axis=1), axis=0, return_inverse=True)
        names = [
            ", ".join(str(self.action_labels[a]) for a in np.flatnonzero(flags).tolist())
            for flags in np.unpackbits(patterns, axis=1)
        ]
        return [names[place] for place in places.ravel().tolist()]

    def _q_at(self, time: int) -> Floats:
        return q_from_v(self.mdp, self.values_at(time + 1), self.gamma or 0) if time else self.q

    def save(self, path: FilePath) -> None:
        """Write the solution and its model to one file, for `tabgym.load`."""
        model, arrays = describe_model(self.mdp)
        own = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "mdp"}
        tables = {name: np.asarray(value) for name, value in own.items() if value is not None}
        arrays |= {f"solution.{name}": table for name, table in tables.items()}
        write_archive(path, "solution", {"model": model}, arrays)

    @classmethod
    def load(cls, path: FilePath) -> "Solution":
        """Return the solution that `save` wrote."""
        content, arrays = read_archive(path, "solution")
        with refusing_damage(path):
            own: dict[str, Any] = {"gamma": None}
            for name, table in arrays.items():
                if name.startswith("solution."):
                    own[name.removeprefix("solution.")] = table if table.ndim else table.item()
            return cls(**own, mdp=MDP.from_model(rebuild_model(content["model"], arrays)))

    @cached_property
    def state_labels(self) -> Sequence[Any]:  # type: ignore[override]
        """The label of each state, or else its observation."""
        return self._labels.of_states(range(self.mdp.n_states))

    @cached_property
    def action_labels(self) -> Sequence[Any]:  # type: ignore[override]
        """The label of each action, or else the action itself."""
        return self._labels.actions

    def find_state(self, label: Any) -> int | None:
        if self._labels.has_states:
            return super().find_state(label)
        return next(iter(self._showing(label).tolist()), None)

    def states_meant(self, obs: Any) -> Ints:
        """Return the index of every state that a label or else an observation may stand for."""
        if not self._labels.has_states or self._labels.resemble_observations:
            return self._labelled(obs)
        return self._showing(obs) if self.find_state(obs) is None else self._labelled(obs)

    def _labelled(self, label: Any) -> Ints:
        return super().states_meant(label) if self._labels.has_states else self._showing(label)

    def _showing(self, obs: Any) -> Ints:
        try:
            shown = self.mdp.states.encode(obs)
        except ValueError:
            return np.array([], np.int64)
        if not self.mdp.has_hidden_state:
            return np.array([shown])
        order, observed = self._by_observation
        return order[slice(*np.searchsorted(observed, [shown, shown + 1]))]

    def _best_in_all(self, states: Ints, time: int) -> set[int]:
        time = time if self.horizon else 0
        if time not in self._common_actions:
            self._common_actions[time] = common_actions(self, self._q_at(time))
        return {int(self._common_actions[time][self.mdp.observed[states[0]]])} - {-1}

    @cached_property
    def _common_actions(self) -> dict[int, Ints]:
        return {}

    @cached_property
    def _by_observation(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.mdp.observed)
        return order, self.mdp.observed[order]

    def _html_table(self) -> str:
        when = [f"The table is for the first of {self.horizon:,} steps."] if self.horizon else []
        return notebook_html.lines(*when) + super()._html_table()

    def _provenance(self) -> str:
        bound = f", error at most {self.error_bound:.1e}" if self.error_bound < np.inf else ""
        return f" ({self.method}, {counted(self.iterations, 'iteration')}{bound})"
