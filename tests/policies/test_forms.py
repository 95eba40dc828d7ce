"""Every form of one policy has one value, from every function and on either engine."""

import itertools
import math
import random
import sys
from collections import defaultdict, namedtuple
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from suggesting import suggested, suggests

import tabgym
from tabgym import MDP, plots
from tabgym.agents import QLearning
from tabgym.cli import main
from tabgym.compiler import TimeInPython
from tabgym.errors import NotCompilableError
from tabgym.planning import stationary_distribution
from tabgym.plots.maps import _actions_of
from tabgym.viewer.lanes.agent_lane import AgentLane

# A machine is new, used or worn. Running pays 4, 3 or 0 and wears it by one with chance 1/2.
# Mending costs 1 and makes it new. Mending only when worn, at gamma = 1/2:
#   V0 = 4 + (V0 + V1) / 4,  V1 = 3 + (V1 + V2) / 4,  V2 = -1 + V0 / 2.
BEST, VALUES, SHARES = [0, 0, 1], [118 / 17, 82 / 17, 42 / 17], [0.4, 0.4, 0.2]


def outcomes(wear, action):
    if action:
        return [(1, 0, -1, False)]
    return [(0.5, after, (4, 3, 0)[wear], False) for after in (min(wear + 1, 2), wear)]


def labelled(states, actions):
    def row(state, action):
        found = outcomes(states.index(state), actions.index(action))
        return [(p, states[after], reward, ends) for p, after, reward, ends in found]

    return MDP.from_function(row, states, actions, start=states[0])


