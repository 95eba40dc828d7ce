"""Colours, text and windows. Import pygame from here, so that it prints no greeting."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
# Otherwise SDL swallows SIGTERM.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")

import pygame as pygame
