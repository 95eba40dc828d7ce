import json
import shlex
from pathlib import Path

import pytest
from helpers import ROOT, python, trained
from PIL import Image

import tabgym
from tabgym.agents import AGENTS, QLearning
from tabgym.cli import main
from tabgym.cli.options import parse_value
from tabgym.schedules import linear

CLONE = shlex.quote(ROOT.as_posix())


@pytest.fixture
def run(capsys):
    def command(line):
        status = main(shlex.split(line))
        out, err = capsys.readouterr()
        assert status == 0, err
        return json.loads(out) if "--json" in line else out

    return command


def test_the_main_job():
    report = json.loads(python("-m", "tabgym", "train", "Taxi-v4", "--json"))
    assert report["engine"] == "compiled"
    assert report["greedy_return"] == pytest.approx(7.93, abs=0.01)
    assert report["grade"]["optimum"] == pytest.approx(6.327464)


def test_list(run):
    listed = run("list --json")
    assert {"tabgym/DynaMaze-v0", "Taxi-v4"} < set(listed["environments"])
    assert all(name in run("list") for name in ("dyna-q-plus", "value-iteration", "Blackjack-v1"))


@pytest.mark.parametrize("name", AGENTS)
def test_every_agent_trains_by_name(run, name):
    report = run(f"train tabgym/RandomWalk5-v0 --agent {name} --episodes 2 --json")
    assert (report["agent"], report["episodes"]) == (AGENTS[name].__name__, 2)


def test_saving_resuming_and_evaluating(run):
    run("train FrozenLake-v1 -o is_slippery=False --steps 3e3 --epsilon 1 --save a.npz")
    run(
        "train FrozenLake-v1 -o is_slippery=False --steps 9000 --resume a.npz --save a.npz --seed 1"
    )
    assert tabgym.load("a.npz").steps == 12_000
    report = run("evaluate FrozenLake-v1 -o is_slippery=false --load a.npz --json")
    assert (report["mean_return"], report["mean_length"], report["grade"]["gap"]) == (1, 6, 0)


def test_train_is_the_library_call(run):
    run("train Taxi-v4 --steps 500 --seed 4 --alpha 'linear(1, 0.1, steps=400)' --save a.npz")
    expected = trained(QLearning, "Taxi-v4", 500, 4, alpha=linear(1, 0.1, steps=400))
    assert tabgym.load("a.npz").q.tolist() == expected.q.tolist()


def test_solve_prints_a_grid(run):
    Path("my map.txt").write_text("s # g\n. . .\n")
    lines = [line.split() for line in run("solve 'my map.txt' --gamma 0.5").splitlines()[2:]]
    assert lines == [["0.125", "#", "G"], ["0.25", "0.5", "1"], [], [*"↓#G"], [*"→→↑"]]


def test_solve_takes_a_horizon_and_a_module(run):
    report = run("solve tabgym:tabgym/FrozenLake-v0 --horizon 100 --json")
    assert report["start_value"] == pytest.approx(0.744190, abs=5e-7)


def test_the_example_problem(run):
    # With no wear a new machine earns 10 / (1 − γ), and a repair is worth 0.9 × 100 − 6.
    report = run(
        f"solve {CLONE}/envs/machine_repair.py:machine_repair --gamma 0.9 -o wear=0 --json"
    )
    assert report["v"] == pytest.approx([100, 84, 84, 84])


def test_compare(run):
    line = (
        "compare tabgym/RandomWalk5-v0 -a sarsa -a dyna-q -p planning_steps=0 -p planning_steps=5"
    )
    line += " --seeds 3 --episodes 4"
    report = run(f"{line} --csv r.csv --plot r.png --best --json")
    assert [row["agent"] for row in report["summary"]] == ["Sarsa", "DynaQ", "DynaQ"]
    assert len(Path("r.csv").read_text().splitlines()) == 1 + 3 * 3 * 4
    assert Image.open("r.png").format == "PNG"
    assert "Paired differences from Sarsa" in run(line)