class Machine(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(3), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.wear = 0
        return 0, {}

    def step(self, action):
        reward = -1 if action else (4, 3, 0)[self.wear]
        self.wear = 0 if action else min(2, self.wear + int(self.np_random.random() < 0.5))
        return self.wear, reward, False, False, {}


WORDS = ["new", "used", "worn"], ["run", "mend"]
NUMBERS, PAIRS = ([2, 0, 1], [20, 10]), ([(0, 0), (0, 1), (1, 0)], [("run", 1), ("mend", 0)])
PLAIN = [0, 1, 2], [0, 1]
PROBLEMS = {
    "plain": (lambda: MDP.from_function(outcomes, 3, 2).to_env(), PLAIN),
    "words": (lambda: labelled(*WORDS).to_env(), WORDS),
    "numbers": (lambda: labelled(*NUMBERS).to_env(), NUMBERS),
    "pairs": (lambda: labelled(*PAIRS).to_env(), PAIRS),
    "derived": (Machine, PLAIN),
    "wrapped": (
        lambda: gym.wrappers.TransformReward(labelled(*NUMBERS).to_env(), float),
        NUMBERS,
    ),
}


class Rule:
    def __init__(self, answers):
        self.answers = answers

    def act(self, state):
        return self.answers[state]


class Learner:
    def act(self, obs, greedy=False):
        return BEST[obs] if greedy else random.randrange(2)

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        raise AssertionError("it is only evaluated")


class Network:
    def predict(self, obs, deterministic=False):
        return np.array(BEST[obs] if deterministic else random.randrange(2)), None


def forms(env, states, actions):
    answers = {state: actions[a] for state, a in zip(states, BEST, strict=True)}
    q = np.eye(2)[BEST] - 5
    agent = QLearning(env.observation_space, env.action_space, gamma=0.5)
    agent.q = q
    solution = tabgym.solve(env, 0.5)
    return {
        "function": lambda state: answers[state],
        "built-in function": answers.get,
        "function of chances": lambda state: {answers[state]: 1.0},
        "function of a row": lambda state: np.eye(2)[actions.index(answers[state])],
        "dict": answers,
        "series": pd.Series(list(answers.values()), pd.Index(states, tupleize_cols=False)),
        "list of labels": list(answers.values()),
        "list of indices": BEST,
        "indices": solution.policy,
        "table": np.eye(2)[BEST],
        "nested lists": np.eye(2)[BEST].tolist(),
        "greedy": tabgym.greedy(q),
        "greedy in rows": tabgym.greedy(dict(enumerate(q))),
        "greedy in pairs": tabgym.greedy({pair: q[pair] for pair in np.ndindex(3, 2)}),
        "rule": Rule(answers),
        "learner": Learner(),
        "network": Network(),
        "agent": agent,
        "agent's act": agent.act,
        "solution": solution,
        "solution's act": solution.act,
    }


@pytest.mark.parametrize("problem", PROBLEMS)
def test_every_form_has_the_same_value(problem):
    make, labels = PROBLEMS[problem]
    env, played = make(), []
    for name, policy in forms(env, *labels).items():
        grade = tabgym.grade(policy, env, gamma=0.5)
        assert (grade.value, grade.gap) == (pytest.approx(VALUES[0]), 0), name
        assert tabgym.grade(policy, env, horizon=2).value == 7.5, name
        assert tabgym.evaluate_policy(env, policy, 0.5).v == pytest.approx(VALUES), name
        gain = tabgym.evaluate_policy(env, policy, criterion="average").gain
        assert gain == pytest.approx(2.6), name
        assert stationary_distribution(env, policy) == pytest.approx(SHARES), name
        for engine in ("python", "compiled"):
            run = tabgym.evaluate(policy, env, 5, seed=0, engine=engine, max_episode_steps=200)
            assert run.engine == engine
            played.append(run.returns.tolist())
    assert played == [played[0]] * len(played)
    # A step's reward has a deviation of 1.9, and steps are correlated only briefly.
    assert np.mean(played[0]) / 200 == pytest.approx(2.6, abs=0.25)


@pytest.mark.parametrize("problem", ["words", "numbers", "derived"])
def test_every_form_is_drawn_and_played_alike(problem):
    make, labels = PROBLEMS[problem]
    env = make()
    expected = tabgym.evaluate(BEST, env, 1, seed=0, max_episode_steps=3).returns[0]
    for name, policy in forms(env, *labels).items():
        assert _actions_of(policy, env, 3).argmax(axis=1).tolist() == BEST, name
        lane = AgentLane(policy, env, learn=False, gamma=0.5)
        assert lane.tables().v == pytest.approx(VALUES), name
        assert lane.tables().greedy.argmax(axis=1).tolist() == BEST, name
        lane.close()
    for policy in (BEST, forms(env, *labels)["function"], Network()):
        assert tabgym.show(policy, env, seed=0, max_steps=3).total_reward == expected
        assert tabgym.watch(policy, env, steps=2, record="a.gif").steps == 2
    ax = plots.value_map(env, forms(env, *labels)["function"], gamma=0.5)
    assert any(text.get_text().startswith("6.94") for text in ax.figure.findobj(Text))


def shop(stock, order):
    """Up to 3 on the shelf. 0, 1 or 2 are asked for, and each sold pays 5."""
    sales = [min(stock + order, asked) for asked in (2, 0, 1) if stock + order <= 3]
    return [(1 / 3, stock + order - sold, 5 * sold - 2 * (order > 0), False) for sold in sales]


def test_numbers_are_numbered_in_order():
    mdp = MDP.from_function(shop, actions=4, start=2)
    assert mdp.state_labels == [0, 1, 2, 3]
    listed = tabgym.solve(MDP.from_function(shop, 4, 4, start=2), 0.9)
    rule = listed.policy.tolist()
    for policy in (rule, Rule(rule)):
        assert tabgym.grade(policy, mdp, gamma=0.9).value == pytest.approx(listed.start_value)
    follows = {(1, 0.5): "end", "end": (0, 2), (0, 2): (1, -1), (1, -1): (1, 0.5)}
    mdp = MDP.from_function(lambda s, a: [(1, follows[s], 0, False)], actions=1, start=(1, 0.5))
    assert mdp.state_labels == [(0, 2), (1, -1), (1, 0.5), "end"]
    assert mdp.start.tolist() == [0, 0, 1, 0]


def test_a_rule_needs_an_action_only_where_it_goes():
    mdp = MDP.from_function(shop, 4, 4, start=0)
    # It always has 2 to sell, so it earns 5 a day, and orders unless none was asked for.
    gain = 5 - 2 * 2 / 3
    for policy in (lambda stock: 2 - stock, [2, 1, 0, -1], {0: 2, 1: 1, 2: 0}, [2, 1, 0, 3]):
        assert tabgym.grade(policy, mdp, criterion="average").value == pytest.approx(gain)
        values = tabgym.evaluate_policy(mdp, policy, 0.9)
        assert np.isnan(values.v).tolist() == [False, False, False, True]
        assert np.isnan(values.q[0]).tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    "policy", [lambda stock: 3, [3] * 4, defaultdict(lambda: 3), Rule([3] * 4)]
)
def test_an_illegal_action_is_refused_everywhere(policy):
    mdp = MDP.from_function(shop, 4, 4, start=0)
    for use in (
        lambda: tabgym.grade(policy, mdp, gamma=0.9),
        lambda: tabgym.evaluate_policy(mdp, policy),
        lambda: stationary_distribution(mdp, policy),
        lambda: tabgym.evaluate(policy, mdp, 1, engine="python"),
        lambda: tabgym.evaluate(policy, mdp, 1, engine="compiled"),
    ):
        with pytest.raises(ValueError, match=r"takes 3 in state \d, where the actions are \[0"):
            use()
    # Without masks the shop orders as much as fits, and sells 1 a day.
    value = tabgym.grade(policy, mdp, criterion="average", use_mask=False).value
    assert value == pytest.approx(5 - 2 * 2 / 3)


