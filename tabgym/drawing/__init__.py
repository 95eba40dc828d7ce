"""Colours, text and windows. Import pygame from here, so that it prints no greeting."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
# Otherwise SDL swallows SIGTERM.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")

import pygame as pygame

if not getattr(pygame, "IS_CE", False):
    raise ImportError(
        "tabgym draws with pygame-ce, whose files are lost when the package pygame is installed or "
        "removed after it. To mend it, run `pip uninstall -y pygame pygame-ce` and then "
        "`pip install pygame-ce`, which also serves programs written for pygame"
    )
