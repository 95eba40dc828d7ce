"""A file that cannot be written is refused before the work, and loses nothing after it."""

import os
import re
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import tabgym
from tabgym.cli import main

CLIFF = "tabgym/CliffWalking-v0"
COMPARE = f"compare {CLIFF} --seeds 2 --episodes 3"


def never_starts(*_, **__):
    pytest.fail("the work began")


def test_a_folder_that_refuses_writes_is_refused_at_the_first_try(monkeypatch, capsys):
    """Windows's `os.access` does not see such a refusal, so `tempfile` never gives up."""
    tries = []

    def refuse(path, *_, **__):
        tries.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(tabgym, "train", never_starts)
    with monkeypatch.context() as locked:
        locked.setattr(os, "open", refuse)
        assert main(["train", CLIFF, "--save", "a.npz"]) == 1
    assert "cannot write a.npz: Access is denied" in capsys.readouterr().err
    assert len(tries) == 1


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks an open file")
def test_a_file_that_another_program_holds_is_refused_at_once(monkeypatch, capsys):
    monkeypatch.setattr(tabgym, "compare", never_starts)
    Path("a.csv").write_text("earlier")
    with Path("a.csv").open():
        assert main([*COMPARE.split(), "--csv", "a.csv"]) == 1
    assert "cannot write a.csv: another program has it open" in capsys.readouterr().err
    assert Path("a.csv").read_text() == "earlier"


@pytest.mark.parametrize("mishap", ["the name is taken", "the folder is gone"])
@pytest.mark.parametrize(
    ("work", "command", "name", "report"),
    [
        ("train", f"train {CLIFF} --steps 50 --save", "a.npz", "Greedy return"),
        ("compare", f"{COMPARE} --plot b.png --save", "a.npz", "Sarsa"),
        ("compare", f"{COMPARE} --csv", "a.csv", "Sarsa"),
        ("solve", f"solve {CLIFF} --csv", "a.csv", "-12.2"),
        ("solve_each", "solve tabgym/Gambler-v0 --sweep goal=4,5 --csv", "a.csv", "goal"),
    ],
)
def test_a_write_that_fails_after_the_work_goes_elsewhere(
    work, command, name, report, mishap, monkeypatch, capsys
):
    def work_and_spoil(*arguments, **options):
        monkeypatch.setattr(tabgym, work, real)
        target.mkdir() if mishap == "the name is taken" else target.parent.rmdir()
        return real(*arguments, **options)

    target, real = Path("out", name), getattr(tabgym, work)
    for folder in ("out", "temporary"):
        Path(folder).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", "temporary")
    monkeypatch.setattr(tabgym, work, work_and_spoil)
    assert main([*command.split(), str(target)]) == 1
    printed = capsys.readouterr()
    assert report in printed.out
    spare = Path(re.search(r"error: cannot write .* saved as (.*) instead", printed.err)[1])
    assert spare.parent.name == ("out" if mishap == "the name is taken" else "temporary")
    assert len(pd.read_csv(spare)) > 3 if name == "a.csv" else tabgym.load(spare)
    assert Path("b.png").exists() == ("--plot" in command)