def test_mistaken_policies_are_named():
    mdp = labelled(*WORDS)
    with pytest.raises(ValueError, match="answers by label"):
        tabgym.grade(lambda state: 0, mdp, gamma=0.5)
    with pytest.raises(KeyError) as caught:
        tabgym.grade(lambda state: {"new": "run", "used": "run"}[state], mdp, gamma=0.5)
    assert "asked about the state 'worn'" in caught.value.__notes__[0]
    with suggests(ValueError, "pass tabgym.greedy(q)"):
        tabgym.grade(np.eye(2)[BEST] - 5, mdp, gamma=0.5)
    with pytest.raises(TypeError, match="expected a policy"):
        tabgym.grade(QLearning, mdp, gamma=0.5)
    shifted = labelled(WORDS[0], [1, 0])
    with suggests(ValueError, "give a dict from states to actions, or a NumPy array of indices"):
        tabgym.grade(BEST, shifted, gamma=0.5)
    assert tabgym.grade(np.array(BEST), shifted, gamma=0.5).gap == 0


def test_no_measure_is_chosen_for_a_policy_that_has_none(capsys):
    cliff = gym.make("tabgym/CliffWalking-v0")
    with suggests(ValueError, "pass gamma="):
        tabgym.grade(Rule([0] * 48), cliff)
    assert tabgym.grade(Rule([0] * 48), cliff, gamma=1).gap == math.inf
    lines = ["class Up:", "def __init__(self, *spaces): pass", "def act(self, obs): return 0"]
    Path("up.py").write_text("\n    ".join([*lines, "def update(self, *step): pass"]))
    main(
        [
            "train",
            "tabgym/CliffWalking-v0",
            "-a",
            "up.py:Up",
            "--steps",
            "9",
            "-o",
            "max_episode_steps=9",
        ]
    )
    printed = capsys.readouterr().out
    suggested("--criterion average", printed)
    assert "gap" not in printed


def test_a_rule_may_depend_on_the_time():
    mdp, plan = labelled(*WORDS), tabgym.solve(labelled(*WORDS), horizon=5)

    def rule(state, time):
        return plan.act(state, time)

    with suggests(ValueError, "a horizon="):
        tabgym.grade(rule, mdp, gamma=1)
    played = []
    for policy in (rule, plan, plan.policy):
        assert tabgym.grade(policy, mdp, horizon=5).gap == 0
        assert tabgym.evaluate_policy(mdp, policy, horizon=5).start_value == plan.start_value
        for engine in ("python", "compiled"):
            run = tabgym.evaluate(policy, mdp, 50, seed=1, engine=engine, max_episode_steps=5)
            played.append(run.returns.tolist())
    assert played == [played[0]] * 6


@pytest.mark.parametrize("name", ["FrozenLake-v1", "Taxi-v4", "Blackjack-v1", "tabgym/Gambler-v0"])
def test_random_policies_have_the_same_bits_on_both_engines(name):
    solution = tabgym.solve(name, 0.9)
    q = solution.q[: solution.mdp.states.size]
    for policy in (solution, tabgym.greedy(q.round(1)), tabgym.epsilon_greedy(q, 0.3)):
        python, compiled = (
            tabgym.evaluate(policy, name, 100, seed=3, engine=x) for x in ("python", "compiled")
        )
        assert python.returns.tolist() == compiled.returns.tolist()
        assert python.lengths.tolist() == compiled.lengths.tolist()


