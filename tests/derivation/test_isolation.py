"""Deriving leaves the user's process and their data as they were, wherever it is called from."""

import csv
import ctypes
import functools
import logging
import multiprocessing
import os
import random
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import psutil
import pygame
import pytest
from blanks import blank, once, value

import tabgym
from tabgym import MDP
from tabgym.errors import NoModelError
from tabgym.viewer.lanes.gap_meter import GapMeter

SHOP = """
import sqlite3
import gymnasium as gym

class Shop(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(4), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        with sqlite3.connect("sales.db") as database:
            database.execute("insert into sales values (?)", (int(action),))
        database.close()
        return int(action), 1.0, False, False, {}
"""


def sales(statement="select count(*) from sales"):
    with closing(sqlite3.connect("sales.db")) as database, database:
        return database.execute(statement).fetchone()


def test_training_plots_and_the_window_write_only_what_their_own_steps_do():
    Path("shop.py").write_text(SHOP)
    sales("create table sales (action)")
    command = [sys.executable, "-m", "tabgym", "train", "shop.py:Shop", "--steps", "100"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "No exact grade" in printed
    assert sales() == (100,)

    exec(SHOP, names := {})
    env = names["Shop"]()
    agent = tabgym.agents.QLearning(env.observation_space, env.action_space)
    tabgym.plots.value_map(env, agent)
    assert GapMeter(agent, env, True).model is None
    assert sales() == (100,)


def swallowing():
    with suppress(BaseException):
        Path("data").unlink()


@pytest.mark.parametrize(
    "effect",
    [
        lambda: sales("delete from sales"),
        lambda: pygame.image.save(pygame.Surface((1, 1)), "data"),
        lambda: Path("data").unlink(),
        lambda: os.truncate("data", 0),
        lambda: subprocess.run([sys.executable, "-c", "open('data', 'w')"], check=True),
        lambda: np.memmap("data", "u1", "r+").fill(0),
        lambda: ctypes.pythonapi.Py_GetVersion(),
        lambda: np.savetxt("data", np.zeros(3)),
        swallowing,
    ],
)
def test_an_effect_that_cannot_be_sent_nowhere_is_refused_before_it_happens(effect):
    Path("data").write_text("mine")
    sales("create table sales as select 1")
    with pytest.raises(NoModelError, match=r"line \d+ of test_isolation\.py"):
        value(blank(lambda self, action: (1.0, True), lambda self: effect()))
    assert (Path("data").read_text(), sales()) == ("mine", (1,))


@pytest.mark.parametrize(
    "effect",
    [
        lambda: Path("data").write_text(""),
        lambda: np.zeros(3).tofile("data"),
        lambda: pd.DataFrame({"a": [1]}).to_csv("data"),
        lambda: logging.FileHandler("data", "w").close(),
        lambda: time.sleep(1000),
    ],
)
def test_an_effect_that_can_be_sent_nowhere_is(effect):
    Path("data").write_text("mine")
    assert value(blank(lambda self, action: (1.0, True), lambda self: effect())) == 1
    assert Path("data").read_text() == "mine"


def test_a_writer_that_is_kept_writes_nowhere():
    with Path("data").open("w") as file:
        assert value(once(lambda self: self.log.writerow([1]) > 0, log=csv.writer(file))) == 1
    assert Path("data").read_text() == ""


def test_a_parquet_file_is_not_overwritten():
    pytest.importorskip("pyarrow")
    Path("data").write_text("mine")
    with pytest.raises(NoModelError, match="pyarrow"):
        value(blank(lambda *_: (1.0, True), lambda _: pd.DataFrame({"a": [1]}).to_parquet("data")))
    assert Path("data").read_text() == "mine"


def test_a_draw_in_numba_is_refused_and_pure_code_can_be_trusted():
    numba = pytest.importorskip("numba")
    rare = numba.njit(lambda: np.random.random() < 1e-9)  # noqa: NPY002
    with pytest.raises(NoModelError, match=r'trust=\("numba",\)'):
        value(once(lambda self: float(rare())))
    double = numba.njit(lambda x: 2 * x)
    assert value(MDP.from_env(once(lambda self: double(1.5)), trust=("numba",))) == 3


def test_what_cannot_cross_matters_only_if_it_is_used():
    with closing(sqlite3.connect(":memory:")) as database:
        held = {"database": database, "window": pygame.Surface((1, 1)), "local": threading.local()}
        assert value(once(lambda self: float(self.window is not None), **held)) == 1
        with pytest.raises(NoModelError, match=r"a Connection, in Blank\.database"):
            value(once(lambda self: self.database.execute("select 1").fetchone()[0], **held))


class Slotted:
    __slots__ = ("thing",)

    def __init__(self, thing):
        self.thing = thing


HOLDERS = {
    "closure": lambda x: lambda: x,
    "default": lambda x: lambda thing=x: thing,
    "keyword": lambda x: lambda *, thing=x: thing,
    "global": lambda x: eval("lambda: thing", {"thing": x, "__name__": __name__}),
    "class": lambda x: type("Holder", (), {"thing": x})(),
    "slot": Slotted,
    "partial": lambda x: functools.partial(max, x),
    "list": lambda x: [x],
    "long list": lambda x: [x] * 500,
    "tuple": lambda x: (x,),
    "set": lambda x: {x},
    "key": lambda x: {x: x},
    "array": lambda x: np.array([x], object),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_what_cannot_cross_may_be_held_anywhere(holder):
    def rule(self, action):
        self.spare = self.held  # This makes it part of the state.
        return 1.0, True

    with closing(sqlite3.connect(":memory:")) as database:
        held = HOLDERS[holder](database)
        assert value(once(lambda self: 1.0 if self else held)) == 1
        assert value(blank(rule, held=held, spare=None)) == 1
        assert value(blank(rule, held=database, spare=held)) == 1


def test_another_thread_logs_and_draws_undisturbed(caplog):
    def pay(self):
        import tarfile  # noqa: F401

        logging.debug("a step")
        return random.random() + np.random.rand()  # noqa: NPY002

    def work():
        while not is_done.wait(0.001):
            drawn.append(random.random())
            logging.getLogger("other").warning("%s", drawn[-1])

    drawn, is_done, thread = [], threading.Event(), threading.Thread(target=work)
    random.seed(1)
    thread.start()
    assert value(once(pay)) == 1
    is_done.set()
    thread.join()
    twin = random.Random(1)
    assert drawn == [twin.random() for _ in drawn] != []
    assert [record.args[0] for record in caplog.records] == drawn


def workers():
    found = psutil.Process().children(recursive=True)
    return [x for x in found if x.status() != "zombie" and "serving" in " ".join(x.cmdline())]


def endless(self):
    while True:
        pass


def test_the_worker_is_reused_until_a_time_out_ends_it():
    value(once(lambda self: 1.0))
    before = workers()
    assert value(once(lambda self: 2.0)) == 2
    assert workers() == before != []
    with pytest.raises(NoModelError, match=r"0\.1 s were not enough"):
        MDP.from_env(once(endless), seconds=0.1)
    assert len(psutil.wait_procs(before, timeout=2)[0]) >= 1
    assert value(once(lambda self: 3.0)) == 3


def test_a_worker_that_dies_is_a_refusal():
    with pytest.raises(NoModelError, match="ended, with code 3"):
        value(once(lambda self: os._exit(3)))


def solved(price):
    return value(once(lambda self: price * (self.np_random.random() < 0.5)))


def test_inside_other_processes():
    assert joblib.Parallel(2)(joblib.delayed(solved)(x) for x in (2, 4)) == [1, 2]
    with multiprocessing.get_context("spawn").Pool(1) as daemons:
        assert daemons.apply(solved, (6,)) == 3


def test_inside_dask():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(n_workers=1, threads_per_worker=2, dashboard_address=None) as client:
        assert client.gather(client.map(solved, [2, 4])) == [1, 2]


CELL = """
import gymnasium as gym, tabgym
PRICE = 1.0
class Mine(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(1)
    best = total = 0
    def reset(self, *, seed=None, options=None):
        return 0, {}
    def step(self, action):
        self.total += 1
        self.best = max(self.best, self.total)
        return 0, PRICE, True, False, {}
PRICE = 2.0
print(tabgym.solve(Mine()).start_value)
"""


def test_from_a_script_with_no_guard():
    Path("script.py").write_text(CELL)
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "2.0\n"


def test_from_a_notebook():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    nbclient.execute(notebook)
    assert notebook.cells[0].outputs[-1].text.strip() == "2.0"


def test_a_busy_worker_ends_with_a_killed_program():
    Path("script.py").write_text(CELL.replace("self.total += 1", "while True: pass"))
    with psutil.Popen([sys.executable, "script.py"]) as program:
        while not (found := [x for x in program.children(True) if x.cpu_times().user > 2]):
            time.sleep(0.1)
        program.kill()
    deadline = time.monotonic() + 20
    with suppress(psutil.NoSuchProcess):
        while found[0].status() != "zombie":
            assert time.monotonic() < deadline
            time.sleep(0.1)


def test_the_end_of_a_copy_tidies_nothing_up():
    class Tidy:
        def __del__(self):
            data.write_text("tidied")

    data = Path("data").absolute()
    env = once(lambda self: 1.0, tidy=Tidy())
    assert value(env) == value(once(lambda self: 1.0)) == 1
    assert not data.exists()
