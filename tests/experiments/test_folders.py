"""Folders outlast changes to tabgym: those that 0.1 wrote, and those written now."""

import dataclasses
import decimal
import json
import os
import runpy
import shutil
import sys
import sysconfig
import warnings
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROOT, python

import tabgym
from tabgym.agents import Control, QLearning, Sarsa
from tabgym.compiler.introspection.ownership import is_installed, is_users
from tabgym.errors import CorrectedRuleWarning
from tabgym.experiments import scheduling
from tabgym.experiments.experiment import Experiment
from tabgym.experiments.folders import folder
from tabgym.experiments.folders.fingerprint import Fingerprinter, _was_written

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
    if name == "Inventory" and sysconfig.get_platform() != "linux-x86_64":
        pytest.skip("its fingerprint holds the last bits of Poisson chances from x86-64 Linux")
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


def test_packages_count_by_name_wherever_they_are_installed():
    """A copy of Gymnasium is on PYTHONPATH, beside a module of the user's own."""
    shutil.copytree(Path(gym.__file__).parent, "libs/gymnasium")
    Path("libs/gymnasium-1.dist-info").mkdir()
    Path("libs/gymnasium-1.dist-info/RECORD").write_text("gymnasium/__init__.py,,\n")
    script = """if True:
        import gymnasium, tabgym
        assert "libs" in gymnasium.__file__
        tabgym.compare("FrozenLake-v1", "sarsa", seeds=2, steps=9, out="runs")
    """
    python("-c", script, env=os.environ | {"PYTHONPATH": str(Path("libs").resolve())})
    tabgym.compare("FrozenLake-v1", "sarsa", seeds=2, steps=9, out="runs")
    assert not is_installed(str(Path("libs/mine.py").resolve()))
    assert is_installed(str(Path(".local/lib/python3.12/site-packages/any.py").resolve()))
    assert not is_users(decimal.Decimal)


class Room:
    def __init__(self, price):
        self.price, self.doors = price, set()


def test_objects_that_all_refer_to_each_other_are_each_described_once():
    def digest(last_price):
        rooms = [Room(price) for price in [*range(40), last_price]]
        for room in rooms:
            room.doors = set(rooms)
        return Fingerprinter().digest(rooms[0])

    assert digest(40) == digest(40) != digest(41)


def test_the_last_bit_of_a_worlds_model_does_not_count():
    def digest(chance):
        model = tabgym.MDP.from_dict([[[(chance, 0, 1, True), (1 - chance, 0, 0, False)]]])
        return Fingerprinter().digest(Fingerprinter().world(model))

    assert digest(0.3) == digest(np.nextafter(0.3, 1)) != digest(0.3000000001)


def test_a_folder_from_another_machine_resumes_or_says_why_not(monkeypatch, carried_out):
    def compare(alpha, seeds=2):
        return tabgym.compare(
            "FrozenLake-v1", "sarsa", {"alpha": alpha}, seeds=seeds, steps=9, out="runs"
        )

    here = folder._this_machine()
    with monkeypatch.context() as there:
        there.setattr(folder, "_this_machine", lambda: here | {"python": "Python 3.0"})
        compare(0.5)
    compare(0.5)
    assert len(carried_out) == 1
    with pytest.raises(
        ValueError, match=f"begun with Python 3.0, and here with {here['python']} its"
    ):
        compare(0.25)
    with pytest.raises(ValueError, match=r"a different experiment \(other seeds\)"):
        compare(0.5, seeds=3)


@pytest.mark.skipif(sys.version_info[:2] == (3, 11), reason="saved by Python 3.11")
def test_an_old_folder_from_another_python_names_that_as_a_cause():
    samples = runpy.run_path(str(ROOT / "tests/formats/2/samples.py"))
    shutil.copytree(ROOT / "tests/formats/2/folders/own-code", "runs")
    with pytest.raises(ValueError, match="if it was begun on another platform or Python"):
        samples["own_code"]("runs")


def test_a_fingerprint_does_not_depend_on_the_order_of_a_set():
    script = """if True:
        import dataclasses
        from tabgym.experiments.folders.fingerprint import Fingerprinter
        Keys = dataclasses.make_dataclass("Keys", ["held"], frozen=True)
        class Wall:
            def __init__(self, *place):
                self.place = place
        bonus = {Keys(frozenset(keys)): n for n, keys in enumerate(["ab", "ac", "bc", "ad"])}
        print(Fingerprinter().digest([set(bonus), bonus, {Wall(n, n) for n in range(20)}]))
    """
    seeds = ({"PYTHONHASHSEED": seed} for seed in "123")
    assert len({python("-c", script, env=os.environ | seed) for seed in seeds}) == 1


def test_an_experiment_outlives_a_folder_that_stops_taking_files(monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    how = {"seeds": 3, "episodes": 2, "engine": "python"}
    monkeypatch.setitem(scheduling.BATCH_STEPS, "python", 0)
    monkeypatch.setattr(folder, "write_archive", fail)
    with pytest.warns(RuntimeWarning, match="the disk is full") as caught:
        results = tabgym.compare("FrozenLake-v1", "sarsa", jobs=1, out="runs", **how)
    assert [warning.filename for warning in caught] == [__file__]
    assert np.array_equal(
        results.lengths, tabgym.compare("FrozenLake-v1", "sarsa", jobs=1, **how).lengths
    )
