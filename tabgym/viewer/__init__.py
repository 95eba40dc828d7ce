"""The pygame window: watch an agent or a solver, step through it, teach it."""

from tabgym.viewer.entry import play, watch

__all__ = ["play", "watch"]
