"""What objects look like in a notebook."""

import dataclasses
import html
import re
import sys
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from helpers import build, trained
from IPython.core.formatters import DisplayFormatter
from matplotlib.figure import Figure

import tabgym
from tabgym.agents import AGENTS, Agent, QLearning
from tabgym.support import progress
from tabgym.training.history import History

HOSTILE = "<b>$5 & \\(x\\) $6"


def page(thing):
    return DisplayFormatter().format(thing)[0]["text/html"]


def rows(thing):
    found = re.findall("<tr>(.*?)</tr>", page(thing))
    cells = (re.findall("<t[dh] .*?>(.*?)</t[dh]>", row) for row in found)
    return [[html.unescape(re.sub("</?span>", "", cell)) for cell in row] for row in cells]


def shop():
    return tabgym.MDP.from_table(
        {
            "state": [HOSTILE, HOSTILE],
            "action": ["wait", "sell"],
            "next_state": ["end", "end"],
            "probability": [1, 1],
            "reward": [1, 3],
        }
    )


def history_of(returns, **more):
    count = len(returns)
    columns = np.array(returns, float), np.full(count, 2), np.arange(count) % 2 == 0
    return dataclasses.replace(History(*columns, 0, 2 * count, "python", None), **more)


def axes():
    return Figure().subplots()


def test_labels_show_as_they_are_written():
    advice = tabgym.recommend([(HOSTILE, "sell", 3.0, "end", True)] * 40, gamma=0.9)
    solution = tabgym.solve(shop(), 0.9)
    assert [HOSTILE, "wait", "end", "1", "1", "True"] in rows(shop())
    assert rows(solution) == [["state", "action", "value"], [HOSTILE, "sell", "3"]]
    assert rows(advice)[1][:4] == [HOSTILE, "sell", "3", "40"]
    for thing in (shop(), solution, advice):
        assert "<b>" not in page(thing)
        assert "color" not in page(thing)
        assert not re.search(r"[$\\](?!</span>)", page(thing))


def test_a_large_model_and_its_solution_show_only_the_first_rows():
    mdp = tabgym.MDP.from_function(lambda s, a: [(1, s, 1, True)], 2000, ["x" * 10_000])
    for thing in (mdp, tabgym.solve(mdp, 0.9), tabgym.solve(mdp, 0.9, horizon=3)):
        assert len(rows(thing)) == 17
        assert "1,984 more" in page(thing)
        assert len(page(thing)) < 20_000


def test_an_agent_shows_its_settings_and_most_visited_states():
    agent = QLearning(gym.spaces.Discrete(5, start=10), gym.spaces.Discrete(2), alpha=0.5)
    assert "alpha=0.5" in page(agent)
    assert not rows(agent)
    for obs in (11, 13, 13):
        agent.update(obs, 1, 4.0, 10, True, False)
    assert rows(agent)[1:] == [["13", "1", "3", "2"], ["11", "1", "2", "1"]]


@pytest.mark.parametrize("cls", AGENTS.values())
def test_every_agent_displays(cls):
    agent = trained(cls, gym.make("FrozenLake-v1"), 5, engine="python")
    assert f"{cls.__name__} after 5 steps" in page(agent)
    assert len(rows(agent)) > 1


def test_an_agent_with_no_table_to_show_still_displays():
    class Bare(Agent):
        def learn(self, *step):
            pass

    env = gym.make("FrozenLake-v1")
    for agent in (
        Bare(env.observation_space, env.action_space),
        build(QLearning, env, max_states=9),
    ):
        agent.update(0, 0, 0.0, 1, False, False)
        assert "after 1 step and 0 episodes" in page(agent)
        assert not rows(agent)


def test_a_grade_says_whether_the_policy_is_optimal():
    agent = build(QLearning, shop().to_env())
    grade = tabgym.grade(agent, shop())
    assert "is not optimal" in page(grade)
    assert [row[1] for row in rows(grade)] == ["2", "3", "1", "2", "3"]
    assert "is optimal" in page(tabgym.grade(tabgym.solve(shop(), 0.9), shop()))


