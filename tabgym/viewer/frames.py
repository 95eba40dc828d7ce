"""An environment's own pictures, for worlds that are not tabgym grids."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np

from tabgym.drawing import pygame


class Frames:
    """Renders a stand-in that copies the environment's state, leaving its render mode alone."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        self._core = env.unwrapped
        can_draw = "rgb_array" in self._core.metadata.get("render_modes", ())
        self._stand_in = copy.copy(self._core) if can_draw else None
        self._shown: tuple[Any, pygame.Surface] | None = None

    def picture(self, moment: Any, size: tuple[int, int]) -> pygame.Surface | None:
        """The frame, fitted into `size`. It is drawn again only when `moment` changes."""
        if self._stand_in is None:
            return None
        if self._shown is None or self._shown[0] != (moment, size):
            state = {name: value for name, value in vars(self._core).items() if value is not None}
            vars(self._stand_in).update(state, render_mode="rgb_array")
            frame = pygame.surfarray.make_surface(
                np.asarray(self._stand_in.render()).swapaxes(0, 1)
            )
            fitted = frame.get_rect().fit(pygame.Rect((0, 0), size))
            self._shown = (moment, size), pygame.transform.smoothscale(frame, fitted.size)
        return self._shown[1]
