"""`load`, which opens whatever tabgym saved."""

from typing import Any

from tabgym.advice import Advice
from tabgym.agents import AGENTS, Agent
from tabgym.agents.storage.loading import load_agent
from tabgym.experiments import Results
from tabgym.experiments.folder_names import require_saved_file
from tabgym.mdp import MDP
from tabgym.planning import Solution
from tabgym.support.files import FilePath, header_of

LOADERS = {
    "mdp": MDP.load,
    "solution": Solution.load,
    "results": Results.load,
    "advice": Advice.load,
}


def load(path: FilePath, agent_class: type[Agent] | None = None) -> Any:
    """Return the agent, model, solution, advice or results that `save` wrote to `path`.

    Args:
        agent_class: The class of an agent of your own. A file is never trusted to import it.
    """
    require_saved_file(path)
    kind = header_of(path)["kind"]
    if kind in LOADERS and agent_class is None:
        return LOADERS[kind](path)
    return load_agent(path, agent_class, AGENTS)
