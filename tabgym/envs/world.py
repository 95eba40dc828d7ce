"""The base of tabgym's worlds: a model with a picture."""

from typing import TYPE_CHECKING, Any

from tabgym.mdp import MDP, MDPEnv
from tabgym.support import checks
from tabgym.support.arrays import Array

if TYPE_CHECKING:
    import pygame

    from tabgym.drawing.window import Window


class World(MDPEnv):
    """An `MDPEnv` that renders as "human", "rgb_array" or "ansi".

    Closing the "human" window stops the drawing; the environment goes on.
    """

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 8}  # noqa: RUF012

    def __init__(
        self, mdp: MDP, render_mode: str | None, later: MDP | None = None, switch_at: int = 0
    ) -> None:
        if render_mode is not None:
            checks.choice("render_mode", render_mode, self.metadata["render_modes"])
        super().__init__(mdp, later, switch_at)
        self.render_mode = render_mode
        self._window: Window | None = None

    def picture(self) -> "pygame.Surface":
        raise NotImplementedError

    def text(self) -> str:
        raise NotImplementedError

    def render(self) -> Array | str | None:
        if self.render_mode == "ansi":
            return self.text() + "\n"
        if self.render_mode is None or (self._window and self._window.closed):
            return None
        from tabgym.drawing.window import Window, pixels

        picture = self.picture()
        if self.render_mode == "rgb_array":
            return pixels(picture)
        title = self.spec.id if self.spec else "tabgym"
        self._window = self._window or Window(title, picture.get_size())
        self._window.hold(picture, 1 / self.metadata["render_fps"])
        return None

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}
