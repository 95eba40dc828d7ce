"""Tables as CSV, text and JSON, and the mixin that is built on them."""

import csv
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from tabgym.policies.decisions import Decisions
from tabgym.support.frames import write_csv
from tabgym.support.plain_data import to_json_rows
from tabgym.support.text import format_table, plain_number


@pytest.mark.parametrize(
    ("amount", "text"),
    [
        (-12345678.9, "-12,345,678.90"),
        (2e6, "2,000,000"),
        (0.5420259, "0.542026"),
        (0.000012345678, "0.0000123457"),
        (3e-40, "3e-40"),
        (100.0, "100"),
        (-0.0, "0"),
        (-np.inf, "-inf"),
    ],
)
def test_plain_number(amount, text):
    assert plain_number(amount) == text


def test_no_label_runs_as_a_formula(tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", " @x", "fine", -2], "value": [-1.5, 0, 1, 2]})
    write_csv(frame, tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row[0] for row in rows] == ["'=a", "'=1+1", "' @x", "fine", "-2"]
    assert rows[1][1] == "-1.5"
    assert frame["=a"][0] == "=1+1"


def test_text_and_json():
    frame = pd.DataFrame({"state": [(0, np.int64(1)), "a\nb"], "value": [2.5e7, -np.inf]})
    assert format_table(frame.iloc[1:]) == "state  value\n  a b   -inf"
    assert format_table(frame, 1).endswith("25,000,000\n... and 1 more rows")
    assert json.loads(json.dumps(to_json_rows(frame))) == [
        {"state": [0, 1], "value": 2.5e7},
        {"state": "a\nb", "value": None},
    ]


@dataclass(frozen=True)
class Rules(Decisions):
    policy: tuple = (1, 0, -1)
    state_labels: tuple = ("worn", (1, 2), "scrapped")
    action_labels: tuple = ("run", "repair")

    def to_frame(self):
        return pd.DataFrame({"state": self.state_labels})


def test_decisions_act_by_label():
    rules = Rules()
    assert (rules.act("worn"), rules.act(np.array([1, 2]))) == ("repair", "run")
    with pytest.raises(ValueError, match="'Worn' is not one of the 3 known states: 'worn'"):
        rules.act("Worn")
    with pytest.raises(ValueError, match="no action to take in state 'scrapped'"):
        rules.act("scrapped")
    assert str(rules).endswith("scrapped")
