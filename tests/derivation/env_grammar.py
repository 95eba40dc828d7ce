"""Write the source of a random environment in a chosen style, and work out its model.

Each step draws one of three slots, whose outcome is looked up in a random table. The styles decide
how the slot is drawn, where the variables are kept, and what else the environment remembers.
"""

import importlib.util
import math
import sys
from textwrap import dedent, indent
from typing import NamedTuple

import numpy as np

import tabgym

PLACES, ACTIONS = 4, 2
THIRDS, SKEWED = (1 / 3,) * 3, (0.2, 0.3, 0.5)
FIVE_SIGMA = math.erfc(5 / 2**0.5) / 2
POISSON = (math.exp(-0.7), 0.7 * math.exp(-0.7), 1 - 1.7 * math.exp(-0.7))

# Code that sets `slot`, and the chance of each slot.
DRAWS = {
    "none": ("slot = 1", (0, 1, 0)),
    "random": ("u = rng.random()\nslot = 0 if u < 0.2 else 1 if u < 0.5 else 2", SKEWED),
    "two randoms": ("slot = int(rng.random() > 0.5) + int(0.2 >= rng.random())", (0.4, 0.5, 0.1)),
    "scaled": ("slot = int(rng.random() * 3)", THIRDS),
    "cumsum": ("slot = np.argmax(np.cumsum([0.2, 0.3, 0.5]) > rng.random())", SKEWED),
    "subtracted": (
        "u, slot = rng.random(), 0\nfor p in (0.2, 0.3):\n    u -= p\n    slot += u >= 0",
        SKEWED,
    ),
    "uniform": ("u = rng.uniform(-1, 9)\nslot = 0 if u < 1 else 1 if u < 4 else 2", SKEWED),
    "random array": ("slot = int((rng.random(2) < 0.5).sum())", (0.25, 0.5, 0.25)),
    "integers": ("slot = rng.integers(3)", THIRDS),
    "endpoint": ("slot = rng.integers(1, 3, endpoint=True) - 1", THIRDS),
    "integer array": ("slot = rng.integers(0, 2, size=2).sum()", (0.25, 0.5, 0.25)),
    "choice": ("slot = rng.choice([0, 1, 1, 2])", (0.25, 0.5, 0.25)),
    "weighted choice": ("slot = rng.choice(3, p=[0.2, 0.3, 0.5])", SKEWED),
    "no replacement": ("slot = rng.choice(3, 2, replace=False).max()", (0, 1 / 3, 2 / 3)),
    "shuffle": ("deck = [0, 1, 2]\nrng.shuffle(deck)\nslot = deck[0]", THIRDS),
    "permutation": ("slot = min(rng.permutation(3)[:2])", (2 / 3, 1 / 3, 0)),
    "binomial": ("slot = rng.binomial(2, 0.3)", (0.49, 0.42, 0.09)),
    "poisson": ("slot = min(rng.poisson(0.7), 2)", POISSON),
    "geometric": ("slot = min(rng.geometric(0.6), 3) - 1", (0.6, 0.24, 0.16)),
    "until it fits": ("slot = 3\nwhile slot == 3:\n    slot = rng.integers(4)", THIRDS),
    "own generator": ("slot = self.own.choice(3, p=[0.2, 0.3, 0.5])", SKEWED),
    "own RandomState": ("slot = self.legacy.randint(3)", THIRDS),
    "own Random": ("slot = self.plain.randrange(3)", THIRDS),
    "global generator": ("slot = SHARED.integers(3)", THIRDS),
    "space": ("slot = self.slots.sample()", THIRDS),
    "action space": ("slot = self.action_space.sample()", (0.5, 0.5, 0)),
    "np.random.rand": ("slot = 2 * (np.random.rand() < 0.3)", (0.7, 0, 0.3)),
    "np.random.choice": ("slot = np.random.choice(3, p=[0.2, 0.3, 0.5])", SKEWED),
    "np.random.randint": ("slot = np.random.randint(0, 3)", THIRDS),
    "random.random": ("slot = 2 * (random.random() < 0.3)", (0.7, 0, 0.3)),
    "random.randint": ("slot = random.randint(0, 2)", THIRDS),
    "random.choices": ("slot = random.choices(range(3), weights=[2, 3, 5])[0]", SKEWED),
    "imported by name": ("slot = choice([0, 1, 2])", THIRDS),
    "rare slot": ("slot = 2 * (rng.random() < 1e-7)", (1 - 1e-7, 0, 1e-7)),
    "rarest slot": ("slot = 2 * (rng.random() > 1 - 2**-30)", (1 - 2**-30, 0, 2**-30)),
    "rare normal": ("slot = 2 * (rng.normal() > 5)", (1 - FIVE_SIGMA, 0, FIVE_SIGMA)),
    "rounded exponential": (
        "slot = min(int(rng.exponential()), 2)",
        (1 - math.exp(-1), math.exp(-1) - math.exp(-2), math.exp(-2)),
    ),
    "global hypergeometric": ("slot = np.random.hypergeometric(2, 2, 2)", (1 / 6, 4 / 6, 1 / 6)),
    "rare global draw": (
        "slot = random.randrange(3) if rng.random() < 3e-5 else 0",
        (1 - 2e-5, 1e-5, 1e-5),
    ),
}


