import json
import shlex
from functools import partial
from pathlib import Path

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import tabgym
from tabgym import MDP, plots
from tabgym.cli import main
from tabgym.experiments import scheduling
from tabgym.experiments.results.aggregates import interquartile_mean

compare = partial(tabgym.compare, seeds=3, jobs=1, engine="python")
pytestmark = pytest.mark.usefixtures("in_empty_folder")


def choice(prize=4.0, ends=True):
    """One state, in which the three actions pay 0, half of the prize and all of it."""
    return MDP.from_function(
        lambda s, a: [(1.0, s, prize * a / 2, ends)], actions=[0, 1, 2], start=0
    )


def maze():
    """Action 2 leaves, for a reward of 1. Any policy that tries it earns the same in the end."""
    return MDP.from_function(
        lambda s, a: [(1.0, s, float(a == 2), a == 2)], actions=[0, 1, 2], start=0
    )


class Always:
    def __init__(self, observation_space, action_space, action=2, seed=None):
        self.action = action

    def act(self, obs):
        return self.action

    def update(self, *transition):
        pass


@pytest.fixture
def study():
    return compare(choice, Always, {"action": [0, 1, 2]}, env_params={"prize": [4, 10]}, episodes=4)


def test_each_environment_runs_as_it_would_alone():
    envs, run = ["FrozenLake-v1", "tabgym/DynaMaze-v0"], partial(compare, agents="sarsa", steps=300)
    both = run(envs, metrics="gap", checkpoints=2)
    assert list(both.summary()["env"]) == envs
    for place, env in enumerate(envs):
        alone = run(env, metrics="gap", checkpoints=2)
        np.testing.assert_array_equal(both.on(env).returns, alone.returns)
        np.testing.assert_array_equal(both.values("gap")[place], alone.values("gap")[0])
        assert (both.to_frame()["env"] == env).sum() == len(alone.to_frame())


def test_tables_of_a_sweep(study):
    assert list(study.summary()["prize"]) == [4, 4, 4, 10, 10, 10]
    assert list(study.summary()["mean"]) == [0, 2, 4, 0, 5, 10]
    assert list(study.differences("Always (action=1)")["mean"]) == [-2, 2, -5, 5]
    assert list(study.aggregate()["iqm"]) == pytest.approx([-1, 0, 1])
    best = study.best()
    assert (best.configuration["action"], best.score) == (2, pytest.approx(1))
    assert list(best.fresh.seeds) == [3, 4, 5]
    assert study.on(1).best().score == 10


@pytest.mark.parametrize(
    ("env", "how", "anchors"),
    [
        (partial(choice, ends=False), {"steps": 20}, (True, 2, 4)),
        (partial(choice, ends=False), {"episodes": 2, "max_episode_steps": 5}, (False, 10, 20)),
        (choice(ends=False).to_env(3), {"steps": 20}, (False, 6, 12)),
        (maze, {"episodes": 2}, (True, 1 / 3, 1)),
    ],
)
def test_the_scale_is_that_of_the_problem_that_ran(env, how, anchors):
    results = compare([env], Always, **how)
    assert np.hstack(results.on(0).anchors) == pytest.approx(np.hstack(anchors))
    assert results.normalised_scores() == pytest.approx(1)
    assert results.normalised_scores(last=2) == pytest.approx(1)


def test_each_seed_of_a_bandit_has_its_own_scale():
    results = compare(["tabgym/Bandit-v0"], Always, {"action": range(10)}, episodes=1)
    bandit = gym.make("tabgym/Bandit-v0")
    for seed in range(3):
        bandit.reset(seed=seed)
        means = tabgym.solve(bandit, horizon=1).q[0]
        assert results.on(0).anchors.random[seed] == pytest.approx(means.mean())
        assert results.on(0).anchors.optimal[seed] == pytest.approx(means.max())


def test_a_world_with_no_scale_keeps_its_runs_and_takes_anchors():
    results = compare({"flat": partial(choice, 0)}, Always, episodes=2)
    with pytest.raises(ValueError, match=r"flat cannot be normalised.*anchors="):
        results.aggregate()
    assert results.aggregate(anchors={"flat": (-1, 3)})["iqm"][0] == 0.25


def test_failed_runs_count_as_random():
    with pytest.warns(tabgym.errors.FailedRunWarning):
        results = compare([choice, choice], Always, {"action": [2, 7]}, episodes=1)
    assert list(results.summary()["failed"]) == [0, 3, 0, 3]
    assert results.aggregate()[["iqm", "unscored"]].to_numpy().tolist() == [[1, 0], [0, 6]]