def test_advice_with_gaps_has_the_same_bits_on_both_engines():
    log = {
        "state": ["new"] * 2,
        "action": ["run"] * 2,
        "reward": [4, 4],
        "next_state": ["new", "used"],
    }
    advice, played = tabgym.recommend(log, 0.5), []
    for engine in ("python", "compiled"):
        with pytest.warns(UserWarning, match="at random"):
            run = tabgym.evaluate(
                advice, labelled(*WORDS), 99, seed=0, engine=engine, max_episode_steps=99
            )
        played.append(run.returns.tolist())
    assert played[0] == played[1]


def test_only_code_with_no_memory_is_compiled_unasked(monkeypatch):
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    env = MDP.from_function(outcomes, 3, 2).to_env(100)

    def counting():
        days = itertools.count(1)
        return lambda wear: int(next(days) % 5000 == 0)

    def peeking():
        return lambda wear: int(env._elapsed_steps == 50)

    for make, engine in (
        (counting, "python"),
        (peeking, "python"),
        (lambda: Rule(BEST), "compiled"),
    ):
        auto, python = (
            tabgym.evaluate(make(), env, 99, seed=0, engine=x) for x in ("auto", "python")
        )
        assert auto.engine == engine
        assert auto.returns.tolist() == python.returns.tolist()
    with pytest.raises(NotCompilableError, match="random numbers"):
        tabgym.evaluate(lambda wear: random.randrange(2), env, engine="compiled")
    with suggests(ValueError, "have it return a dict of the chance of each action"):
        tabgym.grade(lambda wear: random.randrange(2), env, gamma=0.5)
    assert tabgym.grade(lambda wear: {0: 0.5, 1: 0.5}, env, horizon=1).value == 1.5


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_rule_that_makes_a_generator_at_each_call(make):
    env = gym.make("FrozenLake-v1", desc=["SG"], is_slippery=False)
    with pytest.raises(ValueError, match="draws random numbers"):
        tabgym.grade(lambda state: 0 if make().random() < 1e-9 else 2, env, gamma=0.5)
    if make is not np.random.RandomState:  # It takes entropy even if it is given a seed.
        assert tabgym.grade(lambda state: 2 * (make(0).random() < 1), env, gamma=0.5).value == 1


def test_greedy_takes_an_axis_for_each_part():
    solution = tabgym.solve("Blackjack-v1", 1)
    q = solution.q[:704].reshape(32, 11, 2, 2)
    assert tabgym.grade(tabgym.greedy(q), "Blackjack-v1", gamma=1).gap == 0
    rows = {hand: q[hand] for hand in np.ndindex(32, 11, 2)}
    assert tabgym.grade(tabgym.greedy(rows), "Blackjack-v1", gamma=1).gap == 0
    with pytest.raises(ValueError, match="the key 'a', which is no state"):
        tabgym.grade(tabgym.greedy({"a": [0, 1]}), "Blackjack-v1", gamma=1)


@pytest.mark.parametrize("name", ["Q", "q_table", "table"])
@pytest.mark.parametrize("kind", ["array", "rows", "pairs"])
def test_an_agents_values_are_found_under_any_name(name, kind):
    q, agent = np.arange(6.0).reshape(3, 2), Learner()
    kept = {"array": q, "rows": dict(enumerate(q)), "pairs": dict(np.ndenumerate(q))}
    setattr(agent, name, kept[kind])
    assert AgentLane(agent, Machine()).tables().v.tolist() == [1, 3, 5]


def test_an_export_shows_ties_and_parts():
    Battery = namedtuple("Battery", "charge value")

    def battery(state, action):
        """Charging costs 9, and discharging pays 3 if there is any charge."""
        charge = {"discharge": 0, "idle": state.charge, "charge": 1}[action]
        reward = -9 if action == "charge" else 3 * (state.charge - charge)
        return [(1, Battery(charge, "low"), reward, False)]

    mdp = MDP.from_function(
        battery, actions=["discharge", "idle", "charge"], start=Battery(1, "low")
    )
    for how in ({"gamma": 0.5}, {"horizon": 1}):
        frame = tabgym.solve(mdp, **how).to_frame()
        columns = frame[["charge", "state_value", "action", "tied"]].to_numpy().tolist()
        assert columns == [[1, "low", "discharge", ""], [0, "low", "discharge", "idle"]]
    assert "idle" in str(tabgym.solve(mdp, 0.5))
    frame = tabgym.solve(labelled(*PAIRS), 0.5).to_frame()
    assert list(frame) == ["state", "action", "value", "state_0", "state_1"]


