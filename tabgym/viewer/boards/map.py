"""A map with an agent's tables drawn over it."""

from functools import cached_property, lru_cache

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.cells import DETAILED
from tabgym.drawing.style import arrow, write
from tabgym.envs.grid.description import Cell
from tabgym.envs.grid.picture import ROOMY, GridCells
from tabgym.layout.description import Layout
from tabgym.mdp import Model
from tabgym.support.aliases import Array, Bools
from tabgym.viewer.boards.base import Board, Scene, Shading, write_number

# The smallest cells that have room for one number, and for one on each side.
ONE_NUMBER, FOUR_NUMBERS = 34, ROOMY


class MapBoard(Board):
    """Each cell has its colour, its value and arrows. Action values divide it into triangles."""

    cells: GridCells

    def __init__(self, layout: Layout, area: pygame.Rect, text: float) -> None:
        super().__init__(layout, area, text)
        assert layout.grid is not None
        self.grid, self.cells = layout.grid, GridCells(layout.grid, area.inflate(-6, -6))
        self.bottom, self.plain = self.cells.bottom, self.cells.colours()
        self.moving = [action for action, move in enumerate(layout.moves) if move]
        self.moves = [move for move in layout.moves if move]
        self.shaded_actions = self.moving if self.cells.size >= DETAILED else ()

    def paint(self, surface: pygame.Surface, scene: Scene) -> None:
        page, tables, shading, overlays = scene
        self._shade(surface, shading)
        if overlays.traces:
            self._traces(surface, page, tables.traces)
        if overlays.path and tables.greedy is not None and tables.model and not self.layout.sliced:
            self._path(surface, likeliest_path(tables.model, tables.greedy))
        surface.blit(self._marks, (0, 0))
        if overlays.planning:
            self._planning(surface, page, tables.planned)
        reach = self._label(surface, shading.numbers) if shading else 0.4
        if (place := self.layout.place(tables.state)) and place.page == page:
            self.cells.agent(surface, (place.row, place.column), reach * 0.88)
        if overlays.policy and tables.greedy is not None and self.cells.size >= DETAILED:
            self._policy(surface, page, tables.greedy, reach)

    @cached_property
    def _marks(self) -> pygame.Surface:
        marks = pygame.Surface(self.area.bottomright, pygame.SRCALPHA)
        self.cells.mark(marks, self.layout.landmarks)
        for cell in self.layout.fences:
            box = self.cells.box(*cell)
            pygame.draw.line(marks, style.WALL, box.topright, box.bottomright, 5)
        marks.set_alpha(255, pygame.RLEACCEL)
        return marks

    def _shade(self, surface: pygame.Surface, shading: Shading | None) -> None:
        if shading is None:
            self.cells.fill(surface, self.plain)
            return
        numbers = shading.numbers
        plain = self.plain[:, :, None] if numbers.ndim == 3 else self.plain
        colours = np.where(np.isnan(numbers)[..., None], plain, shading.scale.colours(numbers))
        (self._triangles if numbers.ndim == 3 else self.cells.fill)(surface, colours)

    @cached_property
    def _sectors(self) -> Array:
        """For each pixel, the cell and the move that points most nearly toward it."""
        size, (height, width) = int(self.cells.size), self.grid.shape
        moves = np.array(self.moves) / np.hypot(*np.transpose(self.moves))[:, None]
        offsets = np.moveaxis(np.mgrid[:size, :size] - (size - 1) / 2, 0, -1)
        nearest = np.tile((offsets @ moves.T).argmax(axis=-1), (height, width))
        cells = np.arange(height * width).reshape(height, width).repeat(size, 0).repeat(size, 1)
        return np.asarray(cells * len(moves) + nearest)

    def _triangles(self, surface: pygame.Surface, colours: Array) -> None:
        opaque = np.insert(colours.reshape(-1, 3)[:, ::-1], 3, 255, axis=1)
        pixels = np.ascontiguousarray(opaque).view(np.uint32).ravel().take(self._sectors)
        picture = pygame.image.frombuffer(pixels.data, self.cells.rect.size, "BGRA")
        picture.set_alpha(None)
        surface.blit(picture, self.cells.rect)

    def _label(self, surface: pygame.Surface, numbers: Array) -> float:
        """Write the numbers if they have room. Return the share of a cell left for an arrow."""
        size, is_square = self.cells.size, all(0 in move for move in self.moves)
        if numbers.ndim == 2 and size >= ONE_NUMBER:
            numbers, offsets = numbers[..., None], [(0.35, 0.0)]
            height, room, reach = size * 0.21, size * 0.94, 0.26
        elif numbers.ndim == 3 and size >= FOUR_NUMBERS and is_square:
            offsets = [(down * 0.38, right * 0.29) for down, right in self.moves]
            height, room, reach = size * 0.125, size * 0.34, 0.1
        else:
            return 0.4
        height = min(17, max(style.LEAST_TEXT, height))
        for row, column, index in np.argwhere(~np.isnan(numbers)).tolist():
            (x, y), (down, right) = self.cells.box(row, column).center, offsets[index]
            centre = (x + right * size, y + down * size)
            write_number(surface, numbers[row, column, index], height, room, center=centre)
        return reach

    def _policy(self, surface: pygame.Surface, page: int, greedy: Bools, reach: float) -> None:
        """An arrow for each best move; or where no move is best, the action's name."""
        valued, size = self.layout.valued(page) & ~self.grid.exits, int(self.cells.size)
        chosen = greedy[self.layout.states[page][valued]]
        corners = np.argwhere(valued)[:, ::-1] * size + self.cells.rect.topleft
        codes = chosen[:, self.moving] @ (1 << np.arange(len(self.moves)))
        for code in np.unique(codes[codes > 0]).tolist():
            moves = tuple(move for index, move in enumerate(self.moves) if code >> index & 1)
            sprite = _arrow_sprite(moves, size, reach, len(moves) == len(self.moves))
            surface.fblits([(sprite, corner) for corner in corners[codes == code].tolist()])
        is_named = (codes == 0) & chosen.any(axis=1) & ~chosen.all(axis=1) & (size >= 2 * DETAILED)
        names = self.layout.actions if size * reach > 12 else self.layout.initials
        for corner, action in zip(corners[is_named], chosen[is_named].argmax(axis=1), strict=True):
            centre, height = (corner + size // 2).tolist(), min(17, size * 0.2)
            write(
                surface, names[action], height, bold=True, fit=size * reach * 3 - 6, center=centre
            )

    def _path(self, surface: pygame.Surface, path: list[int]) -> None:
        cells = [divmod(state, self.grid.shape[1]) for state in path]
        points = [pygame.Vector2(self.cells.box(*cell).center) for cell in cells]
        if len(points) < 2:
            return
        if not self.grid.walkable[cells[-1]]:  # Stop short of the cell's letter.
            points[-1].move_towards_ip(points[-2], self.cells.size * 0.4)
        width = max(2, int(self.cells.size / 7))
        pygame.draw.lines(surface, style.PATH, False, points, width)
        for point in points if width > 3 else ():
            pygame.draw.circle(surface, style.PATH, point, width / 2)

    def _traces(self, surface: pygame.Surface, page: int, traces: dict[int, float]) -> None:
        for state, strength in traces.items():
            if strength > 0.01 and (box := self.box_of(state, page)):
                radius = max(1.5, 0.46 * self.cells.size * strength**0.5)
                pygame.draw.aacircle(surface, style.TRACE, box.center, radius)

    def _planning(self, surface: pygame.Surface, page: int, planned: list[tuple[int, int]]) -> None:
        size = self.cells.size
        for state, action in set(planned[:500]):
            if box := self.box_of(state, page):
                pygame.draw.rect(surface, style.AGENT, box, max(1, int(size / 30)))
            if box and (move := self.layout.moves[action]):
                edge = box.center + pygame.Vector2(move[::-1]) * size * 0.48
                along = pygame.Vector2(move[0], -move[1]).normalize() * size * 0.25
                width = max(1, int(size / 12))
                pygame.draw.line(surface, style.AGENT, edge - along, edge + along, width)


def likeliest_path(model: Model, greedy: Bools) -> list[int]:
    """Follow the greedy policy's likeliest outcomes from the one start, as far as it is decided."""
    if np.count_nonzero(model.start) > 1:
        return []
    path, ended = {int(model.start.argmax()): None}, False
    while not ended and len(path) < 1000:
        actions = np.flatnonzero(greedy[state := next(reversed(path))])
        if len(actions) in (0, model.n_actions):
            break
        first, end = model.first[state * model.n_actions + actions[0] :][:2]
        chances = model.outcomes.probability[first:end]
        if first == end or chances.max() < 0.5:
            break
        following = int(model.outcomes.next_state[first + chances.argmax()])
        ended = bool(model.outcomes.terminated[first + chances.argmax()]) or following in path
        path[following] = None
    return list(path)


@lru_cache(maxsize=1024)
def _arrow_sprite(
    moves: tuple[Cell, ...], size: int, reach: float, undecided: bool
) -> pygame.Surface:
    """Drawn large and shrunk, to stay legible in small cells. Ties get an arrow each."""
    large, colour = 128, style.FAINT if undecided else style.INK
    sprite, centre = pygame.Surface((large, large), pygame.SRCALPHA), pygame.Vector2(large / 2)
    sprite.fill((*colour, 0))
    for down, right in moves:
        along = pygame.Vector2(right, down).normalize() * large * reach
        tail, head = (centre - along * 0.8, 0.8) if len(moves) == 1 else (centre, 0.5)
        arrow(sprite, colour, tail, centre + along * 0.85, head * large * reach)
    return pygame.transform.smoothscale(sprite, (size, size))
