"""Call a short function in machine code, straight from Python, with nothing bound in between."""

from tabgym.compiler.direct.calling import Direct

__all__ = ["Direct"]
