"""Watch an agent or a solver, step through it or teach it, in a window or a notebook."""

from tabgym.viewer.entry import play, watch
from tabgym.viewer.inline import Animation, show

__all__ = ["Animation", "play", "show", "watch"]
