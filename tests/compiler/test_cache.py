"""The cache of machine code can cost time, and nothing else."""

import os
from pathlib import Path

import pytest
from helpers import python

TRAIN = """if True:
    import tabgym
    env = tabgym.MDP.from_dict([[[(1, 0, 8, True)]]]).to_env()
    agent = tabgym.agents.QLearning(env.observation_space, env.action_space, alpha=0.5)
    print(tabgym.train(agent, env, 2, engine="compiled").engine, agent.q.item())
"""


def train(**options):
    """Two steps of α = 0.5 toward 8, in a new process."""
    environment = os.environ | {"TABGYM_CACHE_DIR": "cache"} | options.pop("env", {})
    assert python("-c", TRAIN, env=environment, **options) == "compiled 6.0\n"


def entries():
    return [path for path in Path("cache").rglob("*") if path.is_file()]


def test_a_damaged_entry_is_compiled_again_and_a_whole_one_is_used():
    train()
    (entry,) = entries()
    whole = entry.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:1024] + bytes(512) + whole[1536:]):
        entry.write_bytes(damaged)
        train()
        assert entry.read_bytes() == whole
    written = entry.stat().st_mtime_ns
    train()
    assert entry.stat().st_mtime_ns == written


def test_an_entry_that_is_too_large_to_write_is_not_missed():
    resource = pytest.importorskip("resource")
    train(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)),
        env={"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert entries() == []


def test_a_cache_folder_that_cannot_be_made_is_not_missed():
    Path("cache").write_text("a file is in the way")
    train()
