"""What it takes to recognise a folder that tabgym 0.1 wrote. The tables here never change."""

import functools
import re
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from tabgym.agents import DynaQ, DynaQPlus, PrioritizedSweeping, TreeBackup, WatkinsQLambda
from tabgym.compiler.introspection.ownership import is_ours
from tabgym.experiments.experiment import Configuration
from tabgym.experiments.folders.format_2 import Format2Fingerprinter
from tabgym.mdp import MDP

# The classes that had these bases.
_SUBCLASSES = {
    "Compilable": "Agent Schedule",
    "Agent": "Control Episodic Prediction",
    "Control": "DoubleQLearning ExpectedSarsa ModelBased NStepControl QLearning ReplayQLearning "
    "Sarsa SarsaLambda WatkinsQLambda",
    "ModelBased": "DynaQ DynaQPlus PrioritizedSweeping",
    "NStepControl": "NStepSarsa TreeBackup",
    "Episodic Control": "MonteCarloControl OffPolicyMonteCarloControl",
    "Prediction": "LinearTD NStepTD TD0 TDLambda",
    "Episodic Prediction": "LambdaReturn MonteCarloPrediction",
    "object": "Compilable Generic MDP Sweeper",
    "Generic": "Env",
    "Env": "MDPEnv",
    "MDPEnv": "World",
    "World": "Blackjack Gambler GridWorld Inventory JacksCarRental MaximizationBias",
    "Sweeper": "PolicyEvaluation Solver",
    "Solver": "AsynchronousValueIteration GaussSeidelPolicyIteration ModifiedPolicyIteration "
    "PolicyIteration PrioritizedValueIteration RealTimeDP ValueIteration",
}
_BASES = {name: bases.split() for bases, names in _SUBCLASSES.items() for name in names.split()}
# The function that made each world. The other worlds were classes of their own name.
_WORLD_FUNCTIONS = {
    "BlockingMaze": "blocking_maze",
    "CliffWalking": "cliff_walking",
    "DynaMaze": "dyna_maze",
    "FrozenLake": "lake_4x4",
    "FrozenLake8x8": "lake_8x8",
    "FrozenLakeRandom": "random_lake",
    "Grid": "map_world",
    "Gridworld4x4": "gridworld_4x4",
    "Gridworld5x5": "gridworld_5x5",
    "RandomWalk19": "nineteen_states",
    "RandomWalk5": "five_states",
    "ShortcutMaze": "shortcut_maze",
    "WindyGridworld": "windy_gridworld",
    "WindyGridworldKing": "with_kings_moves",
    "WindyGridworldStochastic": "with_stochastic_wind",
}
_FIELDS = {
    "Schedule": "kind start end pace per_episode",
    "PolicyValue": "v q start_value",
    "Solution": "v q start_value policy error_bound iterations method",
}
_MODULES = {
    "Blackjack": "envs.blackjack",
    "Gambler": "envs.gambler",
    "GridWorld": "envs.grid_world",
    "Inventory": "envs.inventory",
    "JacksCarRental": "envs.car_rental",
    "MDPEnv": "mdp.env",
    "MaximizationBias": "envs.maximization_bias",
}
_OUTCOME_TYPES = (np.int32, float, np.uint32, float, bool)


class Format1Fingerprinter(Format2Fingerprinter):
    """Describes tabgym's own things as they were in 0.1, whose fingerprints looked inside them."""

    def recipe(self, make_env: Any) -> Any:
        """The bound function counted too."""
        function = "make" if isinstance(make_env.args[0], EnvSpec) else "_from_function"
        return f"<function {function}>", make_env.args, make_env.keywords

    def imports(self, function: Any) -> dict[str, Any]:
        """Imports inside a function did not count."""
        return {}

    def wrapped(self, value: Any) -> Any:
        """A decorated function counted by its text."""
        return None

    def ancestry(self, cls: type) -> list[Any]:
        """The names in the method resolution order that the class had."""
        return [base.__name__ for base in _stand_in(cls).__mro__]

    def contents(self, value: Any) -> Any:
        """The fields that the object had."""
        name = type(value).__name__
        if (
            isinstance(value, EnvSpec)
            and value.namespace == "tabgym"
            and is_ours(value.entry_point)
        ):
            unset = {"disable_env_checker": False, "vector_entry_point": None}
            return self.attributes(value) | unset | {"entry_point": _entry_point(value)}
        if isinstance(value, MDP):
            return list(map(np.asarray, value.outcomes, _OUTCOME_TYPES)), value.start
        if is_ours(type(value)) and name in _FIELDS:
            return {field: getattr(value, field) for field in _FIELDS[name].split()}
        return self.attributes(value)

    def text(self, value: Any) -> str:
        """A plain repr named the module of its class."""
        text, name = super().text(value), type(value).__name__
        if is_ours(type(value)) and name in _MODULES:
            return re.sub(r"^<(?=\w+ object>)", f"<tabgym.{_MODULES[name]}.", text)
        return text


def has_corrected_rule(configuration: Configuration, cls: type) -> bool:
    """Whether an agent of this class may learn otherwise than it did in 0.1."""
    if issubclass(cls, (DynaQ, DynaQPlus, PrioritizedSweeping)):
        bound = getattr(configuration.factory, "keywords", {})
        return bool((bound | configuration.options).get("model") != "latest")
    return issubclass(cls, (TreeBackup, WatkinsQLambda))


def _entry_point(spec: EnvSpec) -> Any:
    if spec.name in _WORLD_FUNCTIONS:
        return f"<function {_WORLD_FUNCTIONS[spec.name]}>"
    return _released(spec.name)


@functools.cache
def _stand_in(cls: type) -> type:
    """An empty class with the ancestors that `cls` had, for Python to put in order."""
    is_gymnasiums = cls.__module__ in ("gymnasium.core", "typing")
    if cls is object or (cls.__name__ in _BASES and (is_ours(cls) or is_gymnasiums)):
        return _released(cls.__name__)
    return type(cls.__qualname__, tuple(map(_stand_in, cls.__bases__)), {})


@functools.cache
def _released(name: str) -> type:
    return object if name == "object" else type(name, tuple(map(_released, _BASES[name])), {})