def test_pandas_tables_are_read_by_label():
    # By label these are the best policy, though the machine's states are in the order 2, 0, 1.
    mdp = labelled(*NUMBERS)
    chances = pd.DataFrame({10: [0, 1, 0], 20: [1, 0, 1]})
    for policy in (pd.Series([20, 10, 20]), chances, chances[::-1]):
        assert tabgym.grade(policy, mdp, gamma=0.5).value == pytest.approx(VALUES[0])
    with pytest.raises(ValueError, match="takes 'mend'"):
        tabgym.grade(chances.rename(columns={10: "mend"}), mdp, gamma=0.5)


def test_a_dict_may_work_out_what_it_lacks():
    class Mending(dict):
        def __missing__(self, state):
            return "mend" if state == "worn" else "run"

    assert tabgym.grade(Mending(), labelled(*WORDS), gamma=0.5).gap == 0


def test_a_rule_that_reads_the_environments_state_can_only_be_played():
    lake, machine, shelf = gym.make("FrozenLake-v1"), Machine(), labelled(*PLAIN).to_env()
    rules = [
        (lake, lambda _: int(lake.unwrapped.s % 2)),
        (machine, lambda _: BEST[machine.wear]),
        (shelf, lambda _: BEST[shelf.unwrapped.simulator.state]),
    ]
    for env, rule in rules:
        assert len(tabgym.evaluate(rule, env, 2, max_episode_steps=5).returns) == 2
        with suggests(ValueError, "use only its argument, or play it with tabgym.evaluate"):
            tabgym.grade(rule, env, gamma=0.5)
        with pytest.raises(NotCompilableError, match="from the environment"):
            tabgym.evaluate(rule, env, 2, max_episode_steps=5, engine="compiled")


def test_a_rule_may_try_actions_on_a_simulator_of_its_own():
    own = gym.make("FrozenLake-v1", is_slippery=False).unwrapped
    values = tabgym.solve(own, 0.9).v

    def after(obs, action):
        own.s = obs
        next_obs, reward, *_ = own.step(action)
        return reward + 0.9 * values[next_obs]

    own.np_random = SimpleNamespace(random=lambda: 0.5)
    lake = gym.make("FrozenLake-v1", is_slippery=False)
    assert tabgym.grade(lambda s: max(range(4), key=partial(after, s)), lake, gamma=0.9).gap == 0


def test_a_rule_may_read_what_does_not_change():
    taxi, shelf = gym.make("Taxi-v4"), labelled(*PLAIN).to_env()

    def south(obs):
        row, *_ = taxi.unwrapped.decode(obs)
        return int(row == len(taxi.unwrapped.desc) - 3) % taxi.action_space.n

    assert tabgym.grade(south, taxi, horizon=3).value == -3
    rule = lambda wear: int(wear == shelf.unwrapped.mdp.n_states - 1)  # noqa: E731
    assert tabgym.grade(rule, shelf, gamma=0.5).gap == 0


@pytest.mark.parametrize("rule", ["by_a_global", "by_a_class", "by_a_default", "Object()"])
def test_a_memory_is_found_however_far_off(rule, monkeypatch):
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    monkeypatch.setitem(sys.modules, "rules", rules := ModuleType("rules"))
    source = """
day = 0
class Calendar:
    day = 0
def tick():
    global day
    day += 1
    return day
def turn():
    Calendar.day += 1
    return Calendar.day
def note(days=[]):
    days.append(1)
    return len(days)
def by_a_global(wear): return int(tick() > 5000)
def by_a_class(wear): return int(turn() > 5000)
def by_a_default(wear): return int(note() > 5000)
class Object:
    def act(self, wear): return self.decide(wear)
    def decide(self, wear): return by_a_global(wear)
"""
    exec(source, vars(rules))
    env = MDP.from_function(outcomes, 3, 2).to_env(100)
    # After 50 episodes it only mends.
    assert set(tabgym.evaluate(eval(rule, vars(rules)), env, 99, seed=0).returns[50:]) == {-100}


@pytest.mark.parametrize("declared", [[0.9, 0.1], [0, 1]])
def test_declared_chances_must_be_those_that_it_acts_by(declared):
    class Declaring(Learner):
        def action_probabilities(self, obs):
            return declared[:: 1 - 2 * BEST[obs]]

    with suggests(ValueError, "those must be the chances with greedy=True"):
        tabgym.grade(Declaring(), Machine(), gamma=0.5)
    declared = [1, 0]
    assert tabgym.grade(Declaring(), Machine(), gamma=0.5).gap == 0


