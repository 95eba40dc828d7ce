"""The public model, with the ways to build it and to run it.

The readers and adapters build on `Model`, so each constructor imports its own when it is called.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import Env
from numpy.typing import ArrayLike

from tabgym.mdp.caveats import Caveats, caveats_of
from tabgym.mdp.env import MDPEnv
from tabgym.mdp.labels import Labels
from tabgym.mdp.model import Model
from tabgym.mdp.noise import with_noise
from tabgym.mdp.saving import describe_model, rebuild_model
from tabgym.support import checks, notebook_html
from tabgym.support.files import FilePath, read_archive, refusing_damage, write_archive
from tabgym.support.frames import frame_of
from tabgym.support.text import counted


class MDP(Model):
    """A finite Markov decision process. Build one with a `from_` method.

    `Model` describes its attributes.

    A constructor's `start` is a state, a dict from states to probabilities, or a probability for
    each state. Its `reward_sd` adds Gaussian noise to the rewards. This standard deviation is a
    number, an (S, A) table, or a function of a state and an action.
    """

    def _repr_html_(self) -> str:
        labels, total = Labels(self), len(self.outcomes.pair)
        first = self.outcomes.select(np.arange(min(total, notebook_html.SHOWN_ROWS)))
        states, actions = divmod(first.pair, self.n_actions)
        frame = frame_of(
            state=labels.of_states(states.tolist()),
            action=[labels.actions[action] for action in actions.tolist()],
            next_state=labels.of_states(first.next_state.tolist()),
            probability=first.probability,
            reward=first.reward,
            terminated=first.terminated,
        )
        size = counted(self.n_states, "state"), counted(self.n_actions, "action")
        return notebook_html.card(
            f"MDP with {' and '.join(size)}",
            notebook_html.table(frame, total, "transition"),
            notebook_html.notes(Caveats(**caveats_of(self)).notes),
        )

    @classmethod
    def from_model(cls, model: Model) -> "MDP":
        """Return a plain model as an MDP that shares its arrays, and an MDP as it is."""
        if isinstance(model, cls):
            return model
        mdp = cls.__new__(cls)
        vars(mdp).update(vars(model))
        return mdp

    @classmethod
    def from_env(
        cls,
        env: Env | str,
        seconds: float | None = None,
        progress: bool | None = None,
        *,
        reset_options: dict[str, Any] | None = None,
        records: Iterable[str] = (),
        trust: Iterable[str] = (),
    ) -> "MDP":
        """Return an environment's exact model, or raise NoModelError saying why there is none.

        Unless the model is known, it is derived by running the environment's own code.

        Args:
            env: An environment, which is left as it was, or a registered id.
            seconds: Give up on deriving after this long, if that is less than two minutes.
            progress: Force the display of progress on or off.
            reset_options: What `reset` is given while deriving.
            records: The names of attributes that affect nothing, where a refusal asks for them.
            trust: Packages whose native code makes no random draws, keeps no state and changes
                nothing outside, where a refusal asks for them.
        """
        from tabgym.adapters.adapting import adapt
        from tabgym.adapters.derived import DerivedAdapter
        from tabgym.adapters.recognition import adapter_for

        if seconds is not None:
            seconds = checks.number("seconds", seconds, 0)
        if isinstance(env, str):
            with closing(gym.make(env)) as made:
                said = {"reset_options": reset_options, "records": records, "trust": trust}
                return cls.from_env(made, seconds, progress, **said)  # type: ignore[arg-type]
        adapter = adapter_for(adapt(env), reset_options)
        if isinstance(adapter, DerivedAdapter):
            adapter.declare(checks.names("records", records), checks.names("trust", trust))
        return cls.from_model(adapter.model(seconds, progress))

    @classmethod
    def from_dict(cls, P: Any, start: Any = 0, *, reward_sd: Any = None) -> "MDP":
        """Return the model of `P[state][action]`: [(probability, next_state, reward, terminated)].

        Args:
            P: Dicts or lists, as in Gymnasium's toy-text environments. An action that is missing,
                or has an empty list, is not legal.
        """
        from tabgym.readers.functions import from_dict

        return cls.from_model(with_noise(from_dict(P, start), reward_sd))

    @classmethod
    def from_arrays(
        cls,
        P: Any,
        R: Any,
        start: Any = 0,
        *,
        legal: ArrayLike | None = None,
        terminal: Any = (),
        layout: str | None = None,
        terminal_pays: bool | None = None,
        reward_sd: Any = None,
    ) -> "MDP":
        """Return the model with these transition probabilities and rewards.

        Args:
            P: (S, A, S), (A, S, S), a list with an (S, S) matrix for each action, dense or
                sparse, or one SciPy sparse matrix (S * A, S).
            R: (S, A), (S,), or shaped like `P`. An action whose reward is -inf is not legal.
            legal: (S, A) flags. The rows of other pairs are ignored.
            terminal: The states that end the episode on entry, or a flag for each state.
            layout: "state-first" or "action-first": the order of the axes of `P`. It is needed
                where both fit and give different models. One sparse matrix is state-first unless
                this says otherwise.
            terminal_pays: Whether the step into a terminal state also pays that state's reward.
                It is needed where such a reward is not 0.
        """
        from tabgym.readers.arrays import from_arrays

        model = from_arrays(P, R, start, legal, terminal, layout, terminal_pays)
        return cls.from_model(with_noise(model, reward_sd))

    @classmethod
    def from_pairs(
        cls,
        states: ArrayLike,
        actions: ArrayLike,
        P: Any,
        R: Any,
        start: Any = 0,
        *,
        terminal: Any = (),
        terminal_pays: bool | None = None,
        reward_sd: Any = None,
    ) -> "MDP":
        """Return the model of a row for each of L feasible pairs, which may be in any order.

        Args:
            states: The index of each row's state.
            actions: The index of each row's action.
            P: (L, S), dense or sparse.
            R: (L,), or shaped like `P`.
            terminal: The states that end the episode on entry, or a flag for each state.
            terminal_pays: Whether the step into a terminal state also pays that state's reward.
            reward_sd: The deviation of the rewards' noise, which here may also be (L,).
        """
        from tabgym.readers.arrays import from_pairs

        model = from_pairs(states, actions, P, R, start, terminal, terminal_pays)
        return cls.from_model(with_noise(model, reward_sd, (states, actions)))

    @classmethod
    def from_function(
        cls,
        transitions: Callable[[Any, Any], Any],
        states: Any = None,
        actions: Any = None,
        start: Any = None,
        *,
        max_states: int = 1_000_000,
        reward_sd: Any = None,
    ) -> "MDP":
        """Return the model whose outcomes `transitions(state, action)` gives.

        Args:
            transitions: Returns or yields (probability, next_state, reward, terminated) tuples;
                nothing where the action is not legal.
            states: A count, a Gymnasium space, or a list of hashable labels. By default, the
                labels that can be reached from `start`.
            actions: A count, a space or a list of labels.
            start: A state, a dict from states to probabilities, or a probability for each of
                `states`. By default the first of `states`.
            max_states: Without `states`, give up once more than this many are found.
        """
        from tabgym.readers.functions import from_function

        model = from_function(transitions, states, actions, start, max_states)
        return cls.from_model(with_noise(model, reward_sd))

    @classmethod
    def from_table(
        cls,
        table: Any,
        start: Any = None,
        *,
        columns: Mapping[str, Any] | None = None,
        terminal: Any = (),
        reward_sd: Any = None,
    ) -> "MDP":
        """Return the model of a table of transitions, in which a state with no rows is terminal.

        Args:
            table: A CSV path, a DataFrame, a dict of arrays or rows, with the columns state,
                action, next_state, probability, reward or cost, and optionally terminated.
            start: A state, or a dict from states to probabilities. By default the first row's.
            columns: Headings that are not the usual ones, as in `{"reward": "profit"}`. A list
                of headings makes a tuple of a state, a next state or an action.
            terminal: States that are meant to have no rows. One that looks like a mistake is
                refused unless it is listed here.
        """
        from tabgym.readers.table import from_table

        return cls.from_model(with_noise(from_table(table, start, columns, terminal), reward_sd))

    @classmethod
    def load(cls, path: FilePath) -> "MDP":
        """Return the model that `save` wrote."""
        content, tables = read_archive(path, "mdp")
        with refusing_damage(path):
            return cls.from_model(rebuild_model(content, tables))

    def save(self, path: FilePath) -> None:
        """Write the model, with its spaces and labels, to one file for `tabgym.load`."""
        write_archive(path, "mdp", *describe_model(self))

    def to_env(self, max_episode_steps: int | None = None) -> Env:
        """Return a Gymnasium environment that follows this model, with any time limit given."""
        if max_episode_steps is None:
            return MDPEnv(self)
        limit = checks.integer("max_episode_steps", max_episode_steps, 1)
        return gym.wrappers.TimeLimit(MDPEnv(self), limit)
