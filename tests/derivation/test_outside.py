"""Other people's environments are solved, graded, and trained on with the same bits compiled."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import build
from scipy.stats import poisson

import tabgym
from tabgym.agents import QLearning

MAKERS = pytest.importorskip("outside_envs", reason="it needs other people's packages").MAKERS
GAMMA = 0.9


def best(problem):
    return tabgym.solve(problem, GAMMA).start_value


def path_value(steps, each, last):
    return sum(each * GAMMA**t for t in range(steps - 1)) + last * GAMMA ** (steps - 1)


def shaped_lake():
    table = gym.make("FrozenLake8x8-v1").unwrapped.P
    return tabgym.MDP.from_function(
        lambda s, a: [(p, after, 10 * r - 0.01, end) for p, after, r, end in table[s][a]], 64, 4
    )


def sticky_cliff():
    table = gym.make("CliffWalking-v1").unwrapped.P

    def transitions(state, action):
        cell, last = state
        for p, taken in ((0.75, action), (0.25, action if last is None else last)):
            ((_, after, reward, ended),) = table[cell][taken]
            yield p, (int(after), taken), reward, ended

    states = [(cell, last) for cell in range(48) for last in (None, 0, 1, 2, 3)]
    return tabgym.MDP.from_function(transitions, states, 4, (36, None))


def fickle_taxi():
    """Three passengers in ten pick another destination when the taxi first moves with them."""
    taxi = gym.make("Taxi-v4").unwrapped

    def transitions(state, action):
        before, fickle = state
        ((_, after, reward, ended),) = taxi.P[before][action]
        *cell, passenger, goal = taxi.decode(before)
        *new_cell, _, _ = taxi.decode(after)
        if fickle and passenger == 4 and cell != new_cell:
            for other in set(range(4)) - {goal}:
                yield 1 / 3, (taxi.encode(*new_cell, 4, other), False), reward, ended
        else:
            yield 1, (after, fickle), reward, ended

    start = {
        (state, fickle): p * (0.3 if fickle else 0.7)
        for state, p in enumerate(taxi.initial_state_distrib)
        for fickle in (False, True)
    }
    return tabgym.MDP.from_function(transitions, list(start), 6, start)


def shop():
    def transitions(state, order):
        stock, day = min(state[0] + order, 6), state[1]
        mean = 4.0 if day == 2 else 1.5
        for sold in range(stock + 1):
            p = poisson.pmf(sold, mean) if sold < stock else poisson.sf(sold - 1, mean)
            yield p, (stock - sold, (day + 1) % 3), 3 * sold - order - 0.1 * (stock - sold), False

    states = [(stock, day) for stock in range(7) for day in range(3)]
    return tabgym.MDP.from_function(transitions, states, 4, (2, 0))


def classic_model(name):
    core = MAKERS[name]().unwrapped

    def transitions(state, action):
        after, rewards, ended, chances = core.model(state, action)
        return zip(chances, map(int, after), rewards, map(bool, ended), strict=True)

    sizes = int(core.observation_space.n), int(core.action_space.n)
    return tabgym.MDP.from_function(transitions, *sizes, core.reset(seed=0)[0])


OPTIMA = {
    "fickle Taxi": lambda: best(fickle_taxi()),
    "TransformReward": lambda: best(shaped_lake()),
    "TransformObservation": lambda: best(gym.make("FrozenLake-v1")),
    "StickyAction": lambda: best(sticky_cliff()),
    "gym-classics gridworld": lambda: best(classic_model("gym-classics gridworld")),
    "gym-classics cliff": lambda: best(classic_model("gym-classics cliff")),
    "gym-simplegrid, fixed goal": lambda: path_value(6, -0.1, 1),
    "MiniGrid Empty": lambda: path_value(5, 0, 1 - 0.9 * 5 / 100),
    "shop": lambda: best(shop()),
}


@pytest.mark.parametrize("name", [name for name in MAKERS if "DoorKey" not in name])
def test_solved_graded_and_the_same_bits_compiled(name):
    env = MAKERS[name]()
    optimum = best(env)
    if name in OPTIMA:
        assert optimum == pytest.approx(OPTIMA[name](), abs=1e-7)

    real, compiled = (build(QLearning, env, gamma=GAMMA, epsilon=0.3) for _ in range(2))
    expected = tabgym.train(real, MAKERS[name](), steps=2000, seed=1, engine="python")
    found = tabgym.train(compiled, env, steps=2000, seed=1, engine="compiled")
    assert real.q.any()
    assert np.array_equal(compiled.q, real.q)
    assert np.array_equal(found.returns, expected.returns)

    grade = tabgym.grade(compiled, env)
    assert grade.optimum == pytest.approx(optimum, abs=1e-7)
    assert grade.gap >= -1e-7
    if name != "StickyAction":  # The cliff has no time limit.
        returns = tabgym.evaluate(compiled, env, 40, seed=2).returns
        # A sample can miss a success whose chance is up to about 5 in its size.
        missed = 5 / 40 * abs(grade.best_score - returns.mean())
        allowed = 4 * returns.std() / 40**0.5 + missed + 1e-9
        assert grade.score == pytest.approx(returns.mean(), abs=allowed)
