"""Rewrite an agent of format 2, whose models and plans were laid out in other ways."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from tabgym.agents.parts.counts import END
from tabgym.agents.settings import tabgym_base
from tabgym.compiler import declared
from tabgym.support.aliases import Array

# One gives the array that a saved entry stands for, and the other the entry for a new array.
Read = Callable[[Any], Array]
Add = Callable[[Array], Any]


def migrated(cls: type, saved: dict[str, Any], place: str, read: Read, add: Add) -> dict[str, Any]:
    """The same agent in the present format."""
    state, own = dict(saved["state"]), dict(saved["own"])
    parts = {name.lstrip("_") for name in declared(tabgym_base(cls), "saved_state")}
    if "learned_model" in parts:
        model, shape = state["learned_model"]["state"], read(state["visits"]).shape
        for name in ("newest", "tries", "unbroken", "trusted"):
            model[name] = add(read(model[name]).reshape(shape))
        following = read(model["next_state"])
        model["next_state"] = add(np.where(read(model["terminated"]), END - following, following))
    for name in parts & {"plan", "curiosity"}:
        plan = state[name]["state"]
        own |= {key: plan["q"] for key in own if own[key] == {"same_as": f"{place}.{name}.q"}}
        state["novelty"] = plan["reward"]
        plan |= {"q": add(read(plan["q"])[:, :, None]), "gain": 0.0}
        plan["is_included"] = add(np.asarray(read(plan["known"]).any(axis=1)))
        plan["n_included"] = plan["n_known_states"]
    for name in parts & {"hoped", "believed"}:
        plan, rows = state[name]["state"], len(read(state["visits"]))
        for new, old, kind in (("states", "seen", np.int64), ("is_included", "is_seen", bool)):
            plan[new] = add(read(state[old]).copy() if old in state else np.zeros(rows, kind))
        plan["n_included"] = state.get("n_seen", 0)
    return saved | {"state": state, "own": own}


def keeping_own_names(cls: type, own: dict[str, Any]) -> type:
    """`cls`, or a subclass in which these saved attributes hide tabgym's of the same names.

    Until format 3, a user's class could take a name such as `temperature` or `v` for its own.
    """
    ours = {name: getattr(tabgym_base(cls), name, None) for name in own}
    hidden = {name: x for name, x in ours.items() if isinstance(x, property) and x.fget}
    if not hidden:
        return cls
    hiding = type(cls.__name__, (cls,), {"__module__": cls.__module__})
    for name, member in hidden.items():
        setattr(hiding, name, stand_in := cached_property(member.__get__))
        stand_in.__set_name__(hiding, name)
    return hiding