class Store(NamedTuple):
    """Where a variable called VAR lives: code for each place, and expressions that reach it."""

    read: str
    write: str = ""
    module: str = ""
    init: str = ""
    body: str = ""


CLOSURE = """
def cell_VAR():
    value = 0
    def get():
        return value
    def put(new):
        nonlocal value
        value = new
    return get, put
"""
STORES = {
    "attribute": Store("self.VAR", init="self.VAR = 0"),
    "late attribute": Store("getattr(self, 'VAR', 0)", "self.VAR = {}"),
    "list": Store("self.VAR[0]", init="self.VAR = [0]"),
    "array": Store("int(self.VAR[1])", "self.VAR[1] = {}", init="self.VAR = np.zeros(2)"),
    "nested dict": Store("self.VAR['a']['b']", init="self.VAR = {'a': {'b': 0}}"),
    "set": Store("min(self.VAR)", "self.VAR.clear(); self.VAR.add({})", init="self.VAR = {0}"),
    "deque": Store("self.VAR[0]", "self.VAR.append({})", init="self.VAR = deque([0], maxlen=1)"),
    "object": Store("self.VAR.value", init="self.VAR = Box(); self.VAR.owner = self"),
    "slots": Store("self.VAR.value", init="self.VAR = Slotted(); self.VAR.value = 0"),
    "alias": Store("self.VAR_a[0]", "self.VAR_b[0] = {}", init="self.VAR_a = self.VAR_b = [0]"),
    "nested alias": Store(
        "self.VAR[0]", "self.VAR_all[0][0] = {}", init="self.VAR = [0]; self.VAR_all = [self.VAR]"
    ),
    "view": Store(
        "int(self.VAR[1, 0])",
        "self.VAR_row[0] = {}",
        init="self.VAR = np.zeros((2, 2), int); self.VAR_row = self.VAR[1]",
    ),
    "global": Store("VAR_g", "put_VAR({})", "VAR_g = 0\ndef put_VAR(x):\n global VAR_g; VAR_g = x"),
    "global dict": Store("VAR_g['x']", module="VAR_g = {'x': 0}"),
    "global alias": Store("VAR_g[0]", "self.VAR[0] = {}", "VAR_g = [0]", "self.VAR = VAR_g"),
    "class attribute": Store("type(self).VAR", body="VAR = 0"),
    "class list": Store("self.VAR[0]", body="VAR = [0]"),
    "other class": Store("Keeper_VAR.value", module="class Keeper_VAR:\n value = 0"),
    "closure": Store(
        "self.get_VAR()", "self.put_VAR({})", CLOSURE, "self.get_VAR, self.put_VAR = cell_VAR()"
    ),
    "default argument": Store("VAR_f()[0]", module="def VAR_f(kept=[0]):\n return kept"),
    "function attribute": Store("VAR_f.x", module="def VAR_f():\n pass\nVAR_f.x = 0"),
    "bound method": Store(
        "self.VAR['x']",
        "self.put_VAR(x={})",
        init="self.VAR = {'x': 0}; self.put_VAR = self.VAR.update",
    ),
    "large lists": Store("self.VAR[29][29]", init="self.VAR = [[0] * 30 for _ in range(30)]"),
    "large dict": Store("VAR_g[999]", module="VAR_g = dict.fromkeys(range(1000), 0)"),
    "large array": Store(
        "int(self.VAR[-1])", "self.VAR[-1] = {}", init="self.VAR = np.zeros(9000)"
    ),
    "many objects": Store("self.VAR[39].value", init="self.VAR = [Box() for _ in range(40)]"),
    "enum by identity": Store(
        "[x is self.VAR['x'] for x in Level].index(True)",
        "self.VAR['x'] = Level({})",
        init="self.VAR = {'x': Level(0)}",
    ),
    "token by identity": Store(
        "[x is self.VAR[0] for x in TOKENS].index(True)",
        "self.VAR[0] = TOKENS[{}]",
        init="self.VAR = [TOKENS[0]]",
    ),
    "tuple by identity": Store(
        "[x is self.VAR for x in ROWS].index(True)",
        "self.VAR = ROWS[{}]",
        init="self.VAR = ROWS[0]",
    ),
    "text": Store("int(str(self.VAR)[1:-1])", "self.VAR[0] = {}", init="self.VAR = [0]"),
    "KeyError": Store(
        "first_key(self.VAR)", "self.VAR.clear(); self.VAR[{}] = 0", init="self.VAR = {0: 0}"
    ),
    "IndexError": Store(
        "length(self.VAR)", "self.VAR.clear(); self.VAR.extend([0] * ({}))", init="self.VAR = []"
    ),
    "Rect": Store("self.VAR.x", module="import pygame", init="self.VAR = pygame.Rect(0, 0, 1, 1)"),
    "mapping proxy": Store(
        "self.VAR['x']",
        "self.VAR_under['x'] = {}",
        init="self.VAR_under = {'x': 0}; self.VAR = types.MappingProxyType(self.VAR_under)",
    ),
    "foreign Series": Store(
        "int(self.VAR['x'].iloc[0])",
        "self.VAR['x'].iloc[0] = {}",
        "import pandas as pd",
        "self.VAR = {'x': pd.Series([0])}",
    ),
    "foreign array": Store("self.VAR[0]", init="self.VAR = array.array('i', [0])"),
    "foreign stream": Store(
        "int(self.VAR.getvalue())",
        "self.VAR.seek(0); self.VAR.write('%03d' % ({}))",
        init="self.VAR = io.StringIO('000')",
    ),
}

