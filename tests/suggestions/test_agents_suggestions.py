"""Whatever an agent, a part, a coding or a schedule tells the user to do works."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from helpers import build, tiny, trained
from suggesting import suggests

import tabgym
from tabgym import MDP
from tabgym import agents as a
from tabgym.cli import main
from tabgym.errors import DivergenceError, NoModelError
from tabgym.features import StateAggregation, TileCoding
from tabgym.schedules import by_visits, exponential, linear

UNIT, POINT = Box(0, 1, (1,), float), np.array([0.5])
# One state, in which the second action pays 1.
BANDIT = MDP.from_dict([[[(1, 0, 0, True)], [(1, 0, 1, True)]]])


def learns_one_step(agent, obs=0):
    """Whether an ending that pays 1 raises the value of `obs` from 0."""
    agent.update(obs, 0, 1, obs, True, False)
    return (agent.value(obs) if hasattr(agent, "w") else agent.v[agent.row_of(obs)]) > 0


class Counter(gym.Env):
    """Counts to 3 in one array, which it overwrites."""

    observation_space, action_space = MultiDiscrete([4]), Discrete(1)

    def reset(self, *, seed=None, options=None):
        self.count = np.zeros(1, int)
        return self.count, {}

    def step(self, action):
        self.count += 1
        return self.count, 1, bool(self.count[0] == 3), False, {}


def test_an_overwritten_observation():
    def by_hand(keep):
        agent, done = build(a.TD0, env := Counter()), False
        obs = keep(env.reset()[0])
        while not done:
            next_obs, reward, done, _, _ = env.step(0)
            agent.update(obs, 0, reward, next_obs, done, False)
            obs = keep(next_obs)
        return agent

    with suggests(ValueError, "copy each observation, or use tabgym.train"):
        by_hand(lambda obs: obs)
    for agent in (by_hand(np.copy), trained(a.TD0, Counter(), 3)):
        assert agent.v.tolist() == [1, 1, 1, 0]


def test_the_order_of_a_step():
    agent = tiny(a.QLearning)
    with suggests(TypeError, "update(obs, action, reward, next_obs, terminated, truncated)"):
        agent.update(0, 0, 1, True, False, 2)
    agent.update(0, 0, 1, 2, True, False)
    assert agent.q[0, 0] == 1


def test_values_that_overflow():
    def after_rewards_of(reward):
        env = MDP.from_dict([[[(1, 0, reward, False)]]]).to_env(1000)
        return trained(a.TD0, env, 1000, engine="python", alpha=1, gamma=0.9).v[0]

    def after_loops(**changes):
        agent = tiny(a.TDLambda, 2, **{"alpha": 1, "lam": 1, "gamma": 1} | changes)
        for _ in range(400):
            for _ in range(9):
                agent.update(0, 0, 0, 0, False, False)
            agent.update(0, 0, 1, 1, True, False)
        return agent.v[0]

    with np.errstate(over="ignore", invalid="ignore"):
        with suggests(DivergenceError, "lower alpha (or lam; accumulating traces can diverge"):
            after_loops()
        with suggests(DivergenceError, "scale down the rewards"):
            after_rewards_of(1e308)
    for fix in ({"alpha": 0.1}, {"lam": 0}, {"trace": "replacing"}):
        assert after_loops(**fix) == pytest.approx(1)
    assert after_rewards_of(1) == pytest.approx(10)


@pytest.mark.parametrize("cls", [a.DifferentialSarsa, a.DifferentialQLearning])
def test_a_discount_for_the_average_reward(cls):
    with suggests(TypeError, "leave out gamma"):
        tiny(cls, gamma=0.9)
    assert tiny(cls).gamma is None


def test_two_ways_to_explore():
    ways = {"epsilon": 0.2, "temperature": 0.3, "ucb": 0.4}
    with suggests(ValueError, "give only one"):
        tiny(a.Sarsa, **ways)
    for name, value in ways.items():
        assert getattr(tiny(a.Sarsa, **{name: value}), name) == value


def test_a_solution_as_the_initial_value():
    q = tabgym.solve(MDP.from_dict([[[], [(1, 0, 1, True)]]])).q
    with suggests(ValueError, "assign it to the agent's q"):
        tiny(a.QLearning, 1, 2, initial_value=q)
    agent = tiny(a.QLearning, 1, 2)
    agent.q = q
    assert (agent.v.tolist(), agent.legal.tolist()) == ([1], [[False, True]])


def test_a_growing_table():
    with suggests(ValueError, "initial_value must be one number"):
        tiny(a.QLearning, 1, 2, max_states=9, initial_value=[5])
    agent = tiny(a.QLearning, 1, 2, max_states=9, initial_value=5)
    agent.update(0, 0, 1, 0, True, False)
    with suggests(ValueError, "pass the problem to list them"):
        agent.to_frame()
    assert agent.to_frame(BANDIT).values.tolist() == [[0, 1, 5, 1]]


def test_values_that_come_from_another_table():
    agent = tiny(a.TD0QPrediction, 1, 2)
    with suggests(AttributeError, "comes from `q`: assign to that"):
        agent.v = [2.0]
    agent.q = np.array([[1.0, 3]])
    assert agent.v.tolist() == [2]
    for agent, name in [(tiny(a.LinearTD, 1), "v"), (tiny(a.LinearSarsa, 1), "q")]:
        with suggests(AttributeError, "come from the weights: assign to w"):
            setattr(agent, name, [2.0])
        agent.w = np.full(agent.w.shape, 2)
        assert agent.v.tolist() == [2]


class Line(a.SemiGradientTD):
    def value(self, obs):
        return self.w @ obs

    def gradient(self, obs):
        return obs


def test_an_initial_value_for_a_function_of_ones_own():
    with suggests(TypeError, "give w, not initial_value"):
        Line(UNIT, Discrete(1), w=[0], initial_value=4)
    assert Line(UNIT, Discrete(1), w=[4]).value(POINT) == 2


@pytest.mark.parametrize(("cls", "options"), [(Line, {"w": [0]}), (a.LinearSarsa, {})])
def test_the_table_of_a_continuous_space(cls, options):
    agent = cls(UNIT, Discrete(1), **options)
    with suggests(ValueError, "ask for agent.value(obs)"):
        agent.v.max()
    assert learns_one_step(agent, POINT)


def test_exploring_a_continuous_space_by_visits():
    with suggests(
        ValueError, "give an epsilon or a temperature that is a number, or a schedule over steps"
    ):
        a.LinearSarsa(UNIT, Discrete(1), epsilon=by_visits())
    for name in ("epsilon", "temperature"):
        for setting in (0.5, linear(1, 0, steps=9), exponential(1, decay=0.5, per="episode")):
            agent = a.LinearSarsa(UNIT, Discrete(1), **{name: setting})
            assert agent.act(POINT) == 0
            assert learns_one_step(agent, POINT)


def test_a_policy_or_a_matrix_for_a_continuous_space():
    with suggests(ValueError, "in a loop of your own, and pass each step to agent.update"):
        a.LinearTD(UNIT, Discrete(2), policy=[0])
    assert learns_one_step(a.LinearTD(UNIT, Discrete(2)), POINT)
    with suggests(ValueError, "takes a TileCoding or a StateAggregation"):
        a.LinearTD(UNIT, Discrete(2), features=np.eye(2))
    for coding in (TileCoding, StateAggregation):
        assert learns_one_step(a.LinearTD(UNIT, Discrete(2), features=coding(UNIT)), POINT)


def test_too_many_tiles():
    with suggests(ValueError, "use fewer tiles, tilings or dimensions"):
        TileCoding(Box(0, 1, (6,)), 16, 9)
    for dimensions, tilings, tiles in [(6, 16, 4), (6, 8, 9), (5, 16, 9)]:
        coding = TileCoding(Box(0, 1, (dimensions,)), tilings, tiles)
        assert coding.size == tilings * (tiles + 1) ** dimensions


def test_too_many_states_times_tilings(monkeypatch):
    def agent(states, tilings):
        return tiny(a.LinearTD, states, features=TileCoding(Discrete(states), tilings))

    monkeypatch.setattr("tabgym.agents.parts.features.MAX_ENTRIES", 50)
    with suggests(ValueError, ": use fewer of either"):
        agent(10, 10)
    assert learns_one_step(agent(5, 10))
    assert learns_one_step(agent(10, 5))


class Hoarder(a.QLearning):
    pass


def test_saving_and_loading_an_agent_of_ones_own():
    agent = trained(Hoarder, "tabgym/RandomWalk5-v0", 5, engine="python")
    agent.seen = {1, 2}
    with suggests(TypeError, "keep numbers and arrays"):
        agent.save("a.npz")
    agent.seen, agent.count = np.array([1, 2]), 2
    agent.save("a.npz")
    with suggests(ValueError, "pass that class as agent_class"):
        tabgym.load("a.npz")
    loaded = tabgym.load("a.npz", agent_class=Hoarder)
    assert (loaded.seen.tolist(), loaded.count) == ([1, 2], 2)
    Path("own.py").write_text("import tabgym\nclass Hoarder(tabgym.agents.QLearning): ...\n")
    command = "evaluate tabgym/RandomWalk5-v0 --load a.npz --episodes 1"
    assert main(command.split()) == 1
    assert main(f"{command} --agent own.py:Hoarder".split()) == 0


class Coin(gym.Env):
    """Pays 1 for calling a coin, which it may show."""

    observation_space = action_space = Discrete(2)

    def __init__(self, is_shown):
        self.is_shown = is_shown

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.coin = int(self.np_random.integers(2))
        return self.coin * self.is_shown, {}

    def step(self, action):
        return 0, float(action == self.coin), True, False, {}


def test_hidden_state():
    with suggests(NoModelError, "add that to the observation, or train an agent that learns"):
        build(a.Rollout, Coin(False))
    with suggests(ValueError, "add that state to the observation, or train an agent"):
        tabgym.solve(Coin(False)).act(0)
    for player in (build(a.Rollout, Coin(True)), tabgym.solve(Coin(True))):
        assert [player.act(0), player.act(1)] == [0, 1]
    assert tabgym.grade(trained(a.QLearning, Coin(False), 20), Coin(False)).value == 0.5


def test_a_search_without_the_right_model():
    with suggests(ValueError, "build it with model=env, or an MDP"):
        tiny(a.Rollout, 1, 2).act(0)
    for model in (BANDIT.to_env(), BANDIT):
        assert tiny(a.Rollout, 1, 2, model=model).act(0) == 1
    pays = [[(1, 1, 0, True)], [(1, 1, 1, True)]]
    with suggests(ValueError, "pass the right one as model="):
        tiny(a.Rollout, 2, 2, model=MDP.from_dict([pays, [[], []]])).act(1)
    assert tiny(a.Rollout, 2, 2, model=MDP.from_dict([pays, pays])).act(1) == 1


def test_a_rollout_policy_for_a_growing_table():
    with suggests(ValueError, "leave out max_states"):
        tiny(a.Rollout, 1, 2, model=BANDIT, rollout_policy=[0], max_states=9)
    assert tiny(a.Rollout, 1, 2, model=BANDIT, rollout_policy=[0]).act(0) == 1


def test_an_action_that_depends_on_the_time():
    # Stay for 1, or leave for 2, which is best only on the last step.
    mdp = MDP.from_dict([[[(1, 0, 1, False)], [(1, 0, 2, True)]]])
    solution = tabgym.solve(mdp, 1, horizon=2)
    agent = trained(a.UCBVI, mdp.to_env(2), 100, engine="python", horizon=2)
    for act in (solution.act, lambda obs, **when: agent.act(obs, greedy=True, **when)):
        with suggests(ValueError, "pass time=, the steps taken so far"):
            act(0)
        assert [act(0, time=0), act(0, time=1)] == [0, 1]


def test_what_an_optimist_can_hope_for():
    with suggests(ValueError, "give a horizon, or a gamma below 1"):
        tiny(a.OptimisticQLearning, gamma=1)
    assert tiny(a.OptimisticQLearning, gamma=1, horizon=3)._ceiling(0) == 3
    assert tiny(a.OptimisticQLearning, gamma=0.75)._ceiling(0) == 4
    with suggests(ValueError, "shorten the horizon, or leave it out"):
        tiny(a.UCBVI, 100, horizon=10**6)
    assert [tiny(a.UCBVI, 100, horizon=h).horizon for h in (10, None)] == [10, None]


def test_a_bound_on_costs():
    with suggests(ValueError, "any bound will do for costs"):
        tiny(a.RMax, r_max=-1)
    costs = MDP.from_dict([[[(1, 0, -2, True)], [(1, 0, -1, True)]]]).to_env()
    for r_max in (1e-6, 1e6):
        assert trained(a.RMax, costs, 2, m=1, r_max=r_max).q.tolist() == [[-2, -1]]


def test_schedules():
    with suggests(ValueError, "takes either steps= or episodes="):
        linear(1, 0)
    assert linear(1, 0, steps=4).at(1, 0, 0) == linear(1, 0, episodes=4).at(0, 1, 0) == 0.75
    one, other = tiny(a.QLearning), tiny(a.QLearning)
    with suggests(TypeError, "in a rule, use step_size or move_toward"):
        one.q[0, 0] += one.alpha * 3.0
    one.q[0, 0] += one.step_size(0, 0) * 3.0
    other.move_toward(0, 0, 3.0)
    assert one.q[0, 0] == other.q[0, 0] == 3