def test_the_interquartile_mean_and_its_interval():
    assert interquartile_mean(np.array([[-99.0, 1, 2, 3], [6, 0, 7, 99]]))[0] == 3
    # Environments are not drawn again, so those whose seeds agree leave no doubt.
    assert interquartile_mean(np.repeat([[0.0], [1.0]], 4, axis=1)) == (0.5, 0.5, 0.5)
    # The interquartile mean of n even draws from (0, 1) has a variance of 1 / 6n.
    _, low, high = interquartile_mean(np.linspace(0, 1, 400)[None])
    assert (high - low) / 2 == pytest.approx(1.96 / np.sqrt(6 * 400), rel=0.1)


def test_saving(study):
    study.save("study.npz")
    loaded = tabgym.Results.load("study.npz")
    pd.testing.assert_frame_equal(loaded.to_frame(), study.to_frame())
    pd.testing.assert_frame_equal(loaded.aggregate(), study.aggregate())


def test_resuming(monkeypatch):
    run = partial(compare, choice, "sarsa", episodes=5, out="runs")
    first = run(env_params={"prize": [1, 2]})
    monkeypatch.delattr(scheduling, "run_batch")
    np.testing.assert_array_equal(run(env_params={"prize": [1, 2]}).returns, first.returns)
    for other in ({"prize": [1, 3]}, None):
        with pytest.raises(ValueError, match="different experiment"):
            run(env_params=other)


def test_plots(study):
    panels = study.plot()
    assert [ax.get_title() for ax in panels] == ["choice (prize=4)", "choice (prize=10)"]
    assert [line.get_ydata()[0] for line in panels[1].lines] == [0, 5, 10]
    lines = plots.parameter_study(study, "prize").lines
    assert [list(line.get_ydata()) for line in lines] == [[0, 0], [2, 5], [4, 10]]
    assert len(plots.parameter_study(study, "action")) == 2
    dots = plots.aggregate_scores(study).lines[1::2]
    assert [dot.get_xdata()[0] for dot in dots] == pytest.approx([-1, 0, 1])
    plt.close("all")


@pytest.mark.parametrize(
    ("env", "how", "message"),
    [
        ([], {}, "at least one environment"),
        (choice, {"env_params": {"prize": []}}, "is empty"),
        (choice, {"env_params": {"prize": range(10**12)}}, "past the limit"),
        (choice, {"env_params": {"prize": [1]}, "env_options": {"prize": 2}}, "fixed and swept"),
        ("tabgym/Forest-v0", {"env_params": {"fire": [0, 7]}}, "fire"),
    ],
)
def test_bad_studies_are_refused_before_any_run(env, how, message):
    with pytest.raises(ValueError, match=message):
        compare(env, "sarsa", episodes=1, out="runs", **how)
    assert not Path("runs").exists()


def test_solve_each():
    table = tabgym.solve_each(choice, {"prize": [1, 3]}, env_options={"ends": False}, gamma=0.5)
    assert list(table["start_value"]) == pytest.approx([2, 6])
    table = tabgym.solve_each({"a": choice(5), "b": maze}, criterion="average")
    assert dict(zip(table["env"], table["gain"], strict=True)) == pytest.approx({"a": 5, "b": 1})


def test_commands(capsys):
    def run(line, status=0):
        assert main(shlex.split(line)) == status
        return capsys.readouterr()[status]

    # Without fires, waiting pays 4 on every step from the second on.
    forest = "solve tabgym/Forest-v0 -o ages=2 --gamma 0.5"
    rows = json.loads(run(f"{forest} --sweep fire=0,1 --json --csv all.csv"))["sweep"]
    assert [row["start_value"] for row in rows] == pytest.approx([4, 0])
    assert list(pd.read_csv("all.csv")["fire"]) == [0, 0, 1, 1]
    assert "--sweep" in run(f"{forest} -o fire=0,1", status=1)
    many = ",".join(map(str, range(2, 99)))
    assert "panels" in run(f"compare tabgym/Forest-v0 --sweep ages={many} --plot a.png", status=1)
    lakes = "compare FrozenLake-v1 FrozenLake8x8-v1 --sweep is_slippery=true,false"
    report = json.loads(run(f"{lakes} --seeds 2 --episodes 2 --jobs 1 --engine python --json"))
    assert [row["is_slippery"] for row in report["summary"]] == [True, True, False, False] * 2
    assert [row["runs"] for row in report["aggregate"]] == [8, 8]
