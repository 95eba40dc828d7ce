"""Find the messages that tell the user what to do, and the tests that do it.

Run this file to list the suggestions that no test tries, in the paths given or everywhere.
"""

import ast
import re
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
VERBS = (
    "add|allow|ask|avoid|build|call|change|check|choose|convert|correct|declare|define|delete|drop|"
    "estimate|fix|free|give|grade|import|install|keep|lay|leave|list|load|lower|make|mark|move|"
    "name|offer|open|parse|pass|pick|plot|put|raise|read|register|remove|rename|replace|rescale|"
    "reset|return|round|run|sample|save|say|scale|see|set|shorten|solve|sort|split|start|store|"
    "train|try|update|upgrade|use|wrap|write"
)
# An order after a colon, a semicolon or a full stop; or one that is a string of its own.
OPENING = r"^(?=(?:\S+ ){3})(?!return)|[:;.] |, (?:or|so) "
ORDER = re.compile(rf"(?:{OPENING})(?:(?:if|to|for) [^,]+, )?(?:{VERBS}) \S", re.IGNORECASE)
SHORTEST_QUOTE = 10


@contextmanager
def suggests(words):
    """Expect an error whose message has these words. The test then does what they say."""
    with pytest.raises(Exception, match=re.escape(words)) as caught:
        yield caught


def quotes():
    """The words that tests expect: from `suggests`, or `suggested` for a warning or a command."""
    found = set()
    for path in (ROOT / "tests").rglob("test_*.py"):
        source = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source if "suggest" in source else "")):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("suggests", "suggested"):
                found.add(ast.literal_eval(node.args[0]))
    return {words for words in found if len(words) >= SHORTEST_QUOTE}


def suggested(words, message):
    """Check that a warning or a command's output has these words."""
    assert words in str(message)


def suggestions():
    """(path, line, text) for each string in the source that reads as an order."""
    for path in sorted((ROOT / "tabgym").rglob("*.py")):
        for node in _messages(ast.parse(path.read_text(encoding="utf-8"))):
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            text = "".join(x.value if isinstance(x, ast.Constant) else "{}" for x in parts)
            if ORDER.search(text):
                yield path.relative_to(ROOT), node.lineno, text


def untried():
    tried = quotes()
    return [found for found in suggestions() if not any(words in found[2] for words in tried)]


def _messages(node):
    """Every string but docstrings and the help of options."""
    if isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str):
        yield node
    elif not (_is_docstring(node) or (isinstance(node, ast.keyword) and node.arg == "help")):
        for child in ast.iter_child_nodes(node):
            yield from _messages(child)


def _is_docstring(node):
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


if __name__ == "__main__":
    for path, line, text in untried():
        if str(path).startswith(tuple(sys.argv[1:]) or ""):
            print(f"{path}:{line}: {text}")
