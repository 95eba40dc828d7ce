"""A policy that has to be asked: a function, a dict, or an object with `act` or `predict`."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import cloudpickle
import numpy as np

from tabgym.adapters.wrappers import layers
from tabgym.policies.action_values import own_values
from tabgym.policies.base import Choice, Policy, UnknownPolicy, write_choice
from tabgym.policies.reach import Reach
from tabgym.policies.scene import Scene
from tabgym.policies.tables import are_chances, normalised
from tabgym.spaces.listed import hashable
from tabgym.support.aliases import Bools, Floats, Ints
from tabgym.support.rng import GENERATORS, GLOBAL_GENERATORS, state_of, takes_entropy, undoing_draws
from tabgym.support.user_code import accepts, name_of, parameters_of

# Each state is asked about ASKS times, or as often as keeps the questions within these bounds.
ASKS, FEWEST_QUESTIONS, MOST_QUESTIONS = 24, 1000, 100_000
_STREAMS = (np.random.BitGenerator, *GENERATORS)
_NONE = -1
_MASK_NAMES = "mask", "action_masks"


class Rule(Policy):
    """Turns an answer, which names an action or gives the chance of each, into a choice."""

    is_by_label = True

    def choice_of(self, answer: Any, obs: Any, mask: Any) -> Choice:
        """The choice that an answer stands for."""
        scene = self.scene
        find = scene.find_action if self.is_by_label else scene.index_of_action
        if (action := find(answer)) is not None and not self._are_chances(answer, action):
            return action
        chances = np.zeros(scene.actions.size)
        if isinstance(answer, Mapping):
            for label, chance in answer.items():
                if (action := find(label)) is None:
                    raise self._unknown(label, obs, mask)
                chances[action] = chance
        elif isinstance(answer, (list, tuple, np.ndarray)) and np.shape(answer) == chances.shape:
            chances[:] = answer
        else:
            raise self._unknown(answer, obs, mask)
        if not are_chances(chances):
            raise ValueError(
                f"in state {scene.label_of(obs)!r} the policy must give chances that sum to 1, "
                f"not {answer}"
            )
        return np.asarray(chances / chances.sum())

    def _are_chances(self, answer: Any, action: int) -> bool:
        """[1.0, 0.0] is equal to the action (1, 0), but is not of its type."""
        if not isinstance(answer, (list, np.ndarray)):
            return False
        row, label = np.asarray(answer), self.scene.action_label(action)
        is_row = row.dtype.kind == "f" and row.shape == (self.scene.actions.size,)
        return is_row and bool(are_chances(row)) and np.asarray(label).dtype.kind != "f"

    def _unknown(self, answer: Any, obs: Any, mask: Any) -> ValueError:
        scene = self.scene
        if not self.is_by_label:
            return ValueError(
                f"for {obs!r} the agent gave {answer!r}, outside {scene.action_space}"
            )
        is_index = scene.names_actions and scene.index_of_action(answer) is not None
        more = ": a rule is asked by label, and answers by label" * is_index
        return self.misstep(answer, obs, scene.allowed_by(mask), more)


class Lookup(Rule):
    """A dict from each state's label to an answer."""

    def __init__(self, given: Mapping[Any, Any], scene: Scene) -> None:
        super().__init__(scene)
        self._answers = {hashable(state): answer for state, answer in given.items()}
        # Asking a defaultdict adds to it.
        self._defaults = copy.copy(given) if hasattr(given, "__missing__") else {}

    def choose(self, obs: Any, mask: Any, time: int) -> Choice:
        if (key := hashable(label := self.scene.label_of(obs))) not in self._answers:
            try:
                self._answers[key] = self._defaults[key]
            except KeyError:
                how = ", under the key frozenset(state.items())" * isinstance(label, Mapping)
                raise self.no_action(obs, f": add one to its dict{how}") from None
        return self.choice_of(self._answers[key], obs, mask)


