"""Derive the exact model of an environment by running its own `reset` and `step`."""

from tabgym.mdp.derivation.deriving import Derivation, derive
from tabgym.mdp.derivation.rig import Subject

__all__ = ["Derivation", "Subject", "derive"]
