"""At high speed the charts and the controls take turns to be drawn, which leaves time to learn."""

from collections.abc import Callable

from tabgym.drawing import pygame

TURNS = 4


class RedrawCache:
    """Keeps a picture of each part of the window, to show when it is not that part's turn."""

    def __init__(self) -> None:
        self._kept: dict[tuple[int, int], tuple[pygame.Rect, pygame.Surface]] = {}
        self._frame, self._size, self._is_hurried = 0, (0, 0), False

    def begin_frame(self, size: tuple[int, int], is_hurried: bool) -> None:
        """Unless it is hurried, every part is drawn in every frame."""
        if size != self._size or not is_hurried:
            self._kept.clear()
        self._frame, self._size, self._is_hurried = self._frame + 1, size, is_hurried

    def draw(
        self, surface: pygame.Surface, part: tuple[int, int], paint: Callable[[], pygame.Rect]
    ) -> pygame.Rect:
        """Show a part, and return where it lies. `paint` draws it afresh and returns the same.

        `part` is its turn, and a number that changes whenever it is moved.
        """
        if part in self._kept and (self._frame - part[0]) % TURNS:
            rect, picture = self._kept[part]
            surface.blit(picture, rect)
            return rect
        rect = paint()
        if self._is_hurried:
            self._kept[part] = rect, surface.subsurface(rect.clip(surface.get_rect())).copy()
        return rect
