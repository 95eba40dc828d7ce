"""What a study's figures and the command's report show."""

import json
import shlex
from functools import partial
from itertools import combinations
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import tabgym
from tabgym import plots
from tabgym.cli import main

compare = partial(tabgym.compare, seeds=2, episodes=2, jobs=1, engine="python")
SOURCE = """
import tabgym

def choice(prize=1):
    return tabgym.MDP.from_dict([[[(1, 0, 0, True)], [(1, 0, prize, True)]]])

class Always:
    def __init__(self, observation_space, action_space, action=0, seed=None):
        self.action = action

    def act(self, obs, greedy=False):
        return self.action

    def update(self, *step):
        pass
"""


def paying(prize=3):
    return tabgym.MDP.from_dict([[[(1, 0, prize, True)]]])


@pytest.fixture(scope="module")
def crowded():
    envs = dict.fromkeys(["tabgym/CliffWalking-v0", "a label with many words in it", "c"], paying)
    return compare(envs, "sarsa", {"alpha": [k / 11 for k in range(1, 12)]})


def assert_readable(figure):
    """There is one legend, and it, the titles and the axes are apart and within the figure."""
    figure.draw_without_rendering()
    (legend,) = [*figure.legends, *filter(None, (ax.get_legend() for ax in figure.axes))]
    boxes = [x.get_window_extent() for x in (legend, *figure.axes)]
    boxes += [ax.title.get_window_extent() for ax in figure.axes]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert len(legend.get_texts()) == 11


@pytest.mark.parametrize("layout", ["constrained", None])
def test_panels_on_given_axes(crowded, layout):
    figure = Figure((7, 2.4), layout=layout)
    axes = crowded.plot(ax=figure.subplots(1, 3))
    assert_readable(figure)
    assert [ax.get_title().split() for ax in axes] == [p.env.split() for p in crowded.parts]
    assert figure.legends[0].get_title().get_text() == "Mean and 95% interval, 2 seeds"


def test_a_long_legend_leaves_a_small_plot_clear(crowded):
    figure = Figure((3.4, 2.6), layout="constrained")
    crowded.on(0).plot(ax=figure.subplots())
    assert_readable(figure)


def test_plots_share_a_legend_only_if_it_is_the_same(crowded):
    figure = Figure((12, 4))
    first, second, third = figure.subplots(1, 3)
    crowded.on(0).plot(ax=first), crowded.on(1).plot(ax=second)
    compare(paying, "q-learning", {"alpha": [k / 9 for k in range(1, 10)]}).plot(ax=third)
    assert (len(figure.legends), second.get_legend()) == (1, None)
    assert len(third.get_legend().get_texts()) == 9


def test_an_agent_without_the_parameter_is_a_level_line():
    results = compare(paying, ["sarsa", "dyna-q"], {"planning_steps": [1, 2]})
    level, swept = plots.parameter_study(results, "planning_steps", ax=Figure().subplots()).lines
    assert (level.get_label(), list(level.get_ydata())) == ("Sarsa", [3, 3])
    assert (swept.get_label(), list(swept.get_xdata())) == ("DynaQ", [1, 2])


@pytest.mark.parametrize(
    ("settings", "scale"),
    [
        ([1, 0.01, 0.1], "log"),
        ([0, 0.01, 0.1, 1], "symlog"),
        ([0.1, 0.5, 1], "linear"),
        ([0.01, 0.25, 0.5, 0.75, 1], "linear"),
        ([0], "linear"),
    ],
)
def test_the_axis_suits_the_settings(settings, scale):
    results = compare(paying, "sarsa", {"epsilon": settings})
    assert plots.parameter_study(results, "epsilon", ax=Figure().subplots()).get_xscale() == scale


def command(options, capsys):
    Path("own.py").write_text(SOURCE)
    line = "compare own.py:choice -a own.py:Always -p action=0,1 --seeds 2 --episodes 2 --best"
    assert main(shlex.split(f"{line} --jobs 1 --engine python {options}")) == 0
    return capsys.readouterr()


def test_each_environment_has_its_own_best_by_a_metric_with_no_common_scale(capsys):
    options = "--sweep prize=-1,1 --metric regret --last 1"
    printed, warned = command(options, capsys)
    assert not warned
    assert "(prize=-1): Always (action=0), which scores 0 " in printed
    assert "(prize=1): Always (action=1), which scores 0 " in printed
    assert "Over all environments: return an episode in the last 1 episode\n" in printed
    winners = json.loads(command(f"{options} --json", capsys).out)["best_on_each"]
    assert [each["best"]["configuration"]["action"] for each in winners] == [0, 1]


@pytest.mark.filterwarnings("default:there is no table")
def test_returns_have_one_best_unless_an_environment_has_no_scale(capsys):
    printed = command("--sweep prize=2,4", capsys).out
    assert "Best: Always (action=1), which scores 1 [1, 1] over all environments" in printed
    printed, warned = command("--sweep prize=0,4", capsys)
    assert "(prize=4): Always (action=1), which scores 4 " in printed
    assert "cannot be normalised" in warned
    assert "anchors=" not in warned
