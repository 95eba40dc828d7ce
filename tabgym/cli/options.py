"""The options that several commands share, and the values that can be typed into them."""

import ast
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
from typer import Argument, Option

from tabgym import schedules

Env = Annotated[
    str, Argument(metavar="ENV", help="An id, module:id, a map file, or path.py:function.")
]
AGENT_HELP = "A name from `tabgym list`, or path.py:Class. By default q-learning."
Agent = Annotated[str | None, Option("--agent", "-a", help=AGENT_HELP)]
Agents = Annotated[list[str] | None, Option("--agent", "-a", help=f"{AGENT_HELP} Repeatable.")]
SCHEDULED = "A number, or a schedule such as 'linear(1, 0.05, steps=10000)'."
Alpha = Annotated[str | None, Option(help=f"The step size. {SCHEDULED}")]
Epsilon = Annotated[str | None, Option(help=f"The exploration rate. {SCHEDULED}")]
Gamma = Annotated[str | None, Option(help="The discount.")]
Params = Annotated[
    list[str] | None, Option("--param", "-p", metavar="NAME=VALUE", help="A keyword of the agent.")
]
EnvOptions = Annotated[
    list[str] | None,
    Option("--env-option", "-o", metavar="NAME=VALUE", help="A keyword of the environment."),
]
ResetOptions = Annotated[
    list[str] | None, Option("--reset-option", metavar="NAME=VALUE", help="An option of reset.")
]
Episodes = Annotated[int | None, Option(help="The number of episodes.")]
Steps = Annotated[int | None, Option(help="The number of steps.")]
Seed = Annotated[int, Option(help="Seeds the agent and the environment.")]
Engine = Annotated[str, Option(help="auto, python or compiled. The result is the same.")]
Mask = Annotated[bool, Option(help="Whether to use the environment's action masks.")]
Save = Annotated[Path | None, Option(help="Save the agent here, on Ctrl-C too.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]

_WORDS = {"true": True, "false": False, "none": None}
_SCHEDULES = ("linear", "exponential", "by_visits")


def keywords(assignments: Iterable[str] | None, **named: str | None) -> dict[str, Any]:
    """Read NAME=VALUE strings, and the options that stand for some of them."""
    values = {name: parse_value(text) for name, text in named.items() if text is not None}
    for assignment in assignments or ():
        name, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(f"expected NAME=VALUE, not {assignment!r}")
        values[name.strip().replace("-", "_")] = parse_value(text)
    return values


def parse_value(text: str) -> Any:
    """Read a number, fraction, boolean, schedule, or comma-separated list; else keep the text."""
    text = text.strip()
    try:
        return _value(ast.parse(text, mode="eval").body, text)
    except SyntaxError:
        return int(text) if text.isdecimal() else text


def make_env(reference: str, options: list[str] | None, **extra: Any) -> gym.Env[Any, Any]:
    from tabgym.envs.lookup import env_factory

    return env_factory(reference, keywords(options) | extra)()


def make_agent(
    name: str | None,
    env: gym.Env[Any, Any],
    options: dict[str, Any],
    seed: int,
    file: Path | None = None,
) -> Any:
    """Build an agent, or load it from `file`."""
    from tabgym.agents.lookup import agent_builder, find_agent
    from tabgym.mdp.recognition import layers

    next(layers(env))  # Refuses a vector environment before its spaces confuse the agent.
    if file is None:
        return agent_builder(find_agent(name or "q-learning"), options)(env, seed)
    if options:
        raise ValueError(f"a saved agent keeps its settings: leave out {', '.join(options)}")
    from tabgym.agents.storage import load

    return load(file, find_agent(name) if name else None)  # type: ignore[arg-type]


def _value(node: ast.expr, source: str) -> Any:
    match node:
        case ast.Tuple(items) | ast.List(items):
            return [_value(item, source) for item in items]
        case ast.Name(word):
            return _WORDS.get(word.lower(), word)
        case ast.Call(ast.Name(name), arguments, named) if name in _SCHEDULES:
            settings = {str(item.arg): _value(item.value, source) for item in named}
            return getattr(schedules, name)(*(_value(a, source) for a in arguments), **settings)
        case ast.BinOp(
            ast.Constant(int(top) | float(top)),
            ast.Div(),
            ast.Constant(int(bottom) | float(bottom)),
        ) if bottom:
            return top / bottom
    try:
        return ast.literal_eval(node) if "#" not in source or source[0] in "[('\"" else source
    except ValueError:
        return ast.get_source_segment(source, node)
