import json
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROOT, build, every_agent, everything, random_mdp, taken, tiny, trained, values
from own_agent import Coached

import tabgym
from tabgym.agents import AGENTS, DynaQ, QLearning
from tabgym.schedules import linear
from tabgym.support import files
from tabgym.support.user_code import load_object

SAMPLES = ROOT / "tests" / "formats" / "1"


def mid_episode(cls):
    """An agent with a schedule under way, and an episode open."""
    options = taken(cls, epsilon=linear(1, 0, steps=500))
    agent = trained(cls, random_mdp(4).to_env(8), 100, engine="python", **options)
    agent.update(0, agent.act(0), 1, 1, False, False)
    return agent


def go_on(agent, engine="python"):
    agent.update(1, agent.act(1), 1, 2, False, False)
    tabgym.train(agent, random_mdp(4).to_env(8), steps=300, seed=1, engine=engine)
    return everything(agent)


@every_agent
def test_a_loaded_agent_trains_to_the_same_bits(cls):
    agent = mid_episode(cls)
    agent.save("agent")
    loaded = tabgym.load("agent")
    assert type(loaded) is cls
    assert go_on(loaded) == go_on(agent)


def test_a_loaded_agent_compiles():
    agent = mid_episode(QLearning)
    agent.save("a.npz")
    assert go_on(tabgym.load("a.npz"), "compiled") == go_on(agent)


@pytest.mark.parametrize("name", [name for name in AGENTS if (SAMPLES / f"{name}.npz").exists()])
def test_format_1_still_opens(name):
    """Each sample took one step, 0 → 1 paying 8, that ended; α was 1."""
    agent = tabgym.load(SAMPLES / f"{name}.npz")
    assert (type(agent), agent.steps, agent.gamma) == (AGENTS[name], 1, 0.5)
    assert agent.v.tolist() == [4 if name == "double-q-learning" else 8, 0]
    fresh = tiny(AGENTS[name], 2, alpha=1, gamma=0.5)
    fresh.update(0, 0, 8, 1, True, False)
    for each in (agent, fresh):
        each.update(1, each.act(1), 2, 0, False, True)
    # Format 1 did not keep where each pair led, and `returns` is only working space.
    differing = {k for k, v in everything(fresh).items() if everything(agent)[k] != v}
    assert differing <= {f"{type(agent).__name__}._led_to", "Trajectory.returns"}


def test_every_format_1_sample_is_of_a_known_agent():
    assert {path.stem for path in SAMPLES.glob("*.npz")} - AGENTS.keys() == {"own", "results"}


def test_a_format_1_agent_of_ones_own_goes_on_in_mid_episode():
    """It took one step, 0 → 1 paying 8, with α = λ = 0.5 and γ = 1, and halves its rewards."""
    agent = tabgym.load(SAMPLES / "own.npz", Coached)
    agent.update(1, 0, 4, 2, True, False)
    assert agent.q.ravel().tolist() == [2 + 0.25 * 2, 0.5 * 2, 0]
    assert (agent.queue, agent.totals.tolist()) == ([(0, 0), (1, 0)], [8, 4, 0])
    assert (agent.coach.v.tolist(), agent.temperature, agent.epsilon) == ([8, 4, 0], 2, 0.1)


def test_an_agent_of_ones_own_needs_its_class():
    cls = load_object(f"{ROOT}/agents/q_sigma.py:QSigma")
    agent = mid_episode(cls)
    agent.save("own.npz")
    with pytest.raises(ValueError, match="pass that class"):
        tabgym.load("own.npz")
    assert go_on(tabgym.load("own.npz", cls)) == go_on(agent)


def test_loading_imports_nothing_that_the_file_names(monkeypatch):
    Path("trap.py").write_text("open('sprung', 'w')")
    monkeypatch.syspath_prepend(".")
    tiny(QLearning).save("a.npz")
    content, arrays = files.read_archive("a.npz", "agent")
    content["agent"]["own"]["helper"] = {"class": "trap.Explorer", "attributes": {}}
    files.write_archive("a.npz", "agent", content, arrays)
    np.savez("pickled.npz", header=np.array([print], object))
    for name in ("a.npz", "pickled.npz"):
        with pytest.raises(ValueError, match="damaged"):
            tabgym.load(name)
    assert not Path("sprung").exists()


def test_damage_anywhere_is_refused_or_harmless():
    agent = mid_episode(DynaQ)
    agent.save("a.npz")
    whole, refused = Path("a.npz").read_bytes(), 0
    places = range(0, len(whole), 97)
    cut = [whole[:at] for at in places[::5]]
    for data in cut + [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]:
        Path("b.npz").write_bytes(data)
        try:
            assert everything(tabgym.load("b.npz")) == everything(agent)
        except ValueError as error:
            refused += "b.npz is damaged" in str(error)
    assert refused > len(cut) + len(places) / 2


def test_a_newer_format_is_refused():
    header = json.dumps({"kind": "agent", "version": files.FORMAT_VERSION + 1}).encode()
    np.savez("new.npz", header=np.frombuffer(header, np.uint8))
    with pytest.raises(ValueError, match="upgrade tabgym"):
        tabgym.load("new.npz")


def test_other_spaces_are_refused():
    build(QLearning, gym.make("FrozenLake-v1")).save("a.npz")
    for use in (tabgym.evaluate, tabgym.grade, lambda *both: tabgym.train(*both, 1)):
        with pytest.raises(ValueError, match=r"Discrete\(16\).*Discrete\(64\)"):
            use(tabgym.load("a.npz"), gym.make("FrozenLake8x8-v1"))


def test_a_kill_during_save_leaves_the_earlier_file_whole():
    agent = mid_episode(QLearning)
    agent.save("a.npz")
    script = """if True:
        import os, numpy, tabgym
        def die(file, **arrays):
            file.write(b"half"), file.flush(), os.kill(os.getpid(), 9)
        numpy.savez_compressed = die
        tabgym.load("a.npz").save("a.npz")
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode in (-9, 9)
    assert np.array_equal(values(tabgym.load("a.npz")), values(agent))
