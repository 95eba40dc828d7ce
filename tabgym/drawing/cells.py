"""A rectangle that is divided into rows and columns."""

from tabgym.drawing import pygame, style
from tabgym.support.aliases import Array

# Below this many pixels a cell is just a patch of colour.
DETAILED = 8


class Cells:
    """Where each cell lies. Cells of a pixel or more take a whole number of pixels."""

    def __init__(self, shape: tuple[int, int], width: float, height: float) -> None:
        self.shape = shape
        self.width, self.height = int(width) or width, int(height) or height
        self.size = min(self.width, self.height)
        self.rect = pygame.Rect(0, 0, max(1, shape[1] * self.width), max(1, shape[0] * self.height))

    def box(self, row: int, column: int) -> pygame.Rect:
        """The rectangle of a cell."""
        left, top = self.rect.left + column * self.width, self.rect.top + row * self.height
        return pygame.Rect(left, top, max(1, self.width), max(1, self.height))

    def cell_at(self, point: tuple[int, int]) -> tuple[int, int] | None:
        """The (row, column) under a pixel, if there is one."""
        if not self.rect.collidepoint(point):
            return None
        x, y = point[0] - self.rect.left, point[1] - self.rect.top
        return int(y / self.height), int(x / self.width)

    def fill(self, surface: pygame.Surface, colours: Array) -> None:
        """Paint each cell in its colour, from an array of shape (rows, columns, 3)."""
        cells = pygame.surfarray.make_surface(colours.swapaxes(0, 1))
        surface.blit(pygame.transform.scale(cells, self.rect.size), self.rect)

    def rule(self, surface: pygame.Surface, colour: style.Colour) -> None:
        """Draw the lines between cells, unless they would hide them."""
        rect = self.rect
        if self.size >= DETAILED:
            for x in range(rect.left, rect.right, int(self.width)):
                pygame.draw.line(surface, colour, (x, rect.top), (x, rect.bottom - 1))
            for y in range(rect.top, rect.bottom, int(self.height)):
                pygame.draw.line(surface, colour, (rect.left, y), (rect.right - 1, y))
