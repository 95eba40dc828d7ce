"""An adapter for each family of environments. Nothing else touches what is private to Gymnasium."""

from tabgym.mdp.adapters.base import Adapter
from tabgym.mdp.adapters.derived import DerivedAdapter
from tabgym.mdp.adapters.recognition import adapter_for
from tabgym.mdp.adapters.roll_outs import env_set_aside
from tabgym.mdp.adapters.toy_text import advisory_masks, cliff_cells
from tabgym.mdp.adapters.wrappers import episode_limit, layers, time_limit, with_time_limit

__all__ = [
    "Adapter",
    "DerivedAdapter",
    "adapter_for",
    "advisory_masks",
    "cliff_cells",
    "env_set_aside",
    "episode_limit",
    "layers",
    "time_limit",
    "with_time_limit",
]
