"""State counts wherever it is kept, however it is read, and however rarely it changes."""

import abc
import contextlib
import copy
import dataclasses
import enum
import heapq
import sys
from collections import defaultdict
from pathlib import Path
from random import Random

import gymnasium as gym
import numpy as np
import pandas as pd
import pygame
import pytest
from blanks import blank, once, value
from gymnasium import spaces, wrappers
from scipy import stats

import tabgym
from tabgym import MDP
from tabgym.agents import QLearning
from tabgym.errors import NoModelError


class Cell:
    def __init__(self):
        self.coin = 0


# How to make a square, read a cell's coin, and set it.
BOARDS = {
    "lists": (lambda n: [[0] * n for _ in range(n)], "board[x][y]"),
    "dict": (lambda n: {(x, y): 0 for x in range(n) for y in range(n)}, "board[x, y]"),
    "defaultdict": (lambda n: defaultdict(int, BOARDS["dict"][0](n)), "board[x, y]"),
    "array": (lambda n: np.zeros((10 * n, 10 * n)), "board[x, y]"),
    "arrays": (lambda n: [[np.zeros(1) for _ in range(n)] for _ in range(n)], "board[x][y][0]"),
    "objects": (lambda n: [[Cell() for _ in range(n)] for _ in range(n)], "board[x][y].coin"),
}


class Coin(gym.Env):
    """Go right or down to the far corner. Its coin can be taken once, and reset puts it back."""

    def __init__(self, board, side):
        make, place = BOARDS[board]
        self.board, self.last = make(side), side - 1
        self.observation_space, self.action_space = spaces.Discrete(side**2), spaces.Discrete(2)
        exec(
            f"def get(board, x, y): return {place}\ndef put(board, x, y, v): {place} = v", own := {}
        )
        self.get, self.put = own["get"], own["put"]
        self.put(self.board, self.last, self.last, 1)

    def reset(self, *, seed=None, options=None):
        self.x = self.y = 0
        self.put(self.board, self.last, self.last, 1)
        return 0, {}

    def step(self, action):
        self.x, self.y = min(self.x + action, self.last), min(self.y + 1 - action, self.last)
        if coin := float(self.get(self.board, self.x, self.y)):
            self.put(self.board, self.x, self.y, 0)
        return self.x * (self.last + 1) + self.y, coin, False, False, {}


@pytest.mark.parametrize("board", BOARDS)
def test_a_distant_change_to_a_large_container_is_state(board):
    side = 20 if board == "lists" else 14
    assert value(Coin(board, side), 0.99) == pytest.approx(0.99 ** (2 * side - 3))


def test_compiled_training_takes_the_coin_once():
    env = wrappers.TimeLimit(Coin("lists", 20), 1000)
    agent = QLearning(env.observation_space, env.action_space, seed=0)
    assert set(tabgym.train(agent, env, steps=10_000, seed=0, engine="compiled").returns) == {1}


class Seal(enum.Enum):
    WHOLE, BROKEN = 0, 1


WHOLE, BROKEN = (0,), (1,)


def is_missing(self):
    try:
        self.parts["seal"]
    except KeyError:
        return True
    return False


def cannot_count(self):
    with contextlib.suppress(KeyError):
        self.parts["seal"] += 0
        return False
    return True


def fails_to_divide(self):
    try:
        self.ratio = 1 / self.parts
    except ZeroDivisionError:
        return True
    return False


def put(self, value):
    self.parts["seal"] = value


def whole_dict(self):
    return {"seal": Seal.WHOLE}


# What reset sets, how the seal breaks, and how that is seen.
SEALS = {
    "is": (whole_dict, lambda s: put(s, Seal.BROKEN), lambda s: s.parts["seal"] is Seal.BROKEN),
    "get": (whole_dict, lambda s: put(s, None), lambda s: s.parts.get("seal") is None),
    "str": (whole_dict, lambda s: put(s, Seal.BROKEN), lambda s: "BROKEN" in str(s.parts)),
    "format": (lambda s: [], lambda s: s.parts.append(1), lambda s: f"{s.parts}" != "[]"),
    "type": (whole_dict, lambda s: put(s, 1.0), lambda s: type(s.parts["seal"]) is float),
    "KeyError": (whole_dict, lambda s: s.parts.clear(), is_missing),
    "suppress": (lambda s: {"seal": 0}, lambda s: s.parts.clear(), cannot_count),
    "division": (lambda s: 1, lambda s: vars(s).update(parts=s.parts - 1), fails_to_divide),
    "tuple": (lambda s: WHOLE, lambda s: vars(s).update(parts=BROKEN), lambda s: s.parts is BROKEN),
    "text": (
        lambda s: "",
        lambda s: vars(s).update(parts="Seal"),
        lambda s: s.parts is Seal.__name__,
    ),
    "int": (lambda s: 0, lambda s: vars(s).update(parts=1), lambda s: s.parts is BROKEN[0]),
    "heap": (lambda s: [], lambda s: heapq.heappush(s.parts, 1), lambda s: s.parts != []),
    "Rect": (
        lambda s: pygame.Rect(0, 0, 1, 1),
        lambda s: s.parts.move_ip(1, 0),
        lambda s: s.parts.x,
    ),
}


