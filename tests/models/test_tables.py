import json

import pandas as pd
import pytest

import tabgym
from tabgym import MDP
from tabgym.cli import main
from tabgym.envs.factory import env_factory
from tabgym.support.frames import write_csv

TEXT = """State,Action,Next state,Probability,Reward
worn,run,worn,0.5,4
new,run,worn,1,10
worn,sell,sold,1,3
worn,run,scrap,0.5,0
"""
# At γ = 0.9, running a worn machine is worth v = 2 + 0.45 v, which beats selling it.
WORN = 2 / 0.55


@pytest.fixture
def path(tmp_path):
    (tmp_path / "table.csv").write_text(TEXT)
    return tmp_path / "table.csv"


@pytest.mark.parametrize(
    "form", [str, pd.read_csv, lambda path: pd.read_csv(path).to_numpy().tolist()]
)
def test_a_state_with_no_rows_is_terminal(path, form):
    mdp = MDP.from_table(form(path))
    values = dict(zip(mdp.state_labels, tabgym.solve(mdp, 0.9).v, strict=True))
    assert values == pytest.approx({"new": 10 + 0.9 * WORN, "worn": WORN, "sold": 0, "scrap": 0})


@pytest.mark.parametrize(
    ("start", "more"), [(None, 0), ("new", 1), ({"new": 0.5, "worn": 0.5}, 0.5)]
)
def test_the_start_is_the_first_rows_unless_it_is_given(path, start, more):
    value = tabgym.solve(MDP.from_table(path, start), 0.9).start_value
    assert value == pytest.approx(WORN + more * (10 - 0.1 * WORN))


@pytest.mark.parametrize("third", ["0.33", "0.333333", "1/3", "33.3%"])
def test_rounded_probabilities_are_scaled(path, third):
    path.write_text("s,a,sp,p,r\n" + "".join(f"0,0,{n},{third},{n}\n" for n in (1, 2, 6)))
    assert tabgym.solve(path, 0.9).start_value == pytest.approx(3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("scrap,0.5", "scrap,0.49", "row 2 .*state worn, action run sum to 0.99"),
        ("sold,1", "sold,100", "row 4 .*not from 0 to 1"),
        ("sold", "", "row 4 .*next_state is an empty cell"),
        ("run,worn,1", "run,Worn,1", "row 3 .*spell them alike"),
        ("Probability", "Note", "no column 'probability'.*tabgym.recommend"),
    ],
)
def test_a_faulty_table_is_refused_with_its_row(path, old, new, message):
    path.write_text(TEXT.replace(old, new))
    with pytest.raises(ValueError, match=message):
        MDP.from_table(path)


@pytest.mark.parametrize(("start", "message"), [("old", "'old'"), ("sold", "no rows")])
def test_a_start_must_be_a_state_with_rows(path, start, message):
    with pytest.raises(ValueError, match=message):
        MDP.from_table(path, start)


def test_the_command_solves_a_table(path, capsys):
    main(["solve", str(path), "--gamma", "0.9", "-o", "start=new", "--json"])
    assert json.loads(capsys.readouterr().out)["start_value"] == pytest.approx(10 + 0.9 * WORN)


def test_a_tables_path_takes_every_option_of_from_table(path):
    env = env_factory(path, {"reward_sd": 2, "max_episode_steps": 1})()
    mdp = env.unwrapped.mdp
    assert set(mdp.reward_sd[mdp.legal]) == {2}
    env.reset(seed=0)
    assert env.step(0)[3]


@pytest.mark.parametrize(
    "labels",
    [
        ["007", "7"],
        ["1e5", "100000"],
        ["3-4", "5-6"],
        ["+1", "-1", "hold"],
        ["=x", "@home", "'quoted'"],
        ["1", "1,000", "2,000"],
        ["1.1", "1.10"],
        ["0.1", "0.10000000000000001"],
        [-1, 7],
        [-0.25, 0.5, 1.0],
    ],
)
def test_labels_that_we_write_are_read_back(path, labels):
    write_csv(pd.DataFrame({"s": labels, "a": labels, "sp": labels, "p": 1, "r": 1}), path)
    mdp = MDP.from_table(path)
    assert mdp.state_labels == mdp.action_labels == sorted(labels)
    advice = tabgym.recommend(path, columns={"probability": None})
    assert [advice.act(label) for label in labels] == labels


def test_a_faulty_outcome_of_a_function_is_reported_by_label():
    with pytest.raises(ValueError, match=r"state 10, action 'run': .* 30 is not among the states"):
        MDP.from_function(lambda state, action: [(1, 30, 0, False)], [10, 20], ["run"])
