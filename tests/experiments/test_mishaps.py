"""Killed processes, full disks, bad addresses and oversized requests."""

import os
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import gymnasium as gym
import joblib
import psutil
import pytest
from helpers import wait_until

import tabgym
from tabgym.agents import QLearning
from tabgym.cli import main
from tabgym.errors import NoModelError
from tabgym.experiments import collector
from tabgym.training import history

CLIFF = "tabgym/CliffWalking-v0"
POSIX = pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
ENDLESS_JOBS = """
import os, pathlib
from tabgym.experiments.running.executors import on_cores

def job():
    pathlib.Path(f"worker-{os.getpid()}").touch()
    while True:
        pass

list(on_cores([job, job], 2))
"""


def test_workers_end_with_a_killed_parent():
    command = [sys.executable, "-c", ENDLESS_JOBS]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as parent:
        try:
            wait_until(lambda: len(list(Path().glob("worker-*"))) == 2, "both workers")
            workers = [psutil.Process(int(path.name[7:])) for path in Path().glob("worker-*")]
        finally:
            parent.kill()
    try:
        wait_until(lambda: not any(map(is_at_work, workers)), "the workers to end")
    finally:
        for worker in filter(is_at_work, workers):
            worker.kill()


def is_at_work(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def returns(jobs):
    return tabgym.compare(CLIFF, "sarsa", seeds=2, episodes=2, jobs=jobs).returns.tolist()


def test_compare_runs_inside_joblibs_multiprocessing_backend():
    with joblib.parallel_config(backend="multiprocessing"):
        assert returns(2) == returns(1)
        in_worker = partial(tabgym.compare, CLIFF, "sarsa", seeds=2, episodes=2, jobs=2)
        [results] = joblib.Parallel(2)([joblib.delayed(in_worker)()])
    assert results.returns.tolist() == returns(1)


@pytest.mark.parametrize("address", ["foo://x", "tcp://127.0.0.1:port", "127.0.0.1"])
def test_a_malformed_address_is_refused_before_any_client_is_made(address, monkeypatch, capsys):
    monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("made a client"))
    assert main(["compare", CLIFF, "--scheduler", address]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert f"{address!r} is not a scheduler's address" in line


@POSIX
@pytest.mark.parametrize("output", ["--plot a.png", "--csv a.csv", "--save a.npz"])
def test_a_full_disk_leaves_the_old_file_whole_and_names_it(output, capsys):
    import resource

    import tabgym.plots  # noqa: F401  Matplotlib may write its font cache.

    flag, name = output.split()
    Path(name).write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        status = main(["compare", CLIFF, "--seeds=2", "--steps=200", "--engine=python", flag, name])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert f"error: {name}: " in capsys.readouterr().err
    assert Path(name).read_text() == "earlier"
    assert not list(Path().glob("*.partial"))


@pytest.mark.parametrize("command", ["compare --no-keep-runs", "compare", "train"])
def test_too_many_episodes_are_refused(command, capsys):
    assert main([*command.split(), CLIFF, "--episodes", "1e10"]) == 1
    error = capsys.readouterr().err
    assert "past the limit" in error
    assert "keep_runs" not in error


def test_a_budget_of_steps_meets_the_same_limits(monkeypatch):
    monkeypatch.setattr(history, "MAX_EPISODES", 100)
    monkeypatch.setattr(collector, "MAX_MEAN_POINTS", 100)
    env = tabgym.MDP.from_dict([[[(1, 0, 1, True)]]]).to_env()
    agent = QLearning(env.observation_space, env.action_space)
    with pytest.raises(ValueError, match="limit of 100 episodes"):
        tabgym.train(agent, env, steps=5000, engine="python")
    with pytest.raises(ValueError, match="limit of 100 points"):
        tabgym.compare(env, QLearning, seeds=1, steps=60, keep_runs=False)


class Wide(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(50_000_000)


def test_too_many_actions_are_refused():
    with pytest.raises(ValueError, match="limit of 1,000,000"):
        tabgym.compare(Wide, QLearning, episodes=1)
    with pytest.raises(NoModelError, match="limit of 1,000,000"):
        tabgym.solve(Wide())
