import gymnasium as gym
import pytest

import tabgym
from tabgym.agents import QLearning

ID = "tabgym/Gridworld4x4-v0"
FORMS = {"id": lambda: ID, "model": lambda: gym.make(ID).unwrapped.mdp}


def results_on(problem):
    env = gym.make(ID)
    agent = QLearning(env.observation_space, env.action_space, seed=0)
    return (
        tabgym.train(agent, problem, 30, seed=0).returns.tolist(),
        tabgym.evaluate(agent, problem, 3, seed=0, max_episode_steps=9).returns.tolist(),
        tabgym.grade(agent, problem).value,
        tabgym.solve(problem).v.tolist(),
        tabgym.planning.ValueIteration(problem).solve().start_value,
        tabgym.watch(agent, problem, steps=2, seed=0, record="a.gif").steps,
        tabgym.compare(problem, "sarsa", seeds=2, episodes=3, out=None).summary()["mean"].tolist(),
    )


@pytest.mark.parametrize("form", FORMS)
def test_an_environment_an_id_and_a_model_are_taken_alike(form, in_empty_folder):
    assert results_on(FORMS[form]()) == results_on(gym.make(ID))


def test_a_word_is_not_a_flag():
    env = gym.make(ID)
    with pytest.raises((TypeError, ValueError), match="use_mask"):
        tabgym.grade(QLearning(env.observation_space, env.action_space), env, use_mask="no")


def test_a_folder_tells_built_problems_apart(in_empty_folder):
    def compare(**options):
        env = gym.make("FrozenLake-v1", **options)
        return tabgym.compare(env, "sarsa", seeds=2, episodes=3, out="runs")

    assert compare().summary().equals(compare().summary())
    with pytest.raises(ValueError, match="environment"):
        compare(is_slippery=False)