# The hidden variable's next value as code, and as {value: chance}. It multiplies a bonus.
MEMORIES = {
    "none": ("0", lambda memo, place, action: {0: 1}),
    "last action": ("action", lambda memo, place, action: {action: 1}),
    **{
        f"rare {chance}": (
            f"9 if rng.random() < {chance} else memo",
            lambda memo, place, action, p=chance: {9: 1} if memo else {9: p, 0: 1 - p},
        )
        for chance in (1e-3, 1e-5, 1e-7, 1e-9)
    },
    # Random play almost never takes one action so many times in a row.
    "streak": (
        "memo if memo == 14 else (memo + 1) * action",
        lambda memo, place, action: {memo if memo == 14 else (memo + 1) * action: 1},
    ),
}

# Records that affect nothing: code for `reset`, and code for `step`.
RECORDS = {
    "none": ("pass", "pass"),
    "total": ("self.total = 0.0", "self.total += reward; info['total'] = self.total"),
    "history": ("self.path = []", "self.path.append((place, action))"),
    "visits": ("self.visits = np.zeros(9)", "self.visits[place] += 1"),
    "lifetime": ("self.episodes += 1", "self.steps += 1"),
    "time limit": ("self.t = 0", "self.t += 1; truncated = self.t >= 7"),
    "best": ("pass", "self.steps = max(self.steps, place); info['is_high'] = self.steps > 2"),
    "noise": ("pass", "reward = reward + rng.normal(0, 0.5)"),
}

# A bonus on each reward: how it is read, and how it is edited between two solves.
BONUSES = {
    "attribute": ("self.bonus", "self.bonus = bonus"),
    "global": ("BONUS", "globals()['BONUS'] = bonus"),
    "class": ("Box.bonus", "Box.bonus = bonus"),
    "large list": ("BONUSES[-1]", "BONUSES[-1] = bonus"),
    "slice": ("self.bonus.stop", "self.bonus = slice(bonus)"),
    "method": ("self.bonus()", "Env.bonus = lambda self: bonus"),
    "file": ("int(BONUS_FILE.read_text())", "BONUS_FILE.write_text(str(bonus))"),
    "variable": ("int(os.environ['BONUS'])", "os.environ['BONUS'] = str(bonus)"),
}