class Asked(Rule):
    """Code. A learner, which has `update`, `learn` or `predict`, is asked by observation."""

    is_code = True

    def __init__(self, given: Any, scene: Scene, horizon: int | None = None) -> None:
        super().__init__(scene)
        self._given, self.horizon = given, horizon
        self._method = next((x for x in ("act", "predict") if hasattr(given, x)), None)
        is_learner = self._method and any(hasattr(given, x) for x in ("update", "learn", "predict"))
        self.is_rule = self.is_by_label = not is_learner
        self._function = getattr(given, self._method) if self._method else given
        named = _parameters(self._function)
        self.is_timed = bool(horizon) or (
            "time" in named and named["time"].default is inspect.Parameter.empty
        )
        self.reads_masks = not named.keys().isdisjoint(_MASK_NAMES)
        self._choose, self._draws_its_own = self._chooser(self._function), False

    def choose(self, obs: Any, mask: Any, time: int) -> Choice:
        return self._choose(obs, mask, time)

    def read(self, time: int) -> Floats:
        """Chances cannot be found exactly by asking, so a policy that is random must declare them.

        The exception is a learner that only breaks the ties among its values evenly.
        """
        scene, (changing, near) = self.scene, self._near
        if changing:
            raise UnknownPolicy(
                f"{self._name} reads {min(changing)!r} from the environment, so it cannot be asked "
                "about other states: use only its argument, or play it with tabgym.evaluate"
            )
        copies: dict[int, Any] = {}
        # Acting may change an agent. A trained network is large, and predicting leaves it alone.
        given = copy.deepcopy(self._given, copies) if self._method == "act" else self._given
        streams = [x for x in (*copies.values(), *near) if isinstance(x, _STREAMS)]
        reachable = scene.model.reachable if scene.model else scene.live
        table = np.zeros(scene.legal.shape)
        self._ask(given, streams, np.flatnonzero(reachable), time, table)
        with suppress(UnknownPolicy):
            self._ask(given, streams, np.flatnonzero(scene.live & ~reachable), time, table)
        return table

    def as_read(self) -> Policy:
        declaring = copy.copy(self)
        declaring._choose = self._chooser(
            getattr(self._given, "action_probabilities", self._function)
        )
        return declaring

    def fingerprint(self) -> bytes | None:
        try:
            known = cloudpickle.dumps(self._reach().data)
        except Exception:  # Pickling runs the user's code.
            return None
        return b"".join([known, *map(state_of, GLOBAL_GENERATORS)])

    def require_replayable(self, table: Floats) -> None:
        if self._draws_its_own or (
            hasattr(self._given, "action_probabilities") and ((table > 0).sum(axis=1) > 1).any()
        ):
            raise UnknownPolicy(f"{self._name} draws random numbers of its own")

    @property
    def _name(self) -> str:
        return (
            f"{type(self._given).__name__}.{self._method}" if self._method else name_of(self._given)
        )

    @cached_property
    def _near(self) -> tuple[set[str], list[Any]]:
        """What it reads of an environment's state, and the generators that it can come to."""
        reach, played = self._reach(), [*layers(self.scene.env)] if self.scene.env else []
        # A learner has many attributes, and an environment may well use one of their names.
        changing = reach.changing(played) if self.is_rule else set()
        return changing, [x for x in reach.data if isinstance(x, _STREAMS)]

    def _reach(self) -> Reach:
        return Reach(self._given, "act", "predict", "action_probabilities")

    def _chooser(self, function: Callable[..., Any]) -> Callable[[Any, Any, int], Choice]:
        named = _parameters(function)
        # Only `act` is ours to define, so only its `**options` are taken to mean our keywords.
        takes = named.__contains__ if self._method != "act" else lambda x: accepts(function, x)
        always = {x: True for x in ("greedy", "deterministic") if x in named}
        always |= {"greedy": True} if takes("greedy") else {}
        mask_name = next((x for x in _MASK_NAMES if takes(x)), None)
        tells_time = self.is_timed and takes("time")

        def choose(obs: Any, mask: Any, time: int) -> Choice:
            how: dict[str, Any] = always | {"time": time} if tells_time else always
            if mask is not None and mask_name:
                how = how | {mask_name: mask}
            shown = self.scene.label_of(obs) if self.is_by_label else obs
            try:
                answer = function(shown, **how)
            except Exception as error:
                kind = "the state" if self.is_by_label else "the observation"
                error.add_note(f"{self._name} raised this when asked about {kind} {shown!r}")
                raise
            # Stable-Baselines3 gives the state of a recurrent network too.
            is_pair = self._method == "predict" and type(answer) is tuple and answer[1:] == (None,)
            return self.choice_of(answer[0] if is_pair else answer, obs, mask)

        return choose

    def _ask(self, given: Any, streams: list[Any], rows: Ints, time: int, table: Floats) -> None:
        """Fill in these rows. They are asked about in two orders, which shows up a memory."""
        if not len(rows):
            return
        questions = [self.scene.met_in(row) for row in rows.tolist()]
        asks = max(2, min(ASKS, MOST_QUESTIONS // len(rows)), FEWEST_QUESTIONS // len(rows))
        mixtures: dict[bytes, int] = {}

        def answer(choose: Callable[..., Choice], question: tuple[Any, Any]) -> int:
            try:
                choice = choose(*question, time)
            except Exception:  # It matters only if the policy goes there, and is then raised again.
                return _NONE
            if isinstance(choice, int):
                return choice
            return _NONE - 1 - mixtures.setdefault(choice.tobytes(), len(mixtures))

        def answers_of(choose: Callable[..., Choice], asks: int) -> Ints:
            orders = ([1, -1] * asks)[:asks]
            return np.array([[answer(choose, x) for x in questions[::k]][::k] for k in orders])

        choose = self._chooser(getattr(given, self._method) if self._method else given)
        with undoing_draws(*streams) as drawn:
            answers = answers_of(choose, asks)
        acted = None
        if self._method and hasattr(given, "action_probabilities"):
            choose = self._chooser(given.action_probabilities)
            with undoing_draws(*streams) as drawn:
                acted, answers = answers, answers_of(choose, 2)
        varies, first, chances = (answers != answers[0]).any(axis=0), answers[0], list(mixtures)
        some = questions[:: 1 + len(questions) // FEWEST_QUESTIONS]
        if drawn or varies.any() or takes_entropy(lambda: [answer(choose, x) for x in some]):
            ties = self._ties(rows, answers, varies)
            self._draws_its_own = True
            table[rows[varies]] = normalised(ties[varies])
        for row, code in zip(rows[~varies].tolist(), first[~varies].tolist(), strict=True):
            if code != _NONE:
                write_choice(
                    table, row, code if code >= 0 else np.frombuffer(chances[_NONE - 1 - code])
                )
        if acted is not None and not _could_draw(acted, table[rows]):
            raise UnknownPolicy(
                f"{self._name} does not act by the chances of action_probabilities: those must be "
                "the chances with greedy=True, if it takes that"
            )

    def _ties(self, rows: Ints, answers: Ints, varies: Bools) -> Bools:
        """The best actions by the agent's values, if its answers were even draws from those."""
        scene, is_greedy = self.scene, self._method == "act" and accepts(self._function, "greedy")
        if is_greedy and answers.min() >= 0 and (q := self._values()) is not None:
            q = np.nan_to_num(q[rows], nan=0.0, posinf=np.inf, neginf=-np.inf)
            if scene.masks is not None and accepts(self._function, "mask"):
                q = np.where(scene.masks[rows], q, -np.inf)
            ties = np.asarray(q == q.max(axis=1, keepdims=True))
            are_best = ties[np.arange(len(rows)), answers].all()
            if are_best and _could_draw(answers[:, varies], normalised(ties[varies])):
                varies |= varies.any() & (ties.sum(axis=1) > 1)
                return ties
        fix = (
            "give it a method action_probabilities(obs) that returns"
            if self._method
            else "have it return a dict of"
        )
        raise UnknownPolicy(
            f"{self._name} draws random numbers or changes its answer, so its policy cannot be "
            f"graded exactly: {fix} the chance of each action, or estimate its return with "
            "tabgym.evaluate"
        )

    def _values(self) -> Floats | None:
        """The agent's action values in each row of the scene."""
        q = own_values(self._given, self.scene)
        return None if q is None else q[self.scene.observed]


def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Those after the first. Some built-in functions do not tell."""
    try:
        return dict(list(parameters_of(function).items())[1:])
    except ValueError:
        return {}


def _could_draw(answers: Ints, chances: Floats) -> bool:
    """Whether these answers fit these chances, to six standard deviations."""
    asked, rows = np.nonzero((answers >= 0) & chances.any(axis=1))
    actions, times = answers[asked, rows], np.bincount(rows, minlength=len(chances))
    taken, squares = chances[rows, actions], (chances**2).sum(axis=1)
    # The count of each action, and the sum of the chances of those taken.
    excess = np.bincount(actions, minlength=chances.shape[1]) - times @ chances
    excess = np.append(excess, taken.sum() - times @ squares)
    variance = times @ np.c_[chances * (1 - chances), (chances**3).sum(axis=1) - squares**2]
    # The 1 allows for rare actions, whose counts are far from normal.
    return bool(taken.all() and (np.abs(excess) <= 6 * np.sqrt(variance + 1)).all())
