"""Real windows under Xvfb, with input from xdotool."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import wait_until
from PIL import ImageGrab

import tabgym
from tabgym.drawing import style

SCREENLESS = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "SDL_VIDEODRIVER"}
TABGYM = [sys.executable, "-m", "tabgym"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not use X")


@pytest.fixture
def screen():
    if not (os.environ.get("CI") or (shutil.which("Xvfb") and shutil.which("xdotool"))):
        pytest.skip("needs Xvfb and xdotool")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x900x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield SCREENLESS | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


def test_a_real_window_answers_at_top_speed_resizes_and_closes(screen):
    def xdotool(line):
        subprocess.run(["xdotool", *line.split()], env=screen, check=True, timeout=60)

    def cells(colour):
        return np.argwhere((np.array(ImageGrab.grab(xdisplay=screen["DISPLAY"])) == colour).all(2))

    Path("room.txt").write_text("S...G\n")
    arguments = ["watch", "room.txt", "--speed", "inf", "--save", "a.npz"]
    process = subprocess.Popen(TABGYM + arguments, env=screen)
    try:
        before = wait_until(lambda: cells(style.GOAL).tolist(), "the window")
        xdotool("search --onlyvisible --class . windowmove 0 0 windowsize 900 560 windowfocus")
        wait_until(lambda: 0 < len(cells(style.GOAL)) < 0.95 * len(before), "smaller cells")
        xdotool("key space key Return")
        goal = cells(style.GOAL)
        (y, x), width = goal.mean(axis=0), np.ptp(goal[:, 1])

        def walled():  # The agent may be standing there at first.
            if len(cells(style.WALL)) < len(goal) / 2:
                xdotool(f"mousemove {x - width:.0f} {y:.0f} click 1 sleep 0.5")
            return len(cells(style.WALL)) > len(goal) / 2

        wait_until(walled, "the wall")
        xdotool("key s key Escape")
        assert process.wait(60) == 0
    finally:
        process.kill()
    assert Path("map.txt").read_text() == "S..#G\n"
    assert tabgym.load("a.npz").steps > 0


def test_training_is_saved_if_the_window_is_shrunk_and_then_killed(screen):
    def xdotool(line):
        subprocess.run(["xdotool", *line.split()], env=screen, check=True, timeout=60)

    def shows(colour):
        return (np.array(ImageGrab.grab(xdisplay=screen["DISPLAY"])) == colour).all(2).sum()

    arguments = ["watch", "FrozenLake-v1", "--speed", "100", "--save", "a.npz"]
    process = subprocess.Popen(TABGYM + arguments, env=screen)
    try:
        goal = wait_until(lambda: shows(style.GOAL), "the window")
        xdotool("search --onlyvisible --class . windowmove 0 0 windowsize 200 120")
        wait_until(lambda: 0 < shows(style.HOLE) < goal / 4, "a small picture")
        xdotool("sleep 0.3 search --onlyvisible --class . windowkill")
        process.wait(60)
    finally:
        process.kill()
    assert tabgym.load("a.npz").steps > 0


def test_with_no_display_it_points_to_recording_which_works():
    def watch(*options):
        command = [*TABGYM, "watch", "tabgym/DynaMaze-v0", "--steps", "3", *options]
        return subprocess.run(command, env=SCREENLESS, capture_output=True, text=True, timeout=120)

    refused = watch()
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "no display" in refused.stderr
    assert "--record" in refused.stderr
    assert watch("--record", "out.gif").returncode == 0
    assert Path("out.gif").read_bytes().startswith(b"GIF")
