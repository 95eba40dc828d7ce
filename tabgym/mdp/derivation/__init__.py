"""Derive the exact model of an environment by running its own `reset` and `step`."""

from tabgym.mdp.derivation.deriving import Derivation, derive
from tabgym.mdp.derivation.follower import Follower
from tabgym.mdp.derivation.rig import Subject
from tabgym.mdp.derivation.tether import Tether

__all__ = ["Derivation", "Follower", "Subject", "Tether", "derive"]
