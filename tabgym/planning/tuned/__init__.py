"""Methods that depart from the book to be quick on large models, and the choice among them."""

from tabgym.planning.tuned.auto import fastest_solver
from tabgym.planning.tuned.banded_policy_iteration import BandedPolicyIteration
from tabgym.planning.tuned.gauss_seidel import GaussSeidelPolicyIteration
from tabgym.planning.tuned.modified_policy_iteration import ModifiedPolicyIteration

__all__ = [
    "BandedPolicyIteration",
    "GaussSeidelPolicyIteration",
    "ModifiedPolicyIteration",
    "fastest_solver",
]
