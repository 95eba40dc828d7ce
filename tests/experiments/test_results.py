import csv
import io
from pathlib import Path

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pytest
from helpers import ROOT
from pytest import approx  # noqa: PT013
from scipy import stats

import tabgym
from tabgym import plots
from tabgym.agents import QLearning, Sarsa

RISKY = ["=1+1", "@SUM(A1)", "_hidden", r"$\broken{$", 'a,"b"\nc']


def run(agents=(Sarsa, QLearning), **options):
    params = {"alpha": [0.5, 0.1]}
    return tabgym.compare("tabgym/Gridworld4x4-v0", agents, params, seeds=6, episodes=8, **options)


def interval(sample):
    return approx(tuple(stats.ttest_1samp(sample, 0).confidence_interval()))


@pytest.fixture(scope="module")
def results():
    return run(metrics="gap", checkpoints=2)


@pytest.fixture
def ax():
    yield plt.subplots()[1]
    plt.close("all")


def test_intervals_are_students(results):
    scores = results.returns[..., -3:].mean(axis=2)
    row, paired = results.summary(last=3).loc[1], results.differences(0, last=3).loc[2]
    assert (row["mean"], paired["mean"]) == approx(
        (scores[1].mean(), (scores[2] - scores[0]).mean())
    )
    assert (row.ci_low, row.ci_high) == interval(scores[1])
    assert (paired.ci_low, paired.ci_high) == interval(scores[2] - scores[0])


def test_the_best_is_scored_on_fresh_seeds(results):
    best = results.best()
    assert best.configuration == results.configurations[results.returns.mean(axis=(1, 2)).argmax()]
    assert best.fresh.seeds.tolist() == list(range(6, 12))
    assert best.score == approx(best.fresh.returns.mean())
    assert results.best("length").configuration == best.configuration


def test_the_frame_is_tidy(results):
    frame = results.to_frame()
    assert list(frame) == ["agent", "alpha", "seed", "episode", "return", "length"]
    row = frame.query("agent == 'QLearning' and alpha == 0.1 and seed == 4 and episode == 2")
    assert row["return"].item() == results.returns[3, 4, 1]
    assert results.to_frame("checkpoint")["episode"].tolist() == [4, 8] * 24


def test_dropping_the_runs_keeps_the_same_means(results):
    lean = run(keep_runs=False)
    assert lean.summary().equals(results.summary())
    assert lean.curve(1)[1] == approx(results.returns[1].mean(axis=0))
    with pytest.raises(ValueError, match="keep_runs"):
        lean.to_frame()


def test_saving_and_loading(results):
    results.save("r.npz")
    loaded = tabgym.Results.load("r.npz")
    assert loaded.to_frame("checkpoint").equals(results.to_frame("checkpoint"))
    assert loaded.summary().equals(results.summary())
    assert tabgym.load("r.npz").summary().equals(results.summary())
    with pytest.raises(ValueError, match="'results', not 'agent'"):
        tabgym.load("r.npz", tabgym.agents.QLearning)


def test_format_1_still_opens():
    """The sample is of a one-step world that pays 8, with two values of α, seeds and episodes."""
    loaded = tabgym.Results.load(ROOT / "tests/formats/1/results.npz")
    assert loaded.labels == ["QLearning (alpha=0.5)", "QLearning (alpha=1)"]
    assert loaded.returns.tolist() == [[[8, 8]] * 2] * 2
    assert loaded.values("value_error")[:, 0].tolist() == [[4, 2], [0, 0]]
    assert loaded.summary("value_error")["mean"].tolist() == [3, 0]


def test_labels_stay_text(ax):
    labelled = tabgym.compare(
        "tabgym/RandomWalk5-v0", dict.fromkeys(RISKY, Sarsa), seeds=2, episodes=1
    )
    labelled.to_csv("r.csv")
    rows = list(csv.DictReader(io.StringIO(Path("r.csv").read_bytes().decode())))
    assert [row["agent"] for row in rows[::2]] == ["'=1+1", "'@SUM(A1)", *RISKY[2:]]
    labelled.plot(ax=ax).figure.savefig("r.png")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == RISKY


def test_learning_curves_show_the_mean_and_its_band(results, ax):
    assert results.plot(ax=ax) is ax
    assert ax.lines[2].get_ydata() == approx(results.returns[2].mean(axis=0))
    x, y = ax.collections[2].get_paths()[0].vertices.T
    assert (y[x == 3].min(), y[x == 3].max()) == interval(results.returns[2, :, 2])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Episode", "Return per episode")


def test_a_parameter_study_has_a_line_for_each_agent(results, ax):
    plots.parameter_study(results, "alpha", ax=ax)
    assert [line.get_label() for line in ax.lines] == ["Sarsa", "QLearning"]
    assert list(ax.lines[1].get_xdata()) == [0.1, 0.5]
    assert ax.lines[1].get_ydata() == approx(results.returns[[3, 2]].mean(axis=(1, 2)))


def test_a_value_map_points_the_right_way(ax):
    env = gym.make("tabgym/Grid-v0", rows=["S#G", "..."])
    solution = tabgym.solve(env, 0.5)
    plots.value_map(env, solution.v, solution.policy, ax)
    assert ax.images[1].get_array().compressed() == approx([1 / 8, 1 / 4, 1 / 2, 1])
    assert np.c_[ax.collections[0].V, ax.collections[0].U].tolist() == [
        [1, 0],
        [0, 1],
        [0, 1],
        [-1, 0],
    ]


def test_the_blackjack_chart(ax):
    env = gym.make("Blackjack-v1")
    usable, hard = plots.blackjack_policy(env, tabgym.solve(env, 1).policy)
    assert (12 + usable.collections[0].get_array().sum(axis=0)).tolist() == [19, *[18] * 7, 19, 19]
    assert (12 + hard.collections[0].get_array().sum(axis=0))[:4].tolist() == [17, 13, 13, 12]
