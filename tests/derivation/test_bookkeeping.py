"""Records that affect nothing are not state, and those that do are never left out."""

import functools
import logging
from collections import Counter, defaultdict, deque

import gymnasium as gym
import numpy as np
import pytest

import tabgym
from tabgym import MDP
from tabgym.agents import QLearning
from tabgym.errors import NoModelError

LOG = logging.getLogger(__name__)
# Each of the three moves takes a geometric time, and the last step is not discounted.
VALUE = (0.8 * 0.9 / (1 - 0.2 * 0.9)) ** 3 / 0.9


class Tally:
    def __init__(self):
        self.best = 0


class Walk(gym.Env):
    """Moving right works four times in five. Each subclass keeps its records in `note`."""

    longest = 0

    def __init__(self):
        self.observation_space, self.action_space = gym.spaces.Discrete(4), gym.spaces.Discrete(2)
        self.episodes, self.best, self.record, self.first, self.prize = 0, 0, -np.inf, None, 1.0
        self.history, self.recent, self.tally = [], deque(maxlen=5), Tally()
        self.table, self.visits, self.counter = np.zeros(4), defaultdict(int), Counter()
        self.counts, self.seen, self.stats = {}, set(), {"best": 0}
        self.prizes = self.same_prizes = [1.0]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.t, self.total = 0, 0, 0.0
        self.episodes += 1
        return 0, {}

    def step(self, action):
        self.at += int(action == 1 and self.np_random.random() < 0.8)
        self.t += 1
        self.total += self.at
        self.history.append(self.at)
        info = {}
        self.note(info)
        return self.at, self.pay(info) * (self.at == 3), self.at == 3, self.t >= 10_000, info

    def note(self, info):
        pass

    def pay(self, info):
        return self.prize * self.prizes[0]

    def average(self):
        if not self.history:
            return 0.0
        return sum(self.history) / len(self.history)

    def show(self):
        print(f"{self.episodes}: {self.average():.2f}")


def running_best(self, info):
    self.best = max(self.best, self.at)
    info["best"] = self.best


def broken_record(self, info):
    if self.total > self.record:
        self.record, self.best_path = self.total, list(self.history)
        print("A record:", self.record)


def record_that_starts_as_none(self, info):
    if self.first is None or self.t < self.first:
        self.first = self.t


def record_with_a_class_default(self, info):
    self.longest = max(self.t, self.longest)


def record_in_another_object(self, info):
    self.tally.best = np.maximum(self.tally.best, self.at)
    if self.at > self.tally.best:
        self.tally.best = self.at


def record_in_a_dict(self, info):
    self.stats["best"] = max(self.stats["best"], self.total)


def printing_now_and_then(self, info):
    if self.episodes % 100 == 0 and self.at:
        self.show()


def logging_by_the_step_count(self, info):
    if self.t % 10 == 0:
        LOG.info("step %d of episode %d", self.t, self.episodes)


def counting_visits(self, info):
    self.table[self.at] += 1
    self.visits[self.at] += 1
    self.counter.update([self.at])
    info["commonest"] = self.counter.most_common(1)


def counting_in_a_plain_dict(self, info):
    if self.at not in self.counts:
        self.counts[self.at] = 0
    self.counts[self.at] += 1


def moving_average(self, info):
    info["mean"] = float(np.mean(self.history[-10:]))
    self.recent.append(self.total)
    spread = np.std(np.array(self.recent)) if len(self.recent) > 1 else 0.0
    info["spread"] = round(spread, 2)


def average_from_a_method(self, info):
    info["mean"] = self.average()


def trimmed_history(self, info):
    if len(self.history) > 100:
        self.history.pop(0)


def coverage(self, info):
    self.seen.add(self.at)
    info["coverage"] = len(self.seen) / 4
    info["moves"] = sum(1 for at in self.history if at)


def walk(note, pay=Walk.pay):
    return type("Walk", (Walk,), {"note": note, "pay": pay})()


