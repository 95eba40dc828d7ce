"""Folders outlast changes to tabgym: those that 0.1 wrote, and those written now."""

import dataclasses
import json
import runpy
import shutil
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT

import tabgym
from tabgym.agents import Control, QLearning, Sarsa
from tabgym.errors import CorrectedRuleWarning
from tabgym.experiments import scheduling
from tabgym.experiments.experiment import Experiment
from tabgym.experiments.folders.fingerprint import _was_written

SAMPLES = ROOT / "tests/formats/1"
SCRIPT = runpy.run_path(str(SAMPLES / "experiments.py"))
EXPERIMENTS, run = SCRIPT["EXPERIMENTS"], SCRIPT["run"]
MANIFESTS = json.loads((SAMPLES / "manifests.json").read_text())
SAME_BYTECODE = pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="saved by Python 3.11")


@pytest.fixture
def carried_out(monkeypatch):
    """The configuration and first seed of each batch that is run."""
    batches, carry_out = [], scheduling._carry_out

    def noting(experiment, configuration, task, ahead):
        batches.append(task[:2])
        return carry_out(experiment, configuration, task, ahead)

    monkeypatch.setattr(scheduling, "_carry_out", noting)
    return batches


def copy_of(name):
    """Copy a folder to "runs", and return the episode lengths that its files hold."""
    shutil.copytree(SAMPLES / "folders" / name, "runs")
    lengths = [np.load(file)["length"] for file in sorted(Path("runs").glob("*.npz"))]
    return np.reshape(lengths, (-1, 2, 3)).tolist()


@pytest.mark.parametrize(
    "name", ["schedules", "table", pytest.param("own-code", marks=SAME_BYTECODE)]
)
def test_a_released_folder_opens_and_resumes(name, carried_out):
    saved = copy_of(name)
    assert run(EXPERIMENTS[name], "runs").lengths.tolist() == saved
    assert carried_out == []
    Path("runs/runs-0-1.npz").unlink()
    for _ in range(2):
        assert run(EXPERIMENTS[name], "runs").lengths.tolist() == saved
        assert carried_out == [(0, 1)]
    with pytest.raises(ValueError, match="other configurations"):
        run(EXPERIMENTS[name] | {"params": {"gamma": 0.5}}, "runs")


@pytest.mark.parametrize("name", MANIFESTS)
def test_every_released_agent_and_world_is_recognised(name):
    Path("experiment.json").write_text(json.dumps(MANIFESTS[name]))
    assert not run(SCRIPT["MANIFESTS"][name], ".").failures


def test_finished_runs_of_corrected_rules_are_kept(carried_out):
    saved = copy_of("corrected")
    Path("runs/runs-2-1.npz").unlink()  # The "latest" model has not changed.
    with pytest.warns(CorrectedRuleWarning, match="TreeBackup, DynaQ from .* old rule's"):
        assert run(EXPERIMENTS["corrected"], "runs").lengths.tolist() == saved
    assert carried_out == [(2, 1)]


@pytest.mark.parametrize("lose", [Path.unlink, lambda file: file.write_text("damaged")])
def test_unfinished_runs_of_corrected_rules_are_all_done_again(lose, carried_out):
    copy_of("corrected")
    lose(Path("runs/runs-1-1.npz"))
    old = {file: file.read_bytes() for file in Path("runs").iterdir()}
    for _ in range(2):
        with pytest.warns(CorrectedRuleWarning, match="new runs"):
            results = run(EXPERIMENTS["corrected"], "runs")
        assert carried_out == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert all(file.read_bytes() == content for file, content in old.items())
    assert results.lengths.tolist() == run(EXPERIMENTS["corrected"], None).lengths.tolist()


def test_a_new_folder_resumes_corrected_rules_like_any_other(carried_out):
    run(EXPERIMENTS["corrected"], "runs"), carried_out.clear()
    Path("runs/runs-1-0.npz").unlink()
    with warnings.catch_warnings(action="error"):
        run(EXPERIMENTS["corrected"], "runs")
    assert carried_out == [(1, 0)]


def test_every_setting_that_can_change_a_result_counts():
    run(EXPERIMENTS["table"], "runs")
    counted = json.loads(Path("runs/experiment.json").read_text())["parts"].keys()
    fields = {field.name for field in dataclasses.fields(Experiment)}
    # The model counts with the environment, and the criterion with the metrics.
    with_metrics = {"criterion", "gamma", "own_metrics", "yardstick", "is_own_yardstick"}
    assert fields - counted == {"engine", "env_name", "make_env", "model", *with_metrics}


def test_the_names_of_internals_do_not_count(request, carried_out):
    class Mine(QLearning):
        pass

    keywords = {"env": "tabgym/DynaMaze-v0", "agents": [Sarsa, Mine], "max_episode_steps": 5}
    run(keywords, "runs"), carried_out.clear()
    maker = tabgym.envs.factory.env_factory(keywords["env"]).args[0].entry_point
    for internal in (Control.__base__, maker):
        request.addfinalizer(partial(setattr, internal, "__qualname__", internal.__qualname__))
        internal.__qualname__ = "Renamed"
    run(keywords, "runs")
    assert carried_out == []


@pytest.mark.parametrize("cls", tabgym.agents.AGENTS.values())
def test_nothing_that_tabgym_adds_to_a_subclass_counts_as_its_code(cls):
    class Own(cls):
        def __init__(self, *spaces):
            self.temperature = self.lam = self.n = 1

    assert [name for name, member in vars(Own).items() if _was_written(name, member)] == [
        "__init__"
    ]
