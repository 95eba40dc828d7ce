"""Add to the site what is kept elsewhere: two top-level pages, the commands and the worlds."""

import html
from pathlib import Path

import gymnasium as gym
import typer.main

from tabgym.cli import app

ROOT = Path(__file__).parents[2]


def define_env(env):
    """A page calls one of these as `<!--= commands() -->`, which a Git host does not show."""
    env.macro(top_level_page)
    env.macro(lambda: "\n".join(commands()), "commands")
    env.macro(lambda: "\n".join(worlds()), "worlds")


def top_level_page(name):
    return (ROOT / name).read_text(encoding="utf-8").replace("](docs/", "](")


def commands():
    """A section for each command, with a row for each of its arguments and options."""
    for name, command in typer.main.get_command(app).commands.items():
        yield f"\n## tabgym {name}\n\n{command.help}\n"
        yield "| argument or option | meaning | default |\n|---|---|---|"
        for parameter in command.params:
            if parameter.param_type_name == "argument":
                names = [parameter.metavar or parameter.name.upper()]
            else:
                names = [*parameter.opts, *parameter.secondary_opts]
            written = ", ".join(f"`{name}`" for name in names)
            meaning = html.escape(parameter.help or "", quote=False)
            yield f"| {written} | {meaning} | {default_of(parameter)} |"


def default_of(parameter):
    if parameter.required:
        return "required"
    if parameter.default is True:
        return f"`{parameter.opts[0]}`"
    is_unset = parameter.default is False or parameter.default in (None, (), [])
    return "" if is_unset else f"`{parameter.default}`"


def worlds():
    """An entry for each registered world, from the docstring of what builds it."""
    for spec in gym.registry.values():
        if spec.namespace == "tabgym":
            yield f"\n## {spec.id}\n\n::: {spec.entry_point.replace(':', '.')}"
            yield "    options: {members: false, show_bases: false, show_root_heading: false,"
            yield "      show_root_toc_entry: false}"
