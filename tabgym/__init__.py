"""Tabular reinforcement learning on Gymnasium.

Importing the package registers its environments. Everything else loads on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

from tabgym import envs as envs

if TYPE_CHECKING:
    from tabgym import agents as agents
    from tabgym import errors as errors
    from tabgym import features as features
    from tabgym import planning as planning
    from tabgym import plots as plots
    from tabgym import schedules as schedules
    from tabgym.adapters.adapting import adapt as adapt
    from tabgym.advice import Advice as Advice
    from tabgym.advice import recommend as recommend
    from tabgym.experiments import Results as Results
    from tabgym.experiments import compare as compare
    from tabgym.grading.conformance import check_agent as check_agent
    from tabgym.grading.grading import grade as grade
    from tabgym.loading import load as load
    from tabgym.mdp import MDP as MDP
    from tabgym.planning import evaluate_policy as evaluate_policy
    from tabgym.planning import solve as solve
    from tabgym.planning import solve_each as solve_each
    from tabgym.policies.action_values import greedy as greedy
    from tabgym.policies.tables import epsilon_greedy as epsilon_greedy
    from tabgym.training.loop import evaluate as evaluate
    from tabgym.training.loop import train as train
    from tabgym.training.sampling import estimate_mdp as estimate_mdp
    from tabgym.training.teaching import teach as teach
    from tabgym.viewer import play as play
    from tabgym.viewer import show as show
    from tabgym.viewer import watch as watch

__version__ = "0.3.0"

_MODULES = ("agents", "errors", "features", "planning", "plots", "schedules")
_HOMES = {
    "Advice": "advice",
    "MDP": "mdp",
    "Results": "experiments",
    "adapt": "adapters.adapting",
    "check_agent": "grading.conformance",
    "compare": "experiments",
    "epsilon_greedy": "policies.tables",
    "estimate_mdp": "training.sampling",
    "evaluate": "training.loop",
    "evaluate_policy": "planning",
    "grade": "grading.grading",
    "greedy": "policies.action_values",
    "load": "loading",
    "play": "viewer",
    "recommend": "advice",
    "show": "viewer",
    "solve": "planning",
    "solve_each": "planning",
    "teach": "training.teaching",
    "train": "training.loop",
    "watch": "viewer",
}
__all__ = [*_MODULES, *_HOMES, "envs"]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"tabgym.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"tabgym.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'tabgym' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