@pytest.mark.parametrize("seal", SEALS)
def test_a_rare_break_counts_however_it_is_seen(seal):
    whole, breaking, is_broken = SEALS[seal]

    def begin(self):
        self.parts = whole(self)

    def act(self, action):
        if is_broken(self):
            return -1000.0
        if action and self.np_random.random() < 1e-4:
            breaking(self)
        return float(action)

    env = blank(act, begin)
    solution = tabgym.solve(env, 0.99, tol=1e-9)
    # Running would earn 1 + 0.99 × 1e-4 × -100,000 more than idling.
    assert (solution.start_value, solution.act(0)) == (pytest.approx(0, abs=1e-8), 0)


def test_a_rect_that_is_moved_in_place_is_state():
    def act(self, action):
        self.rect.x += action
        return float(self.rect.x == 3), self.rect.x == 3

    env = blank(act, lambda self: self.rect.update(0, 0, 1, 1), rect=pygame.Rect(1, 0, 1, 1))
    assert value(env) == pytest.approx(0.81)
    assert env.rect.x == 1


def test_state_in_a_series_is_refused_and_left_alone():
    def act(self, action):
        self.tables["stock"]["bolts"] += self.np_random.random() < 1e-6
        return float(self.tables["stock"]["bolts"]), True

    env = blank(act, tables={"stock": pd.Series({"bolts": 0})})
    with pytest.raises(NoModelError, match=r"tables.*Series"):
        value(env)
    assert env.tables["stock"]["bolts"] == 0


def test_a_frame_that_is_only_read_is_constant():
    prices = pd.DataFrame({"price": [1.0, 3.0]}, ["low", "high"])
    env = blank(lambda self, action: (self.prices["price"].iloc[action], True), prices=prices)
    assert value(env) == 3


def test_a_draw_may_be_printed_but_not_read_as_text():
    def printing(self):
        drawn = self.np_random.random()
        print(f"drew {drawn:.4f}")
        return float(drawn < 0.25)

    assert value(once(printing)) == 0.25
    with pytest.raises(NoModelError, match="made text"):
        value(once(lambda self: float(f"{self.np_random.random():.4f}" == "0.0000")))