def test_check(run, capsys):
    assert "ending" not in run("check differential-sarsa")  # It has no endings to get wrong.
    assert run(f"check --agent {CLONE}/agents/q_sigma.py:QSigma --json")["mistakes"] == {}
    assert main(["check", f"{ROOT}/tests/learning/homework.py:Forgetful"]) == 1
    assert "FOUND  bootstrapping through an ending" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("False", False),
        ("1e-3", 0.001),
        ("1/4", 0.25),
        ("0,1", [0, 1]),
        ("true-online", "true-online"),
        ("8x8", "8x8"),
        ("__import__('os')", "__import__('os')"),
    ],
)
def test_typed_values(text, value):
    assert parse_value(text) == value


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train Taxi-v3", "did you mean 'Taxi-v4'"),
        ("train tabgym/DynaMace-v0", "did you mean 'tabgym/DynaMaze-v0'"),
        ("train Taxi-v4 --agent qlearning", "did you mean 'q-learning'"),
        ("train Taxi-v4 -p gama=0.9", "did you mean 'gamma'"),
        ("train Taxi-v4 -o is_rany=True", "did you mean 'is_rainy'"),
        ("train tabgym/FrozenLake-v0 -o slipp=0", "did you mean 'slip'"),
        ("train Taxi-v4 --episods 5", "--episodes"),
        ("train Taxi-v4 --alpha 5", "alpha must be between 0 and 1"),
        ("train CartPole-v1", "DiscretizeObservation"),
        ("train nowhere:Thing-v0", "cannot import 'nowhere'"),
        ("train Taxi-v4 --steps 1000000000000 --save missing/a.npz", "a.npz: No such file"),
        ("train Taxi-v4 --steps 1000000000000 --save .", "it is a folder"),
        ("train Taxi-v4 --agent missing.py:Agent", "missing.py"),
        ("train Taxi-v4 --agent broken.py:Agent", "broken.py, line 2"),
        ("train ragged.txt", "line 2, column 2"),
        ("train", "ENV"),
        ("train Taxi-v4 -a sarsa -a dyna-q", "one --agent"),
        ("train Taxi-v4 --alpha 0.1 -p alpha=0.9", "alpha must be a number"),
        ("train Taxi-v4 --steps 1.5", "--steps"),
        ("solve FrozenLake-v1 -o is_slippery=no", "True or False"),
        ("solve FrozenLake-v1 -o map_name=5x5", "does not know '5x5'"),
        ("train ragged.txt --save ./ragged.txt", "named twice"),
        ("compare Taxi-v4 --csv r --save r", "named twice"),
        ("evaluate Taxi-v4 --load ragged.txt", "damaged"),
        ("solve tabgym/Gridworld5x5-v0 --gamma 1", "unbounded"),
        ("solve tabgym/BlockingMaze-v0", "changes"),
        ("compare Taxi-v4 --episodes 100000 --csv missing/r.csv", "cannot write"),
        ("watch Taxi-v4 --record out.mp4", ".gif"),
        ("play Taxi-v4 --agent sarsa", "off-policy"),
    ],
)
def test_a_failure_is_one_line(line, cause, capsys):
    Path("ragged.txt").write_text("S.\nG\n"), Path("broken.py").write_text("\n1 / 0\n")
    assert main(shlex.split(line)) != 0
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("train_cliff_walking.py", "-13.0 greedily"),
        ("train_dyna_maze.py", "50 planning steps"),
        ("train_frozen_lake.py", "probability 0.740"),
    ],
)
def test_the_training_scripts(script, printed):
    name, *options = script.split()
    assert printed in python(ROOT / "scripts" / name, *options)


def test_a_continuing_task_is_graded_by_its_value_alone(run):
    printed = run(f"train {CLONE}/envs/machine_repair.py:machine_repair --steps 100")
    assert "Value at gamma=0.99" in printed
    assert "Greedy return" not in printed
