import json
import subprocess
import sys

import pandas as pd
import pytest

import tabgym
from tabgym import MDP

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
        ("Probability", "Note", "no column 'probability'.*tabgym recommend"),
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


def test_the_command_solves_a_table(path):
    words = ["solve", path, "--gamma", "0.9", "-o", "start=new", "--json"]
    printed = subprocess.check_output([sys.executable, "-m", "tabgym", *words])
    assert json.loads(printed)["start_value"] == pytest.approx(10 + 0.9 * WORN)
