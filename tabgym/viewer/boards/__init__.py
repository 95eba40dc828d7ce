"""A lane's values and policy, drawn in the way that suits its layout."""

from collections.abc import Callable

from tabgym.drawing import pygame
from tabgym.layout.description import Layout
from tabgym.viewer.boards.bars import BarsBoard
from tabgym.viewer.boards.base import SHADINGS, Board, Overlays, Shading
from tabgym.viewer.boards.heat import HeatBoard
from tabgym.viewer.boards.map import MapBoard
from tabgym.viewer.boards.table import TableBoard

__all__ = ["SHADINGS", "Board", "Overlays", "Shading", "board_for"]

# In pixels. A table whose rows would be lower than this is drawn as bars.
LOWEST_ROW = 11


def board_for(layout: Layout, area: pygame.Rect, text: float) -> Board:
    """Fit a layout into an area, with labels of about this size."""
    boards: dict[str, Callable[..., Board]] = {
        "map": MapBoard,
        "heat": HeatBoard,
        "table": TableBoard,
        "bars": BarsBoard,
    }
    is_cramped = layout.kind == "table" and area.height < LOWEST_ROW * (layout.shape[1] + 1)
    return boards["bars" if is_cramped else layout.kind](layout, area, text)
