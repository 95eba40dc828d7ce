"""A study's folder is checked whole, and no refusal of it costs a run."""

import shutil
from functools import partial
from pathlib import Path

import pytest
from suggesting import suggests

import tabgym
from tabgym.experiments import scheduling


def paying(prize):
    return tabgym.MDP.from_dict([[[(1, 0, prize, True)]]])


def from_file():
    return paying(float(Path("prize.txt").read_text()))


ONE, TWO, THREE = (partial(paying, prize) for prize in (1, 2, 3))


def study(envs=(ONE, TWO), **changes):
    how = {"seeds": 2, "episodes": 1, "jobs": 1, "engine": "python", "out": "runs"} | changes
    return tabgym.compare(list(envs), "sarsa", **how).scores().tolist()


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path("runs").rglob("*")}


@pytest.mark.parametrize("change", [{"seeds": 3}, {"episodes": 2}, {"params": {"alpha": 0.5}}])
@pytest.mark.parametrize("lacks_first_part", [False, True])
def test_a_changed_study_is_refused_untouched(change, lacks_first_part):
    study()
    if lacks_first_part:
        shutil.rmtree("runs/env-1")
    before = contents()
    with suggests(ValueError, "or undo the change to resume the old one") as caught:
        study(**change)
    assert str(caught.value).startswith("runs holds")
    assert contents() == before
    assert [row[0] for row in study(**change, out="other")] == [1, 2]
    assert study() == [[1, 1], [2, 2]]


def test_a_later_parts_edited_file_is_seen_before_any_run():
    Path("prize.txt").write_text("5")
    study([ONE, from_file])
    shutil.rmtree("runs/env-1")
    Path("prize.txt").write_text("6")
    with pytest.raises(ValueError, match="number 2 in the list"):
        study([ONE, from_file])
    assert not Path("runs/env-1").exists()


def test_environments_are_added_at_the_end(monkeypatch):
    study()
    with suggests(ValueError, "add any new environment at the end"):
        study([ONE, THREE, TWO])
    assert study([ONE, TWO, THREE]) == [[1, 1], [2, 2], [3, 3]]
    monkeypatch.delattr(scheduling, "run_batch")
    assert study() == [[1, 1], [2, 2]]


def test_an_agent_that_does_not_suit_a_later_environment_is_refused_first():
    with pytest.raises(Exception, match="Box"):
        study([ONE, "CartPole-v1"])
    assert not Path("runs").exists()


def test_a_folder_taken_after_the_check_is_refused(monkeypatch):
    study(seeds=3, out="rival")
    run = scheduling.Plan.run

    def overtaken(plan):
        shutil.copytree("rival", "runs")
        return run(plan)

    monkeypatch.setattr(scheduling.Plan, "run", overtaken)
    with pytest.raises(ValueError, match="other seeds"):
        study()


@pytest.mark.parametrize("load", [tabgym.load, tabgym.Results.load])
def test_loading_a_folder_says_what_to_do(load, monkeypatch):
    study()
    monkeypatch.delattr(scheduling, "run_batch")
    for path in ("runs", "runs/env-2", "runs/env-1/runs-0-0.npz", "runs/env-1/experiment.json"):
        with suggests(ValueError, "call compare as before, with out=") as caught:
            load(path)
        assert "out='runs'" in str(caught.value)
    Path("saved").mkdir()
    tabgym.compare([ONE, TWO], "sarsa", seeds=2, episodes=1, out="runs").save("saved/study.npz")
    with suggests(IsADirectoryError, "give the path of a file that tabgym saved"):
        load("saved")
    assert load("saved/study.npz").scores().tolist() == [[1, 1], [2, 2]]
