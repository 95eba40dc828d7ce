"""Logs and tables as people keep them: each is read rightly, or refused with advice that works."""

import json
import pickle
import shlex
from collections import namedtuple
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Dict, Discrete, MultiDiscrete, Tuple
from suggesting import suggested, suggests

import tabgym
from tabgym import MDP
from tabgym.cli import main
from tabgym.layout.parts import parts_of_labels
from tabgym.readers.logs.log import read_log
from tabgym.readers.typos import first_typo

COLUMNS = ["state", "action", "reward", "next_state"]
Pump = namedtuple("Pump", "wear season")


@pytest.fixture(autouse=True)
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(line, fails=False):
        assert bool(main(shlex.split(line))) == fails
        printed = capsys.readouterr()
        return printed.err if fails else printed.out

    return command


def written(text):
    Path("sheet.csv").write_text(text, encoding="utf-8")
    return "sheet.csv"


class Alternates(gym.Env):
    """The state alternates between 0 and 1, and naming it pays 1."""

    def __init__(self, space, show):
        self.observation_space, self.action_space, self.show = space, Discrete(2), show

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0
        return self.show(0), {}

    def step(self, action):
        reward, self.state = float(action == self.state), 1 - self.state
        return self.show(self.state), reward, False, False, {}


PAIR = MultiDiscrete([2, 2])
FORMS = {
    "dict": (Dict(b=Discrete(2), a=Discrete(2)), lambda s: {"b": np.int64(s), "a": 1}),
    "array": (PAIR, lambda s: np.array([s, 1])),
    "matrix": (MultiDiscrete([[2], [2]]), lambda s: np.array([[s], [1]])),
    "tuple": (Tuple([Discrete(2)] * 2), lambda s: (s, np.int64(1))),
    "nested": (Dict(at=Tuple([PAIR, Discrete(1)])), lambda s: {"at": (np.array([s, 1]), 0)}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("in_file", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_advice_from_composite_observations_can_be_followed(form, in_file):
    space, show = FORMS[form]
    steps = [(0, 0), (1, 1), (0, 1), (1, 0)] * 20
    log = [(show(s), a, float(a == s), show(1 - s)) for s, a in steps]
    if in_file:
        pd.DataFrame(log, columns=COLUMNS).to_csv(log_path := "log.csv", index=False)
    tabgym.recommend(log_path if in_file else log, 0.5).save("advice.npz")
    advice, env = tabgym.load("advice.npz"), Alternates(space, show)
    assert [advice.act(show(s)) for s in (0, 1)] == [0, 1]
    assert tabgym.evaluate(advice, env, episodes=1, max_episode_steps=20).returns[0] == 20
    if not in_file:
        assert tabgym.grade(advice, env).value == pytest.approx(2)
        assert tabgym.solve(tabgym.estimate_mdp(log), 0.5).act(show(1)) == 1


# The best action depends on both columns, and following it is worth 2 at a discount of a half.
SPANNING = "Wear,Wet,action,reward,Wear after,Wet after\n" + 20 * (
    "low,0,run,1,low,1\nlow,1,fix,1,high,1\nhigh,1,run,1,low,0\n"
    "low,0,fix,0,low,1\nlow,1,run,0,high,1\nhigh,1,fix,0,low,0\n"
)
SPANS = {"state": ["Wear", "Wet"], "next_state": ["Wear after", "Wet after"]}
BEST = {("high", 1): "run", ("low", 0): "run", ("low", 1): "fix"}


def test_a_state_may_span_several_columns(command):
    path = written(SPANNING)
    options = " ".join(f"--column '{role}={name}'" for role in SPANS for name in SPANS[role])
    command(f"recommend {path} {options} --save advice.npz")
    table = pd.read_csv(path).head(6).assign(p=1)
    table.to_csv("table.csv", index=False)
    command(f"""solve table.csv -o "columns={SPANS}" -o "start=('low', 1)" --save best.npz""")
    for decisions in (
        tabgym.load("advice.npz"),
        tabgym.load("best.npz"),
        tabgym.recommend(pd.read_csv(path), columns=SPANS),
        tabgym.solve(MDP.from_table(table, columns=SPANS)),
    ):
        assert {state: decisions.act(state) for state in decisions.state_labels} == BEST


def test_a_space_numbers_a_state_of_several_columns():
    log = {"y": [2], "x": [1], "a": [0], "r": [0], "y2": [None], "x2": [None]}
    for space, index in (MultiDiscrete([3, 2]), 2 * 2 + 1), (Dict(x=Discrete(2), y=Discrete(3)), 5):
        read = read_log(log, {"state": ["y", "x"], "next_state": ["y2", "x2"]}, space)
        assert (read.state.tolist(), read.next_state.tolist()) == ([index], [-1])


def test_columns_that_mean_nothing(command):
    path = written(SPANNING)
    with suggests(ValueError, "name as many columns for each, in the same order"):
        read_log(path, SPANS | {"next_state": "Wear after"})
    with suggests(ValueError, "name the columns of both in the same order"):
        read_log(path, SPANS | {"state": ["Wet", "Wear"]})
    with suggests(ValueError, "has a column twice"):
        read_log(path, SPANS | {"state": ["Wear", "wear"]})
    error = command(f"recommend {path} --column reward=reward --column r=Wet", fails=True)
    suggested("is one column: choose one of", error)
    assert read_log(path, SPANS | {"reward": "reward"}).state_labels == list(BEST)
    with pytest.raises(ValueError, match=r"row 2 .*next_state \(Wet after\) is an empty cell"):
        read_log(written(SPANNING.replace("low,1\n", "low,\n", 1)), SPANS)


COSTS = """state,action,next_state,probability,reward
worn,run,failed,1,-1
worn,fix,worn,1,-2
failed,run,failed,1,-10
"""


def test_a_mistyped_next_state_is_not_a_free_ending(command):
    path = written(COSTS.replace("failed", "faild", 1))
    with suggests(ValueError, "or if the ending is meant, give terminal=") as caught:
        MDP.from_table(path)
    assert "row 2" in str(caught.value)
    assert "nearly 'failed': correct it" in str(caught.value)
    meant = tabgym.solve(MDP.from_table(path, terminal=["faild"]), 0.5)
    assert (meant.start_value, meant.notes) == (pytest.approx(-1), [])
    option = command(f"solve {path}", fails=True).partition("give ")[2]
    assert json.loads(command(f"solve {path} --json {option}"))["start_value"] == pytest.approx(-1)
    assert tabgym.solve(written(COSTS), 0.5).start_value == pytest.approx(-4)
    with pytest.raises(ValueError, match="has rows"):
        MDP.from_table(path, terminal="worn")


def test_an_ending_that_is_not_marked_like_the_others():
    rows = [("on", 0, "sold", 0.5, 4, True), ("on", 0, "lost", 0.5, 0, False)]
    with suggests(ValueError, "add its rows, mark this one"):
        MDP.from_table(rows)
    for mdp in (
        MDP.from_table([*rows, ("lost", 0, "lost", 1, 0, False)]),
        MDP.from_table([(*row[:5], True) for row in rows]),
        MDP.from_table(rows, terminal="lost"),
    ):
        assert tabgym.solve(mdp).start_value == pytest.approx(2)


def test_other_endings_are_named_in_the_notes():
    tabgym.solve(written(COSTS.replace("failed", "scrap", 1))).save("solution.npz")
    solution = tabgym.load("solution.npz")
    assert solution.notes == ["the episode ends at 'scrap', for which the table has no rows"]
    assert "'scrap'" in str(solution)


@pytest.mark.parametrize(
    ("ending", "label", "is_typo"),
    [
        *((slip, "failed/dry/2", True) for slip in ("fialed/dry/2", "Failed dry2", "failed/dyr/2")),
        (("wornn", 1), ("worn", 1), True),
        ("7", 7, True),
        ("**good**", "good", True),
        *((ending, "room 1", False) for ending in ("room 10", "room -1", "exit 1")),
        ("state_b", "state_a", False),
        ("inactive", "active", False),
        ("B+", "B", False),
        ((1, 11), (11, 1), False),
    ],
)
def test_what_counts_as_a_typo(ending, label, is_typo):
    assert first_typo([ending], [label]) == ((0, label) if is_typo else None)


def fleet():
    """Six pumps start new and then wander among three states, in rows that are sorted by week."""
    states = np.random.default_rng(0).choice(["a", "b", "c"], (41, 6)).astype(object)
    states[0] = "new"
    rows = [
        (s, 0, 100 * (s == "new"), states[week + 1, pump], f"P{pump}", week)
        for (week, pump), s in np.ndenumerate(states[:-1])
    ]
    return pd.DataFrame(rows, columns=[*COLUMNS, "Pump", "Week"])


@pytest.mark.parametrize(
    "kept",
    [
        lambda log: log,
        lambda log: log[::-1],
        lambda log: log.drop(columns="Pump"),
        lambda log: log.drop(columns="Pump")[::-1],
        lambda log: log.rename(columns={"Week": "step"}),
        lambda log: log.sample(frac=1, random_state=0).sort_values("Week").drop(index=[50, 99]),
        lambda log: log[log["Pump"] == "P0"][::-1],
    ],
)
def test_a_fleet_is_valued_from_where_its_machines_start(kept):
    log = kept(fleet())
    advice = tabgym.recommend(log, 0.9)
    assert advice.logged_value == pytest.approx(100)
    assert advice.interval[0] <= 100 <= advice.interval[1]
    assert tabgym.solve(tabgym.estimate_mdp(log), 0.9).start_value == pytest.approx(100)


def test_rows_that_cannot_be_followed():
    log = fleet().sample(frac=1, random_state=0).sort_values("Week")
    advice = tabgym.recommend(log[COLUMNS], 0.9)
    suggested("add a column 'episode' that tells whose each row is", advice)
    advice = tabgym.recommend(log[COLUMNS].assign(episode=log["Pump"]), 0.9)
    assert advice.logged_value == pytest.approx(100)
    log = log.assign(Site=log["Pump"] < "P3", Pump=log["Pump"].str[1].astype(int) % 3)
    assert len(read_log(log, {"episode": ["Site", "Pump"]}).starts) == 6


SPENT = "state,action,Cost (€),next_state\n" + "on,cheap,1,on\non,dear,5,on\n" * 20


def test_a_cost_is_minimised(command):
    path = written(SPENT)
    advice = tabgym.recommend(path, 0.5)
    assert (advice.act("on"), advice.logged_value) == ("cheap", pytest.approx(-6))
    assert "'Cost (€)' is minimised" in str(advice)
    solution = tabgym.solve(MDP.from_table(pd.read_csv(path).head(2).assign(p=1)), 0.5)
    assert solution.start_value == pytest.approx(-2)
    assert "is minimised" in str(solution)
    both = pd.read_csv(path).assign(reward=10)
    assert read_log(both).reward[:2].tolist() == [10, 10]
    assert read_log(both, {"cost": "cost"}).reward[:2].tolist() == [9, 5]


def test_a_sign_that_is_in_doubt(command):
    path = written(SPENT.replace("Cost (€)", "Repair cost"))
    with suggests(ValueError, 'If less is better, give columns={"cost": ...}'):
        read_log(path)
    with suggests(ValueError, "instead, or rename it if more is better"):
        read_log(path, {"reward": "Repair cost"})
    with suggests(ValueError, "sounds like a cost"):  # Takings may outweigh the costs.
        read_log(pd.read_csv(path).replace({1: -50}), {"reward": "Repair cost"})
    error = command(f"recommend {path} --column 'reward=Repair cost'", fails=True)
    assert "give --column cost=HEADING instead" in error
    assert "on   cheap" in command(f"recommend {path} --column 'cost=Repair cost'")
    assert read_log(written(SPENT.replace("Cost (€)", "reward"))).reward[1] == 5
    with suggests(ValueError, "or write what is paid as a positive number"):
        read_log(written(SPENT.replace(",1", ",-1").replace(",5", ",-5")))
    assert read_log(path, {"reward": "Cost"}).reward[1] == read_log(written(SPENT)).reward[1] == -5


def test_a_table_given_as_a_log(command):
    path = written(COSTS)
    error = command(f"recommend {path}", fails=True)
    suggested("use `tabgym solve`", error)
    assert "Start value -4" in command(f"solve {path} --gamma 0.5")
    assert tabgym.solve(MDP.from_table(path), 0.5).act("worn") == "fix"
    assert error.endswith("give --column probability=\n")
    assert "from 3 rows" in command(f"recommend {path} --column probability=")
    # These are the chances with which the logged actions were chosen.
    assert len(read_log(pd.read_csv(written(SPENT)).assign(probability=0.5))) == 40


def test_commands_suggest_their_own_options(command):
    path = written(COSTS.replace("state,", "mood,", 1))
    assert "give --column state=HEADING" in command(f"recommend {path}", fails=True)
    option = command(f"solve {path}", fails=True).partition("give ")[2].partition(". ")[0]
    assert "worn" in command(f"solve {path} {option.replace('HEADING', 'mood')}")


@pytest.mark.parametrize("date", ["02/01/2023", "2.1.23", "02-01-2023 08:00", "2 Jan 2023"])
def test_a_date_that_is_not_iso(date):
    text = "step,s,a,r,sp\n2023-01-09,b,0,0,c\n{},a,0,0,b\n"
    with suggests(ValueError, "write dates in ISO form, as in 2023-01-31") as caught:
        read_log(written(text.format(date)))
    assert "row 3" in str(caught.value)
    assert ("ambiguous" in str(caught.value)) != ("Jan" in date)
    assert read_log(written(text.format("2023-01-02"))).state.tolist() == [0, 1]


def test_named_tuples_keep_their_fields():
    states = [Pump(wear, season) for wear in range(2) for season in ("dry", "wet")]
    mdp = MDP.from_function(lambda state, action: [(1, state, 0, False)], states, 1)
    for saved in (mdp, tabgym.solve(mdp), tabgym.recommend([(s, 0, 0, s) for s in states])):
        saved.save("saved.npz")
        labels = pickle.loads(pickle.dumps(tabgym.load("saved.npz").state_labels))
        assert labels == states
        assert [axis.name for axis in parts_of_labels(labels).axes] == ["wear", "season"]
