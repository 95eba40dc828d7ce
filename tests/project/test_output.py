"""Commands print in any encoding, and their help says what to type."""

import io
import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from helpers import trained

import tabgym
from tabgym.agents import QLearning
from tabgym.cli import COMMANDS, main
from tabgym.support.progress import progress_bar

LAKE = "FrozenLake-v1"
LOG = "state,action,reward,next_state\nγ₁,←,1,é\né,→,0,中\n中,←,2,γ₁\n"


@pytest.fixture(params=["ascii", "cp1252", "cp437"])
def printed(request, monkeypatch):
    """Call a function with both streams piped in a narrow encoding, and return what it wrote."""

    def call(function, *arguments):
        pipe = io.BytesIO()
        stream = io.TextIOWrapper(pipe, request.param, newline="\n", write_through=True)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            patch.setattr(sys, "stderr", stream)
            function(*arguments)
        return pipe.getvalue().decode(request.param)

    return call


def command(line, status=0):
    assert main(shlex.split(line)) == status


def test_arrows_become_plain_text(printed):
    Path("map.txt").write_text("S#G\n...\n")
    assert printed(command, "solve map.txt --gamma 0.5").endswith("v  #  G\n>  >  ^\n")


def test_diagonal_arrows_keep_their_columns(printed):
    policy = printed(command, "solve tabgym/WindyGridworldKing-v0").splitlines()[-7:]
    assert "v>" in policy[3]
    assert {len(row) for row in policy} == {len(policy[0])}


def test_labels_are_spelled_out_but_json_keeps_them(printed):
    Path("log.csv").write_text(LOG, encoding="utf-8")
    assert re.search(r"gamma1 +<", printed(command, "recommend log.csv"))
    table = json.loads(printed(command, "recommend log.csv --json"))["table"]
    assert {row["state"] for row in table} == {"γ₁", "é", "中"}


def test_errors_and_warnings_are_spelled_out(printed):
    assert "lambda - Delta' \\u4e2d" in printed(command, "train 'λ − Δ′ 中'", 1)
    Path("world.py").write_text(
        f"import gymnasium, warnings\ndef make():\n    warnings.warn('\\u03b3 is low')\n"
        f"    return gymnasium.make({LAKE!r})\n"
    )
    assert "warning: gamma is low" in printed(command, "solve world.py:make")


def test_a_script_can_print_results_and_progress(printed):
    agent = trained(QLearning, LAKE, 10)
    study = tabgym.compare([LAKE], QLearning, seeds=2, episodes=1, jobs=1, engine="python")
    for result in (
        agent,
        study,
        tabgym.MDP.from_env(LAKE),
        tabgym.solve(LAKE),
        tabgym.solve("tabgym/DynaMaze-v0", criterion="average"),
        tabgym.grade(agent, LAKE),
        tabgym.evaluate(agent, LAKE, 1),
        tabgym.recommend([(0, 0, 1.0, 0, True)] * 3, 0.9),
    ):
        assert printed(print, result) == f"{result}\n"

    def work():
        with progress_bar("Working", 2, True) as show:
            show(2)

    assert "100%" in printed(work)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_what_to_type(name, capsys):
    command(f"{name} --help")
    page = capsys.readouterr().out
    assert page.isascii()
    assert not re.search(r"[<{\\]", page)
    typed = re.findall(r"^  (-.*?)(?:  |$)", page.partition("Options:")[2], re.MULTILINE)
    flags = {"-h, --help", "--json", "--best", "--paused"}
    flags |= {"--mask, --no-mask", "--keep-runs, --no-keep-runs"}
    assert "-h, --help" in typed
    for option in set(typed) - flags:
        *_, last_name, value = option.split()
        assert not any(last_name in flag.split() for flag in flags)
        assert value.isupper() or value == "average"
