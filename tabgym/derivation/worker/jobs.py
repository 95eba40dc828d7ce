"""What the user's process asks of the worker, and what it gets back."""

from typing import NamedTuple

from tabgym.derivation.search.graph import Graph
from tabgym.derivation.state.freezing import Frozen
from tabgym.derivation.state.namespaces import Field
from tabgym.derivation.state.roles import Roles
from tabgym.derivation.worker.inputs import Inputs, Surroundings


class Job(NamedTuple):
    """A request for a model.

    Attributes:
        data, sources: Those of the environment's `Parcel`.
        own_modules: The names of the user's modules that are loaded in their process.
    """

    data: bytes
    sources: dict[str, list[str]]
    own_modules: set[str]
    trust: tuple[str, ...]
    surroundings: Surroundings
    seconds: float


class Findings(NamedTuple):
    """What the worker found. It travels as the bytes that `References` makes of it.

    Attributes:
        states: The graph's states, pickled apart since few callers need them.
        origin: The state that the environment was in.
        changing: The fields that `reset` and `step` change.
        slots: The field of each part of a state.
        places: Where each object that a state may refer to is in the parcel's memo, or -1.
        hidden: The names of the fields that can differ while the observation is the same.
        fetched: The user's modules that it read from their files, as they had not been loaded.
        acts_outside: Whether it writes files.
    """

    graph: Graph
    states: bytes
    origin: Frozen
    roles: Roles
    changing: set[Field]
    slots: list[Field]
    places: list[int]
    hidden: list[str]
    inputs: Inputs
    fetched: set[str]
    acts_outside: bool
