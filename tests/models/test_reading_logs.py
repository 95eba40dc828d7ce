import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Discrete, MultiDiscrete, Tuple

import tabgym
from tabgym.readers.logs.log import read_log
from tabgym.readers.sheets import sources

CLEAN = "state,action,reward,next_state,done\nnew,run,1250.5,worn,false\nworn,fix,-2,new,true\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_log(tmp_path / "log.csv", **options)

    return read


def steps(log):
    states = [*log.state_labels, None]
    columns = log.state, log.action, log.reward, log.next_state, log.terminated
    return [
        (states[s], log.action_labels[a], r, states[n], t)
        for s, a, r, n, t in zip(*columns, strict=True)
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("1250.5", '"$1,250.50"').replace("-2", "(2)"),
        CLEAN.replace("false", "FALSE").replace("true", "TRUE").replace("next_state", "Next State"),
        CLEAN.replace("false", ""),
        CLEAN.replace("-2", "2-"),
        "Pump 7, last year\n\n" + CLEAN,
    ],
)
def test_a_spreadsheets_export_reads_as_the_clean_file(read, text):
    expected = [("new", "run", 1250.5, "worn", False), ("worn", "fix", -2, "new", True)]
    assert steps(read(text)) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1250.5", '"1,250"', "row 2 of .*thousands or decimals"),
        ("1250.5", "1250,5", "row 2 has too many cells"),
        ("-2", "-2,5", "line 3"),
        ("-2", "", "row 3 of .*reward is an empty cell"),
        ("\nworn,fix,-2", "\n\nworn,fix,n/a", "row 4 of .*'n/a'"),
        ("true", "maybe", "row 3 of .*not True or False"),
        ("true", "", "row 3 of .*not True or False"),
        ("\nworn", "\nWorn", "row 3 of .*spell them alike"),
        ("\nworn", "\nworn.", "spell them alike"),
        ("fix", "", "row 3 of .*action is an empty cell"),
        ("reward", "profit", "no column 'reward'.*columns="),
        ("done", "obs", "could each be the state"),
    ],
)
def test_what_is_unclear_is_refused_with_its_row(read, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(CLEAN.replace(old, new))


def test_other_encodings_and_sizes_past_the_limits_are_refused(read, monkeypatch):
    with pytest.raises(ValueError, match="CSV UTF-8"):
        read(CLEAN.encode("utf-16"))
    monkeypatch.setattr(sources, "MAX_ROWS", 1)
    with pytest.raises(ValueError, match="too many rows"):
        read(CLEAN)
    monkeypatch.setattr(sources, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="too large"):
        read(CLEAN)


def test_labels_stay_as_typed(read):
    log = read("s,a,r,sp\nNA,None,0,007\n007,TRUE,0,7\n7,None,0,1.10\n")
    assert log.state_labels == ["007", "1.10", "7", "NA"]
    assert log.action_labels == ["None", "TRUE"]


def test_an_accent_is_the_same_however_it_is_encoded(read):
    assert read("s,a,r,sp\nus\u00e9,0,0,use\u0301\n").state_labels == ["usé"]


def test_whole_numbers_are_numbers_even_beside_a_blank(read):
    log = read("s,a,r,sp\n10,1,0,2.0\n2,0,0,\n")
    assert (log.state_labels, log.action_labels) == ([2, 10], range(2))
    assert log.next_state.tolist() == [0, -1]


@pytest.mark.parametrize("columns", [{"reward": "Profit"}, {"profit": "reward"}])
def test_columns_may_be_named(read, columns):
    assert read(CLEAN.replace("reward", "profit"), columns=columns).reward.tolist() == [1250.5, -2]


def test_a_space_does_the_numbering(read):
    log = read('s,a,r,sp\n"(1, 2)",3,0,"(0, 1)"\n', states=Tuple([Discrete(2), Discrete(3)]))
    assert (log.state.tolist(), log.next_state.tolist()) == ([5], [1])
    rows = [(np.array([1, 2]), 3, 0, np.array([0, 1]))]
    assert read_log(rows, states=MultiDiscrete([2, 3])).state.tolist() == [5]
    assert read_log(rows).state_labels == [(0, 1), (1, 2)]


def test_a_frame_may_hold_text_flags_and_missing_values():
    frame = pd.DataFrame({"obs": [0, 1], "a": 0, "r": 1, "terminated": ["FALSE", "TRUE"]})
    log = read_log(frame.assign(next_obs=pd.array([1, pd.NA])))
    assert steps(log) == [(0, 0, 1, 1, False), (1, 0, 1, None, True)]


def episodes(path, ends=True):
    rows = [
        (e, t, s, 0, -1000 / (len(path) - 1), path[t + 1], ends and t == len(path) - 2)
        for e in range(50)
        for t, s in enumerate(path[:-1])
    ]
    return pd.DataFrame(rows, columns=["episode", "step", "s", "a", "r", "sp", "done"])


@pytest.mark.parametrize("without", [[], ["step"]])
@pytest.mark.parametrize("path", ["ab", "abc", "abcde", "abacbbd", "aba"])
def test_shuffled_episodes_are_put_in_order(path, without):
    frame = episodes(path).drop(columns=without).sample(frac=1, random_state=0)
    log = read_log(frame)
    assert log.state[log.is_first].tolist() == [0] * 50
    assert (log.next_state[:-1] == log.state[1:])[~log.is_first[1:]].all()
    assert tabgym.solve(tabgym.estimate_mdp(frame), 1).start_value == pytest.approx(-1000)


def test_a_shuffled_round_trip_has_no_order_to_find():
    frame = episodes("abcda", ends=False).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="order cannot be told"):
        read_log(frame.drop(columns="step"))
    assert read_log(frame).state.tolist() == [0, 1, 2, 3] * 50


def test_a_missing_row_does_not_begin_an_episode():
    log = read_log(episodes("abcde").drop(columns="step", index=1))
    assert log.state[:4].tolist() == [0, 2, 3, 0]
    assert log.is_first.sum() == 50


@pytest.mark.parametrize("times", [1, 10])
def test_a_reward_counts_though_nothing_follows_it(times):
    log = [(0, 0, -1, 0, False)] * 10 + [(0, 1, 100, 1, False)] * times
    assert tabgym.solve(tabgym.estimate_mdp(log), 0.9).q[0] == pytest.approx([89, 100])


def test_a_state_that_is_often_entered_and_never_left_is_an_ending():
    log = [("ok", "run", 1, "ok"), ("ok", "run", -5, "scrap")] * 3
    assert tabgym.solve(tabgym.estimate_mdp(log), 1).start_value == pytest.approx(-4)
