"""An environment's own pictures."""

import copy
from typing import Any

import numpy as np
from gymnasium import Env

from tabgym.drawing import pygame
from tabgym.drawing.window import start_video


class Frames:
    """Renders a stand-in that copies the environment's state, leaving its render mode alone."""

    def __init__(self, env: Env) -> None:
        self._core = env.unwrapped
        self.can_draw = "rgb_array" in self._core.metadata.get("render_modes", ())
        self._stand_in = copy.copy(self._core)
        self._shown: tuple[Any, pygame.Surface] | None = None

    def picture(self, moment: int, size: tuple[int, int]) -> pygame.Surface:
        """The frame, fitted into `size`. It is drawn again only when `moment` changes."""
        if self._shown is None or self._shown[0] != (moment, size):
            start_video()
            state = {name: value for name, value in vars(self._core).items() if value is not None}
            vars(self._stand_in).update(state, render_mode="rgb_array")
            frame = pygame.surfarray.make_surface(
                np.asarray(self._stand_in.render()).swapaxes(0, 1)
            )
            fitted = frame.get_rect().fit(pygame.Rect((0, 0), size))
            self._shown = (moment, size), pygame.transform.smoothscale(frame, fitted.size)
        return self._shown[1]
