"""Every way that an environment's random draws can fall, and the replay of them."""

from tabgym.mdp.derivation.chance.brancher import Brancher
from tabgym.mdp.derivation.chance.global_sources import undiverted
from tabgym.mdp.derivation.chance.loops import Opaque
from tabgym.mdp.derivation.chance.real_numbers import split_reward
from tabgym.mdp.derivation.chance.replay import Replay, ReplayBuilder
from tabgym.mdp.derivation.chance.system_inputs import is_symbolic
from tabgym.mdp.derivation.chance.tree import Leaf, Tree

__all__ = [
    "Brancher",
    "Leaf",
    "Opaque",
    "Replay",
    "ReplayBuilder",
    "Tree",
    "is_symbolic",
    "split_reward",
    "undiverted",
]