@pytest.mark.parametrize(
    "note",
    [
        *(running_best, broken_record, record_that_starts_as_none, record_with_a_class_default),
        *(record_in_another_object, record_in_a_dict, printing_now_and_then),
        *(logging_by_the_step_count, counting_visits, counting_in_a_plain_dict, moving_average),
        *(average_from_a_method, trimmed_history, coverage),
    ],
)
def test_a_record_that_affects_nothing_is_not_state(note):
    env = walk(note)
    names = set(vars(type(env)))
    mdp = MDP.from_env(env, seconds=10)
    assert (mdp.n_states, mdp.time_limit, mdp.has_hidden_state) == (4, 10_000, False)
    assert tabgym.solve(mdp, gamma=0.9).start_value == pytest.approx(VALUE)
    assert set(vars(type(env))) - {"__slotnames__"} == names


def test_an_environment_with_records_compiles_with_the_same_bits():
    tables = []
    for engine in ("python", "compiled"):
        env = walk(broken_record)
        agent = QLearning(env.observation_space, env.action_space, seed=1)
        assert tabgym.train(agent, env, steps=500, seed=2, engine=engine).engine == engine
        tables.append(agent.q)
    assert np.array_equal(*tables)


# These act too late for the check against real steps to see them.
def raising_the_prize(self, info):
    if self.episodes > 5000:
        self.prize = 2.0


def raising_the_prize_by_another_name(self, info):
    if self.episodes < 5000:
        pass
    else:
        self.same_prizes[0] = 2.0


def raising_the_prize_through_a_variable(self, info):
    is_late = False
    if self.episodes < 5000:
        print("early")
    else:
        is_late = True
    self.prize = 1.0 + is_late


def drawing_now_and_then(self, info):
    if self.episodes % 5000 == 0:
        print(self.np_random.random())


def flagging(self, info):
    if self.episodes < 5000:
        info["early"] = True


def remembering(self, info):
    if self.episodes < 5000:
        pass
    else:
        self.first = 1


@pytest.mark.parametrize(
    ("note", "pay"),
    [
        (raising_the_prize, Walk.pay),
        (raising_the_prize_by_another_name, Walk.pay),
        (raising_the_prize_through_a_variable, Walk.pay),
        (drawing_now_and_then, Walk.pay),
        (flagging, lambda self, info: float("early" in info)),
        (remembering, lambda self, info: float(self.first is None)),
    ],
)
def test_a_count_that_has_an_effect_is_never_left_out(note, pay):
    with pytest.raises(NoModelError, match=r"Walk\.episodes"):
        MDP.from_env(walk(note, pay))


def test_a_record_that_is_paid_is_state():
    class Climb(Walk):
        def reset(self, *, seed=None, options=None):
            self.best = 0
            return super().reset(seed=seed)

        def step(self, action):
            self.at = int(self.np_random.integers(2))
            self.best = max(self.best, self.at)
            return self.at, float(self.best), False, False, {}

    # Step n pays 1 unless all n draws were 0.
    assert tabgym.solve(Climb(), gamma=0.9).start_value == pytest.approx(10 - 0.5 / (1 - 0.45))


def test_a_memo_is_refused_with_a_fix_that_works():
    def memo(self, info):
        if self.at not in self.counts:
            self.counts[self.at] = self.at / 3
        return self.counts[self.at]

    with pytest.raises(NoModelError, match=r'Walk\.counts.*records=\("counts",\)'):
        MDP.from_env(walk(Walk.note, memo))
    told = MDP.from_env(walk(Walk.note, memo), records=("counts",))
    assert tabgym.solve(told, gamma=0.9).start_value == pytest.approx(VALUE)
    third = functools.cache(lambda at: at / 3)
    fixed = walk(Walk.note, lambda self, info: third(self.at))
    assert tabgym.solve(fixed, gamma=0.9).start_value == pytest.approx(VALUE)
