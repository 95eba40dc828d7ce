import sys

import gymnasium as gym
import pytest

import tabgym
from tabgym.agents.registry import agent_builder
from tabgym.support.user_code import keywords_of, load_object

SOURCE = """
from typing import TYPE_CHECKING, TypedDict, Unpack
from tabgym.agents import QLearning
if TYPE_CHECKING:
    from elsewhere import Hidden

class Plain:
    def __init__(self, observation_space: Hidden, action_space: Hidden, size: Hidden = 1): ...
    def act(self, obs: Hidden, mask: Hidden | None = None) -> Hidden: return 1
    def update(self, obs: Hidden.Part, action, reward, next_obs, terminated, truncated): ...

class Derived(QLearning):
    def __init__(self, *spaces: Hidden, **options: Unpack[Hidden]):
        super().__init__(*spaces, **options)

class Options(TypedDict):
    size: Hidden

def make(**options: Unpack[Options]) -> Hidden: ...
"""


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
def test_annotations_may_name_what_only_a_type_checker_imports(tmp_path):
    (file := tmp_path / "mine.py").write_text(SOURCE)
    env = gym.make("FrozenLake-v1")
    for name, options in {"Plain": {"size": 2}, "Derived": {"gamma": 0.5}}.items():
        agent = agent_builder(load_object(f"{file}:{name}"), options)(env, 0)
        assert len(tabgym.train(agent, env, 3, seed=0).returns) == 3
    assert keywords_of(load_object(f"{file}:make"), leading=0) == ["size"]
