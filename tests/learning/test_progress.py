"""Callbacks by the step, and the history of a task that never ends."""

import math

import pytest
from helpers import build

import tabgym
from tabgym.agents import QLearning


def train(ends=False, **options):
    """The rewards are 1, 3, 1, 3 and so on."""
    env = tabgym.MDP.from_dict([[[(1, 1, 1, False)]], [[(1, 0, 3, ends)]]], start=0).to_env()
    return tabgym.train(build(QLearning, env), env, **options)


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_a_callback_every_three_steps(engine):
    calls = []
    history = train(steps=7, callback=calls.append, every=3, engine=engine)
    assert calls == [(3, 0, 5, 5 / 3), (6, 0, 12, 7 / 3)]
    assert history.mean_reward == 13 / 7
    assert history.mean_rewards.tolist() == [1, 3, 1, 3, 1, 3, 1]


def test_it_counts_episodes_and_may_stop_the_run():
    calls = []
    assert train(True, episodes=4, callback=calls.append, every=3).mean_reward == 2
    assert [call.episodes for call in calls] == [1, 3]
    history = train(steps=1000, callback=lambda now: now.steps == 25, every=5)
    assert history.to_frame().to_dict("list") == {
        "step": [10, 20, 25],
        "reward": [20, 40, 49],
        "mean_reward": [2, 2, 1.8],
    }


def test_a_frame_of_episodes_and_an_empty_history():
    assert train(True, steps=5).to_frame().to_numpy().tolist() == [[1, 4, 2, True], [2, 4, 2, True]]
    assert math.isnan(train(steps=0).mean_reward)
    assert train(steps=0).to_frame().empty


@pytest.mark.parametrize("options", [{"every": 5}, {"every": 0, "callback": print}])
def test_a_useless_interval_is_refused(options):
    with pytest.raises(ValueError, match="every"):
        train(steps=9, **options)