def test_results_show_their_summary():
    mdp = tabgym.MDP.from_dict([[[(1, 1, 7.0, True)]], []])
    results = tabgym.compare(mdp, {HOSTILE: QLearning}, episodes=2, seeds=2, engine="python")
    assert rows(results)[1] == [HOSTILE, "2", "0", "7", "7", "7"]


def test_check_agent_shows_that_it_passed():
    passed = tabgym.check_agent(QLearning)
    assert "QLearning passed all 10 checks" in page(passed)
    assert "No ignored masks" in page(passed)
    assert "passed" in DisplayFormatter().format(passed)[0]["text/plain"]
    assert isinstance(passed, list)
    assert "ignored masks" in passed


def test_a_history_shows_each_fifth_of_its_episodes():
    shown = rows(history_of(range(10)))
    assert shown[0] == ["Mean return", "4.5"]
    assert shown[-1] == ["9 to 10", "8.5", "2", "50.0%"]
    assert "0 episodes" in page(history_of([]))


def test_a_history_plots_the_mean_of_its_latest_returns():
    ax = axes()
    assert history_of([0, 2, 4, 12]).plot(ax=ax, smooth=2) is ax
    assert ax.lines[0].get_xydata().tolist() == [[1, 0], [2, 1], [3, 3], [4, 8]]
    history_of([]).plot("episode", ax=ax, smooth=2)
    assert ax.lines[0].get_color() != ax.lines[1].get_color()
    with pytest.raises(ValueError, match="smooth must be at least 1"):
        history_of([1]).plot(ax=ax, smooth=0)


def test_a_long_history_plots_few_points_and_keeps_its_extremes():
    returns = np.zeros(100_000)
    returns[12_345] = -50
    ax = history_of(returns).plot(ax=axes())
    assert len(ax.lines[0].get_xdata()) == 1000
    assert ax.lines[0].get_xdata()[-1] == 100_000
    assert ax.collections[0].get_paths()[0].vertices[:, 1].min() == -50


def test_a_history_with_no_episodes_plots_the_reward_a_step():
    history = history_of([], steps=20, checkpoints=np.array([10, 20]), totals=np.array([10.0, 40]))
    assert history.plot(ax=axes()).lines[0].get_xydata().tolist() == [[10, 1], [20, 3]]
    assert history.plot(ax=axes(), smooth=2).lines[0].get_ydata().tolist() == [1, 2]
    assert history.to_frame()["mean_reward"].tolist() == [1, 3]


@pytest.mark.parametrize(("show", "last"), [(True, "Training 100%"), (None, "")])
def test_the_bars_of_a_cell_share_one_output(monkeypatch, capsys, show, last):
    outputs, drawn = [], []

    def display(data, **how):
        outputs.append(data)
        return SimpleNamespace(update=lambda data, raw: drawn.append(data["text/plain"]))

    shell = SimpleNamespace(kernel=None, execution_count=object())
    monkeypatch.setattr(sys.modules["IPython"], "get_ipython", lambda: shell)
    monkeypatch.setattr(sys.modules["IPython.display"], "display", display)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 1000)
    for _ in range(3):
        with progress.progress_bar("Training", 100, show) as report:
            for done in range(1, 101):
                report(done)
    assert len(outputs) == 1
    assert drawn == ["Training 1%", last] * 3
    assert capsys.readouterr() == ("", "")


def test_runs_that_share_axes_are_named_and_not_flattened_by_their_first_episodes():
    ax = history_of([-3000, *[-20, -10] * 100]).plot(ax=axes(), smooth=100, label="_$a$")
    history_of([-30, -40] * 100).plot(ax=ax, smooth=100, label="b")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_$a$", "b"]
    assert -100 < ax.get_ylim()[0] < -45
    assert len(ax.legend(["a", "b"]).get_lines()) == 2
