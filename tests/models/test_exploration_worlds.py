"""The reference values come from a linear programme and from backward induction."""

import gymnasium as gym
import pytest

import tabgym


@pytest.mark.parametrize(
    ("name", "options", "gamma", "value", "within"),
    [
        ("RiverSwim", {}, 0.99, 37.855, 5e-4),
        ("RiverSwim", {"length": 12}, 0.99, 31.063, 5e-4),
        ("DeepSea", {"size": 20}, 0.99, 0.81706, 5e-6),
        ("DeepSea", {"size": 7, "map_seed": 3}, 1, 0.99, 1e-9),
        ("Forest", {}, 0.96, 26.83, 5e-3),
    ],
)
def test_the_optimal_values(name, options, gamma, value, within):
    solution = tabgym.solve(gym.make(f"tabgym/{name}-v0", **options), gamma)
    assert solution.start_value == pytest.approx(value, abs=within)


@pytest.mark.parametrize(("name", "gain"), [("RiverSwim", 0.428622), ("Forest", 1.549682)])
def test_the_optimal_gains(name, gain):
    solution = tabgym.solve(f"tabgym/{name}-v0", criterion="average")
    assert solution.gain == pytest.approx(gain, abs=5e-7)


def test_the_best_return_of_twenty_steps_in_the_river():
    solution = tabgym.solve("tabgym/RiverSwim-v0", 1, horizon=20)
    assert solution.start_value == pytest.approx(3.397264, abs=5e-7)


def test_the_map_seed_decides_which_action_goes_right():
    env, other = (gym.make("tabgym/DeepSea-v0", size=5, map_seed=s).unwrapped for s in (0, 1))
    assert (env.right != other.right).any()
    env.reset(seed=0)
    steps = [env.step(action)[:3] for action in env.right.diagonal()]
    assert steps == [*((cell, -0.002, False) for cell in (6, 12, 18, 24)), (25, 0.998, True)]
