"""Derive the exact model of an environment by running its own `reset` and `step`."""

from tabgym.mdp.derivation.deriving import Derivation, derive
from tabgym.mdp.derivation.follower import Follower
from tabgym.mdp.derivation.handover import Handover
from tabgym.mdp.derivation.subject import Subject

__all__ = ["Derivation", "Follower", "Handover", "Subject", "derive"]
