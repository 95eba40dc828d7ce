"""`tabgym list`."""

import gymnasium as gym

from tabgym.cli import options as o
from tabgym.cli.printing import print_json, print_table


def list_all(as_json: o.Json = False) -> None:
    """List the environments, agents and solvers."""
    from tabgym.agents import AGENTS
    from tabgym.planning import AVERAGE_METHODS, METHODS

    ours = [name for name, spec in gym.registry.items() if spec.namespace == "tabgym"]
    toy_text = [
        name for name, spec in gym.registry.items() if ".toy_text." in str(spec.entry_point)
    ]
    if as_json:
        print_json({"environments": ours + toy_text, "agents": [*AGENTS], "solvers": [*METHODS]})
        return
    print("Environments (any other with discrete spaces works too)", *ours, *toy_text, sep="\n  ")
    print("\nAgents (--agent)")
    kinds = {name: "prediction" if c.evaluates_policy else "control" for name, c in AGENTS.items()}
    print_table(("", name, cls.__name__, kinds[name]) for name, cls in AGENTS.items())
    print("\nSolvers (--method)", *METHODS, sep="\n  ")
    print("\nSolvers with --criterion average", *AVERAGE_METHODS, sep="\n  ")
