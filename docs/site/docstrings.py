"""Lay out the docstrings of worlds for the API reference."""

import re

import griffe

LABEL = re.compile(r"^(Observation|Actions|Rewards|Episodes):", re.MULTILINE)


class WorldLabels(griffe.Extension):
    """Gives each labelled line a paragraph of its own, as Markdown would run them together."""

    def on_instance(self, *, obj, **_):
        if obj.docstring and obj.path.startswith("tabgym.envs.worlds."):
            obj.docstring.value = LABEL.sub(r"\n**\1.**", obj.docstring.value)
