"""A suggestion is data, which Python and the command line each spell in their own way."""

import pickle
import shlex
from pathlib import Path

import gymnasium as gym
import pytest
import typer.main
from suggesting import suggests

import tabgym
from tabgym.cli import app, main
from tabgym.cli.suggestions import as_typed
from tabgym.errors import UnboundedError
from tabgym.support.messages import Either, Keyword, Message

COMMANDS = typer.main.get_command(app).commands

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize(
    ("suggestion", "command", "in_python", "typed"),
    [
        (Keyword("criterion", "average"), "solve", 'criterion="average"', "--criterion average"),
        (Keyword("keep_runs", False), "compare", "keep_runs=False", "--no-keep-runs"),
        (Keyword("max_states", of="agent"), "train", "max_states=", "-p max_states=N"),
        (Keyword("slip", 0.5, of="problem"), "train", "slip=0.5", "-o slip=0.5"),
        (
            Keyword("columns", {"cost": ...}, of="problem"),
            "recommend",
            'columns={"cost": ...}',
            "--column cost=HEADING",
        ),
        (Keyword("keep_runs", False), "solve", "keep_runs=False", "keep_runs=False (in Python)"),
        (Either("results.save", "--save"), "compare", "results.save", "--save"),
    ],
)
def test_each_interface_has_its_own_spelling(suggestion, command, in_python, typed):
    message = Message("file.csv: ", Message("use ", suggestion))
    assert message == f"file.csv: use {in_python}"
    assert as_typed(message, COMMANDS[command]) == f"file.csv: use {typed}"


def test_an_error_keeps_its_suggestion_when_a_worker_sends_it_back():
    error = pickle.loads(pickle.dumps(ValueError(Message("use ", Keyword("engine", "python")))))
    assert as_typed(str(error), COMMANDS["train"]) == "use --engine python"


def test_text_that_looks_like_a_suggestion_stays_text():
    assert as_typed('no state criterion="average"', COMMANDS["solve"]).endswith('="average"')


@pytest.mark.parametrize("label", ["done", "all done", "$HOME", 'it\'s "done"', "`ls`", "a\\b"])
def test_a_users_text_comes_through_a_shell_whole(label):
    typed = as_typed(Message(Keyword("terminal", [label], of="problem")), COMMANDS["solve"])
    assert shlex.split(typed) == ["-o", f"terminal={[label]!r}"]


def test_one_error_is_followed_in_python_and_on_the_command_line(capsys):
    env = gym.make("tabgym/Forest-v0")
    with suggests(UnboundedError, 'criterion="average"') as caught:
        tabgym.solve(env, 1)
    (keyword,) = [part for part in str(caught.value).parts if isinstance(part, Keyword)]
    assert tabgym.solve(env, **{keyword.name: keyword.value}).gain is not None
    assert main(["solve", "tabgym/Forest-v0", "--gamma", "1"]) == 1
    assert "--criterion average" in capsys.readouterr().err
    assert main(["solve", "tabgym/Forest-v0", "--criterion", "average"]) == 0


def test_an_option_of_the_problem_can_be_pasted(capsys):
    Path("room.txt").write_text("S G\n...\n")
    assert main(["solve", "room.txt"]) == 1
    pasted = shlex.split(capsys.readouterr().err.partition("as in ")[2])
    assert pasted == ["-o", "legend={' ': '.'}"]
    assert main(["solve", "room.txt", *pasted]) == 0


def test_a_note_is_spelled_too(capsys):
    assert main(["solve", "tabgym/Forest-v0", "-o", "ages=[2,3]"]) == 1
    assert "give it to --sweep of compare or solve" in capsys.readouterr().err


def test_a_failed_runs_suggestion_is_spelled_too(capsys):
    Path("loop.csv").write_text("state,action,next_state,probability,reward\na,stay,a,1,1\n")
    command = "compare loop.csv -a sarsa --steps 9 --seeds 2 --metric gap"
    assert main(f"{command} --gamma 1".split()) == 1
    assert "--criterion average" in capsys.readouterr().err
    assert main(f"{command} --criterion average".split()) == 0