class Named(gym.Env):
    """Compares a record, and reports the result in dicts of several names."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(1)
    best = total = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        coin = int(self.np_random.integers(2))
        self.total += coin
        extras = {"is_record": self.total > self.best}
        extras["rounded"] = round(self.total / 7, 1)
        extras.update(self.summary(), is_odd=self.total % 2 == 1)
        self.best = max(self.best, self.total)
        return coin, float(coin), False, False, extras

    def summary(self):
        return {"is_large": bool(self.total > 100)}


def test_the_name_of_a_dict_makes_no_difference():
    assert value(Named()) == pytest.approx(5)


@pytest.mark.parametrize("read", [lambda x: x["is_large"], lambda x: any(x.values())])
def test_an_entry_that_a_wrapper_reads_is_no_record(read):
    class Paying(gym.Wrapper):
        def step(self, action):
            observation, _, terminated, truncated, details = self.env.step(action)
            return observation, float(read(details)), terminated, truncated, details

    with pytest.raises(NoModelError, match=r"Named\.(total|best)"):
        MDP.from_env(Paying(Named()))


def test_a_record_that_was_declared_wrongly_is_noticed():
    def act(self, action):
        self.count = (self.count + 1) % 3
        return float(self.count)

    with pytest.raises(NoModelError, match="on a record"):
        MDP.from_env(blank(act, count=0), records=("count",))


class Investing(gym.Env):
    """Investing in hour 1 forgoes 1, and pays 5 in hour 0."""

    action_space = spaces.Discrete(2)

    def __init__(self, limit, shown=lambda t, invested: 2 * (t % 2) + invested, size=4):
        self.limit, self.shown, self.observation_space = limit, shown, spaces.Discrete(size)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t, self.invested = 0, int(self.np_random.integers(2))
        return self.shown(self.t, self.invested), {}

    def step(self, action):
        if self.t % 2:
            reward, self.invested = 1.0 - action, action
        else:
            reward, self.invested = 5.0 * self.invested, 0
        self.t += 1
        return self.shown(self.t, self.invested), reward, False, self.t >= self.limit, {}


# From hour 1, investing pays 5 one step later and every two steps from then on.
INVESTED = 2.5 + 0.9 * (0.9 * 5 / (1 - 0.81))


@pytest.mark.parametrize("limit", [2, 3, 24, 20_000])
def test_a_count_that_gives_the_hour_and_truncates_is_a_time_limit(limit):
    mdp = MDP.from_env(Investing(limit))
    assert (mdp.time_limit, mdp.has_hidden_state, tabgym.solve(mdp, 0.9).notes) == (
        limit,
        False,
        [],
    )
    assert value(mdp) == pytest.approx(INVESTED) == pytest.approx(23.816, abs=5e-4)
    assert value(Investing(limit, lambda t, invested: invested)) == pytest.approx(INVESTED)


class InvestingByDay(Investing):
    def reset(self, *, seed=None, options=None):
        self.day = 0
        return super().reset(seed=seed)

    def step(self, action):
        *result, _, info = super().step(action)
        self.day, self.t = self.day + self.t // 2, self.t % 2
        return *result, self.day >= self.limit, info


class InvestingByHalves(Investing):
    def reset(self, *, seed=None, options=None):
        self.clock = 0.0
        return super().reset(seed=seed)

    def step(self, action):
        *result, _, info = super().step(action)
        self.clock, self.t = self.clock + 0.5, self.t % 2
        return *result, self.clock >= self.limit, info


@pytest.mark.parametrize("cls", [InvestingByDay, InvestingByHalves])
def test_a_time_limit_may_be_counted_in_any_way(cls):
    mdp = MDP.from_env(cls(3))
    assert (mdp.time_limit, tabgym.solve(mdp, 0.9).notes) == (6, [])
    assert value(mdp) == pytest.approx(INVESTED)


def test_episodes_that_are_cut_at_different_steps_end_there():
    class Late(InvestingByDay):
        def reset(self, *, seed=None, options=None):
            observation, info = super().reset(seed=seed)
            self.day = int(self.np_random.integers(2))
            return observation, info

    # With two days left it invests once, for 0.81 * 5, and then takes 1. With one it takes 1.
    solution = tabgym.solve(Late(2), 0.9)
    assert solution.start_value == pytest.approx(2.5 + (0.81 * 5 + 0.729 + 0.9) / 2)
    assert "the model ends where the environment truncates" in solution.notes[-1]


@pytest.mark.parametrize(
    "is_broken",
    [
        lambda self: any(x for name, x in vars(self).items() if name.startswith("broken_")),
        lambda self: self.__dict__.get("broken_pump"),
        lambda self: vars(self)["broken_pump"],
    ],
)
def test_state_that_is_read_through_the_dict_of_attributes(is_broken):
    def act(self, action):
        if is_broken(self):
            return -100
        if self.np_random.random() < 1e-6:
            self.broken_pump = True
        return 0

    env = blank(act, lambda self: setattr(self, "broken_pump", False))
    assert value(env) == pytest.approx(-0.9 * 1e-6 * 1000 / (1 - 0.9 * (1 - 1e-6)))


def test_generators_that_repeat_numbers_are_refused():
    def pair(*seeds):
        a, b = map(np.random.default_rng, seeds)
        return once(lambda self: float(self.a.integers(2) > self.b.integers(2)), a=a, b=b)

    assert value(pair(1, 2)) == 0.25
    with pytest.raises(NoModelError, match="give them different seeds"):
        value(pair(1, 1))
    with pytest.raises(NoModelError, match="give the copy the original generator"):
        value(once(lambda self: copy.deepcopy(self).np_random.integers(2)))

    def pay(self):
        twin = copy.deepcopy(self)
        twin.np_random = self.np_random
        return twin.np_random.integers(2)

    assert value(once(pay)) == 0.5
    with pytest.raises(NoModelError, match="is seeded again"):
        value(blank(lambda self, _: self.g.random(), lambda self: setattr(self, "g", Random(0))))


def test_running_out_of_memory_past_the_limit_is_not_taken_for_its_end():
    def shown(t, invested):
        if t > 2:
            raise MemoryError
        return 2 * (t % 2) + invested

    with pytest.raises(MemoryError):
        MDP.from_env(Investing(2, shown))


def test_such_a_limit_is_kept_by_compiled_training():
    def history(engine):
        agent = QLearning(spaces.Discrete(4), spaces.Discrete(2), seed=0)
        return tabgym.train(agent, Investing(3), episodes=50, seed=0, engine=engine)

    real, compiled = history("python"), history("compiled")
    assert (list(real.returns), set(compiled.lengths)) == (list(compiled.returns), {3})


def test_the_result_says_that_the_model_ends_where_the_environment_must():
    solution = tabgym.solve(Investing(2, lambda t, invested: 2 * t + invested, 6), 0.9)
    assert solution.start_value == pytest.approx(2.5 + 0.9)
    assert "the model ends where the environment truncates" in solution.notes[0]


@pytest.mark.parametrize("how", [{"gamma": 0.9}, {"gamma": 1}, {"horizon": 6}])
def test_a_solution_acts_if_one_action_is_best_in_all_states_that_look_alike(how):
    def act(self, action):
        self.count += 1
        return float(action and self.count < 3), self.count == 4

    solution = tabgym.solve(blank(act, lambda self: vars(self).update(count=0)), **how)
    assert solution.act(0, time=1 if "horizon" in how else None) == 1
    assert solution.notes[1] == "the observation hides Blank.count"


def test_a_solution_does_not_act_if_the_best_action_is_hidden():
    def act(self, action):
        self.count += 1
        return float(action == self.count % 2), self.count == 4

    with pytest.raises(ValueError, match="state that the observation hides"):
        tabgym.solve(blank(act, lambda self: vars(self).update(count=0)), 0.9).act(0)


@pytest.mark.parametrize(
    ("draw", "mean"),
    [
        (lambda rng: round(rng.gamma(4, 1)), stats.gamma(4).sf(np.arange(99) + 0.5).sum()),
        (lambda rng: max(0, round(rng.normal())), stats.norm.sf(np.arange(99) + 0.5).sum()),
        (lambda rng: rng.exponential() > 2, np.exp(-2)),
        (lambda rng: rng.negative_binomial(3, 0.6), 2),
        (lambda rng: rng.hypergeometric(3, 5, 4), 1.5),
        (lambda rng: rng.binomial(3.0, 0.2), 0.6),
        (lambda rng: stats.bernoulli.rvs(0.3), 0.3),
        (lambda rng: stats.poisson(2).rvs(random_state=rng), 2),
        (lambda rng: stats.norm.rvs(1, 2) > 1, 0.5),
        (lambda rng: stats.randint.rvs(0, 4), 1.5),
        (lambda rng: int(rng.lognormal(0, 0.2) > 1), 0.5),
    ],
)
def test_draws_of_many_laws(draw, mean):
    assert value(once(lambda self: float(draw(self.np_random)))) == pytest.approx(mean)


@dataclasses.dataclass(frozen=True)
class Place:
    x: int

    def price(self):
        return PRICES[self]


PRICES = {Place(0): 1.0, Place(1): 2.0}


class Side(enum.IntEnum):
    LEFT, RIGHT = 0, 1

    @property
    def place(self):
        return Place(int(self))


def test_keys_and_members_are_themselves_in_the_worker():
    assert value(blank(lambda self, action: (Side(action).place.price(), True))) == 2


def test_a_set_of_text_keeps_its_order():
    names = {f"name {number}" for number in range(50)}
    assert value(once(lambda self: float(next(iter(names))[5:]))) == int(next(iter(names))[5:])


@pytest.mark.skipif(sys.platform != "linux", reason="only a fork has this process's hashes")
def test_a_set_that_step_makes_has_its_order_too():
    def pay(self):
        return float(next(iter({f"{number}" for number in range(1000)}))) + stats.bernoulli.rvs(1)

    assert value(once(pay)) == pay(None)


def matches_a_list(self):
    match self.parts:
        case [1]:
            return True
    return False


def matches_a_dict(self):
    match self.parts:
        case {"seal": 1}:
            return True
    return False


def is_a_float(self):
    return type(self.parts) is float


@pytest.mark.parametrize(
    ("whole", "breaking", "is_broken"),
    [
        (list, lambda s: s.parts.append(1), matches_a_list),
        (dict, lambda s: put(s, 1), matches_a_dict),
        (int, lambda s: setattr(s, "parts", s.parts + 0.5), is_a_float),
    ],
)
def test_a_field_whose_class_is_asked_for_is_state(whole, breaking, is_broken):
    def act(self, action):
        if self.np_random.random() < 1e-6:
            breaking(self)
        return 1e6 * is_broken(self), True

    assert value(blank(act, lambda self: setattr(self, "parts", whole()))) == pytest.approx(1)


def test_classes_keep_their_relations():
    class Loot(abc.ABC):  # noqa: B024
        pass

    class Gold(Loot):
        worth = 5

    @Loot.register
    class Gem:
        pass

    def pay(self):
        return sum(cls.worth for cls in Loot.__subclasses__()) + isinstance(Gem(), Loot)

    assert value(once(pay)) == 6


def test_a_file_whose_being_there_is_state_is_refused_but_a_log_is_not():
    def logging(self):
        is_new = not Path("log.csv").exists()
        with Path("log.csv").open("a") as log:
            log.write("heading\n" * is_new + "row\n")
        return is_new

    assert value(once(lambda self: 1.0 + 0 * logging(self))) == 1
    with pytest.raises(NoModelError, match="did not seem to allow"):
        value(once(lambda self: float(logging(self))))
