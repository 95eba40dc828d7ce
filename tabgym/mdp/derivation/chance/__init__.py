"""Every way that an environment's random draws can fall, and the replay of them."""

from tabgym.mdp.derivation.chance.brancher import Brancher
from tabgym.mdp.derivation.chance.noisy import Noisy, split_reward
from tabgym.mdp.derivation.chance.replay import Replay, ReplayBuilder
from tabgym.mdp.derivation.chance.tree import Leaf, Tree

__all__ = ["Brancher", "Leaf", "Noisy", "Replay", "ReplayBuilder", "Tree", "split_reward"]
