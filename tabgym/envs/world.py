"""The base of tabgym's worlds: a model with a picture."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from tabgym.mdp import MDP
from tabgym.mdp.env import MDPEnv
from tabgym.support import checks
from tabgym.support.aliases import Array

if TYPE_CHECKING:
    import pygame

    from tabgym.drawing.window import Window

Picture: TypeAlias = "pygame.Surface"
Maker = TypeVar("Maker", bound=Callable[..., "World"])


class World(MDPEnv[MDP]):
    """An `MDPEnv` that renders as "human", "rgb_array" or "ansi".

    The "human" window also shows the step and its reward. Closing it, or Esc, stops the drawing;
    the environment goes on.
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
        self._rewards = 0, 0.0, 0.0  # The steps of the episode, the last reward and their sum.

    def _show(self, reward: float | None) -> None:
        steps, _, total = self._rewards
        self._rewards = (0, 0.0, 0.0) if reward is None else (steps + 1, reward, total + reward)
        self.render()

    def picture(self) -> Picture:
        """Draw the present state."""
        raise NotImplementedError

    def text(self) -> str:
        """Describe the present state in text."""
        raise NotImplementedError

    def render(self) -> Array | str | None:
        """Return text or pixels, or draw in the window, as `render_mode` says."""
        if self.render_mode == "ansi":
            return self.text() + "\n"
        if self.render_mode is None or (self._window and self._window.closed):
            return None
        from tabgym.drawing.scenes import captioned
        from tabgym.drawing.window import Window, pixels

        picture = self.picture()
        if self.render_mode == "rgb_array":
            return pixels(picture)
        steps, reward, total = self._rewards
        caption = f"step {steps:,}" + f"    reward {reward:.4g}    return {total:.6g}" * (steps > 0)
        picture = captioned(picture, caption.replace("-", "−"))
        title = self.spec.id if self.spec else "tabgym"
        self._window = self._window or Window(title, picture.get_size())
        self._window.hold(picture, 1 / self.metadata["render_fps"])
        return None

    def close(self) -> None:
        """Close the window, if there is one."""
        if self._window:
            self._window.close()
        self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}


def entry_point(make: Maker) -> Maker:
    """Mark a function that makes a world, so that `gym.make` can offer modes like "ansi_list"."""
    vars(make)["metadata"] = World.metadata
    return make