SOURCE = """
import array, enum, io, os, pathlib, random, types
from collections import deque
from random import choice
import gymnasium as gym
import numpy as np

TABLE = {table}
SHARED = np.random.default_rng(1)
BONUSES, BONUS_FILE = [0] * 500, pathlib.Path("bonus.txt")
Level = enum.Enum("Level", {{f"L{{n}}": n for n in range(15)}})
TOKENS, ROWS = [object() for _ in range(15)], [(n, "row") for n in range(15)]
def first_key(table):
    for key in range(15):
        try:
            table[key] += 0
        except KeyError:
            continue
        return key
def length(items):
    for count in range(15):
        try:
            items[count]
        except IndexError:
            return count
class Box:
    def __init__(self):
        self.value = 0
class Slotted:
    __slots__ = ("value",)
{module}

class Env(gym.Env):
{body}
    def __init__(self):
        self.observation_space = gym.spaces.Discrete({places})
        self.action_space = gym.spaces.Discrete({actions}, seed=2)
        self.slots = gym.spaces.Discrete(3, seed=3)
        self.own, self.legacy = np.random.default_rng(4), np.random.RandomState(5)
        self.plain = random.Random(6)
        self.episodes = self.steps = 0
        self.edit(0)
{init}

    def edit(self, bonus):
        {set_bonus}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        place = int(self.np_random.integers(2))
        {put_place}
        {clear_memo}
        {clear_record}
        return place, {{}}

    def step(self, action):
        rng, truncated, info = self.np_random, False, {{}}
{draw}
        place, reward, terminated = TABLE[{get_place}][action][int(slot)]
        memo = {get_memo}
        reward += 100 * (memo >= 14) + memo + {bonus}
        {put_place}
        new = {next_memo}
        if new != memo:
            {put_memo}
        {record}
        return place, reward, terminated, truncated, info

    def peek(self):
        generators = self.np_random, self.own, SHARED, self.slots.np_random
        generators += (self.action_space.np_random,)
        states = [each.bit_generator.state for each in generators]
        states += [self.legacy.get_state(), self.plain.getstate()]
        states += [self.episodes, self.steps, sorted(vars(self))]
        return repr(({get_place}, {get_memo}, states))
"""


class Style(NamedTuple):
    draw: str = "random"
    place: str = "attribute"
    memo: str = "attribute"
    memory: str = "none"
    record: str = "none"
    bonus: str = "attribute"


def random_style(seed):
    rng = np.random.default_rng(seed)
    return Style(
        *(str(rng.choice(list(x))) for x in (DRAWS, STORES, STORES, MEMORIES, RECORDS, BONUSES))
    )


def random_table(seed):
    rng = np.random.default_rng(seed)

    def outcome():
        return int(rng.integers(PLACES)), int(rng.integers(-3, 4)), bool(rng.random() < 0.1)

    return [[[outcome() for _ in range(3)] for _ in range(ACTIONS)] for _ in range(PLACES)]


def source_of(style, table):
    place, memo = (
        Store(*(code.replace("VAR", name) for code in STORES[store]))
        for name, store in (("place", style.place), ("memo", style.memo))
    )

    def put(store, value):
        return store.write.format(value) if store.write else f"{store.read} = {value}"

    return SOURCE.format(
        table=table,
        bonus=BONUSES[style.bonus][0],
        set_bonus=BONUSES[style.bonus][1],
        places=PLACES,
        actions=ACTIONS,
        module=f"{place.module}\n{memo.module}",
        body=indent(f"{place.body}\n{memo.body}", " " * 4),
        init=indent(f"{place.init}\n{memo.init}", " " * 8),
        draw=indent(DRAWS[style.draw][0], " " * 8),
        get_place=place.read,
        put_place=put(place, "place"),
        get_memo=memo.read,
        put_memo=put(memo, "new"),
        clear_memo=f"if {memo.read}: {put(memo, 0)}",
        next_memo=MEMORIES[style.memory][0],
        clear_record=RECORDS[style.record][0],
        record=RECORDS[style.record][1],
    )


def model_of(style, table, bonus):
    """The true model, whose states are labelled (place, memo)."""

    def transitions(state, action):
        place, memo = state
        for p, (after, reward, ended) in zip(
            DRAWS[style.draw][1], table[place][action], strict=True
        ):
            for new, q in MEMORIES[style.memory][1](memo, place, action).items():
                yield p * q, (after, new), reward + 100 * (memo >= 14) + memo + bonus, ended

    states = [(place, memo) for memo in range(15) for place in range(PLACES)]
    return tabgym.MDP.from_function(transitions, states, ACTIONS, {(0, 0): 0.5, (1, 0): 0.5})


def imported(source, folder, monkeypatch):
    """Run the source as a user's module."""
    path = folder / "users_env.py"
    path.write_text(dedent(source))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, path.stem, module)
    spec.loader.exec_module(module)
    return module
