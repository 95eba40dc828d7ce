"""Save an agent's attributes, and restore them without running anything that the file names."""

from typing import Any

import numpy as np

from tabgym.agents import AGENTS, Agent
from tabgym.compiler import Compilable
from tabgym.spaces import GrowingIndex, Index, describe, index_of, rebuild
from tabgym.spaces.growing import KEY_BYTES
from tabgym.support.arrays import Array
from tabgym.support.files import FilePath, read_archive, refusing_damage, write_archive


def save(agent: Agent, path: FilePath) -> None:
    """See `Agent.save`."""
    arrays: dict[str, Array] = {}
    name = next((name for name, cls in AGENTS.items() if cls is type(agent)), None)
    content = {"built_in": name, "agent": _encode(agent, "agent", arrays)}
    write_archive(path, "agent", content, arrays)


def load(path: FilePath, agent_class: type[Agent] | None = None) -> Agent:
    """Return the agent saved at `path`, which trains on exactly as the original would.

    Args:
        path: A file written by `agent.save`.
        agent_class: The class of an agent of your own. A file is never trusted to import it.
    """
    content, arrays = read_archive(path, "agent")
    with refusing_damage(path):
        saved_name, built_in = content["agent"]["class"], AGENTS.get(content["built_in"])
    cls = agent_class or built_in
    if built_in and cls is not built_in:
        raise ValueError(f"{path} holds tabgym's {saved_name}, and cannot load as another agent")
    if cls is None or cls.__name__ != saved_name:
        raise ValueError(
            f"{path} holds an agent of class {saved_name!r}: pass that class as agent_class, or on "
            "the command line as --agent path.py:Class"
        )
    own_modules = {base.__module__ for base in cls.__mro__}
    classes = {
        part.__name__: part
        for part in _subclasses(Compilable)
        if part.__module__ in own_modules or part.__module__.startswith("tabgym.")
    }
    with refusing_damage(path):
        agent: Agent = _decode(content["agent"], arrays, classes | {saved_name: cls})
        # The file supplied indices, so compiled code must check them.
        agent.from_file = True
    return agent


def _encode(value: Any, where: str, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays[where] = value
        return {"array": where}
    if isinstance(value, np.random.Generator) and type(value.bit_generator) is np.random.PCG64:
        return {"generator": value.bit_generator.state}
    if isinstance(value, GrowingIndex):
        arrays[where] = np.frombuffer(b"".join(value.seen), np.uint8).reshape(-1, KEY_BYTES)
        return {"space": describe(value.space), "limit": value.limit, "seen": where}
    if isinstance(value, Index):
        return {"space": describe(value.space)}
    if isinstance(value, Compilable):
        attributes = {k: _encode(v, f"{where}.{k}", arrays) for k, v in vars(value).items()}
        return {"class": type(value).__name__, "attributes": attributes}
    if type(value) in (list, tuple, dict):
        items = value.items() if isinstance(value, dict) else value
        encoded = [_encode(item, f"{where}.{i}", arrays) for i, item in enumerate(items)]
        return {"collection": type(value).__name__, "items": encoded}
    raise TypeError(f"cannot save {where}, a {type(value).__name__}: keep numbers and arrays")


def _decode(saved: Any, arrays: dict[str, Array], classes: dict[str, type]) -> Any:
    match saved:
        case {"array": name}:
            return arrays[name]
        case {"generator": state}:
            generator = np.random.Generator(np.random.PCG64())
            generator.bit_generator.state = state
            return generator
        case {"space": description, "limit": limit, "seen": name}:
            index = GrowingIndex(rebuild(description), limit)
            index.seen = {key.tobytes(): state for state, key in enumerate(arrays[name])}
            index.size = len(index.seen)
            return index
        case {"space": description}:
            return index_of(rebuild(description))
        case {"class": name, "attributes": attributes}:
            part: Any = object.__new__(classes[name])
            vars(part).update({k: _decode(v, arrays, classes) for k, v in attributes.items()})
            return part
        case {"collection": name, "items": items}:
            collection = {"list": list, "tuple": tuple, "dict": dict}[name]
            return collection(_decode(item, arrays, classes) for item in items)
    return saved


def _subclasses(cls: type[Compilable]) -> list[type[Compilable]]:
    return [found for child in cls.__subclasses__() for found in (child, *_subclasses(child))]
