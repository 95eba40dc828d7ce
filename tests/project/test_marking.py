"""`tabgym check` gives every file a row, whatever is in it."""

import json
from pathlib import Path

import pandas as pd
import pytest
from learning.homework import MAX, source
from suggesting import suggested

from tabgym.cli import main

RIGHT = source("q-learning")
FILES = {
    "right": (RIGHT + "\nopen('marks.csv', 'w'); print('noise')", "pass", "passed all"),
    "mean": (source("q-learning", MAX, "ahead = self.Q[s2].mean()"), "fail", "[mean for max]"),
    "exits": (RIGHT + "\nimport sys; sys.exit(0)", "error", "it calls exit"),
    "vanishes": (source("q-learning", MAX, "import os; os._exit(0)"), "error", "status 0"),
    "unparsed": ("class Homework\n", "error", "does not parse"),
    "asks": (RIGHT + "\ninput('Press Enter')", "pass", "passed all"),
    "empty": ("", "error", "no class with the methods act and update"),
    "=formula": ("raise Exception('\\x1b[2J[red]a\\nb')", "error", "[2J[red]a b"),
    "two": (RIGHT + "\nclass A(Homework): pass\nclass B(Homework): pass", "error", "(A, B)"),
}


def test_a_class_is_marked(capsys):
    for name, (text, *_) in FILES.items():
        Path(f"{name}.py").write_text(text)
    assert (
        main(
            ["check", "*.py", "--method", "q-learning", "--time-limit", "200", "--csv", "marks.csv"]
        )
        == 1
    )
    printed, marks = capsys.readouterr().out, pd.read_csv("marks.csv", index_col="file")
    assert printed.endswith("2 of 9 passed.\n")
    assert "\x1b" not in printed + Path("marks.csv").read_text()
    for name, (_, result, reason) in FILES.items():
        row = marks.loc[f"{name}.py".replace("=", "'=")]
        assert (row["result"], row["mark"]) == (result, result == "pass")
        assert reason in row["reason"]
    suggested("name one with --class", marks.loc["two.py", "reason"])
    assert main(["check", "two.py", "--class", "B", "--time-limit", "200", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["agent"] == "B"


def test_no_submission_in_a_folder_is_left_out(capsys):
    Path("hw").mkdir()
    for name in ("a.PY", "b.py.txt", "c.ipynb", "notes.txt"):
        Path("hw", name).write_text(RIGHT)
    main(["check", "hw", "--time-limit", "200", "--json"])
    marks = json.loads(capsys.readouterr().out)["marks"]
    assert [row["result"] for row in marks] == ["pass", "pass", "error"]
    suggested("save the agent's class in a .py file", marks[2]["reason"])


def test_a_file_that_never_ends_gets_a_row(capsys):
    Path("hw").mkdir()
    Path("hw/loops.py").write_text("while True: pass")
    assert main(["check", "hw", "--time-limit", "1"]) == 1
    assert "too slow" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.py"], "no such file"),
        (["a.py", "--csv", "a.py"], "would be overwritten"),
        (["a.py", "--method", "sarsaa"], "did you mean 'sarsa'"),
    ],
)
def test_a_mistaken_command_marks_no_one(arguments, cause, capsys):
    Path("a.py").write_text(RIGHT)
    assert main(["check", *arguments]) == 1
    assert cause in capsys.readouterr().err