def test_a_solutions_action_is_not_taken_for_an_index():
    solution = tabgym.solve(labelled(WORDS[0], [5, 1]), 0.5)
    with pytest.raises(ValueError, match="the problem has no action 1"):
        tabgym.grade(solution, labelled(WORDS[0], [5, 6]))
    # With no labels of its own, all of its actions are indices, even one that is also a label.
    plain = tabgym.solve(MDP.from_function(outcomes, 3, 2), 0.5)
    assert tabgym.grade(plain, labelled(PLAIN[0], [1, 2])).gap == 0


def test_greedy_reads_keys_that_fit_only_as_labels():
    for states, actions in (WORDS, ([1, 2, 3], [0, 1]), (PLAIN[0], WORDS[1]), PLAIN):
        rows = dict(zip(states, np.eye(2)[BEST], strict=True))
        frame = pd.DataFrame.from_dict(rows, orient="index", columns=actions)
        for q in (rows, frame, frame.stack().to_dict(), {str(x): rows[x] for x in rows}):
            grade = tabgym.grade(tabgym.greedy(q), labelled(states, actions), gamma=0.5)
            assert grade.value == pytest.approx(VALUES[0])
    with pytest.raises(ValueError, match="the key 0, which is no state"):
        tabgym.grade(tabgym.greedy({0: [0, 1], 3: [0, 1]}), labelled([1, 2, 3], [0, 1]), gamma=0.5)


def test_a_picture_obeys_the_masks():
    class Masked(Machine):
        def action_masks(self):
            return np.array([self.wear < 2, self.wear == 2])

    for policy in (tabgym.greedy(np.eye(2)[[1, 1, 0]]), lambda wear, mask: mask.argmax()):
        assert _actions_of(policy, Masked(), 3).argmax(axis=1).tolist() == BEST
        lane = AgentLane(policy, Masked(), learn=False)
        assert lane.tables().greedy.argmax(axis=1).tolist() == BEST
        lane.close()


def test_a_list_of_negative_actions_is_played_as_it_is_graded():
    env = gym.wrappers.TransformAction(Machine(), lambda a: a + 1, gym.spaces.Discrete(2, start=-1))
    assert tabgym.grade([-1, -1, 0], env, gamma=0.5).value == pytest.approx(VALUES[0])
    assert tabgym.evaluate([-1, -1, 0], env, 1, max_episode_steps=1).returns.tolist() == [4]


def test_a_frame_of_one_column_holds_actions():
    frame = pd.DataFrame({"action": ["run", "run", "mend"]}, index=WORDS[0])
    assert tabgym.grade(frame, labelled(*WORDS), gamma=0.5).value == pytest.approx(VALUES[0])


def test_numbers_that_look_like_others():
    for policy in ([0, 0, -1], np.array([0, 0, -1])):
        assert tabgym.grade(policy, labelled(WORDS[0], [0, -1]), gamma=0.5).gap == 0
    moves = labelled(PLAIN[0], [(0, 1), (1, 0)])
    assert tabgym.grade(lambda wear: np.eye(2)[BEST[wear]], moves, gamma=0.5).gap == 0
    assert tabgym.grade(lambda wear: [BEST[wear], 1 - BEST[wear]], moves, gamma=0.5).gap == 0
    square = MDP.from_function(lambda s, a: [(1, s, a, False)], 2, 2)
    with suggests(ValueError, "give probabilities as floats"):
        tabgym.grade(np.array([[0, 1], [0, 1]]), square, horizon=2)
    assert tabgym.grade(np.array([[0.0, 1], [0, 1]]), square, horizon=2).value == 2


def test_whole_parts_are_written_whole_beside_a_state_that_has_none():
    mdp = MDP.from_function(lambda s, a: [(1, "end", 1, s == "end")], actions=1, start=(1, 2))
    tabgym.solve(mdp, 0.5).to_csv("a.csv")
    assert Path("a.csv").read_text().splitlines()[1].endswith(",1,2")


def test_the_grade_of_a_changing_world_says_that_it_is_of_the_present(capsys):
    main(["train", "tabgym/BlockingMaze-v0", "--steps", "9"])
    assert "as it is now" in capsys.readouterr().out
