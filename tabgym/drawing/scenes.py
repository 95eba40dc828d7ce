"""Pictures of the worlds that are not grids."""

from collections.abc import Collection, Mapping, Sequence

from tabgym.drawing import pygame, style
from tabgym.drawing.style import arrow, write

WIDTH = 520


def captioned(picture: pygame.Surface, caption: str) -> pygame.Surface:
    """The picture, over a line of text."""
    surface = style.page((max(picture.get_width(), 360), picture.get_height() + 34))
    area = surface.get_rect()
    surface.blit(picture, picture.get_rect(midtop=area.midtop))
    write(surface, caption, 17, fit=area.width - 24, bottomleft=(12, area.bottom - 10))
    return surface


def gauges(title: str, levels: Mapping[str, int], most: int) -> pygame.Surface:
    """A bar for each quantity."""
    surface = style.page((WIDTH, 76 + 76 * len(levels)))
    write(surface, title, 22, bold=True, topleft=(24, 18))
    for row, (name, level) in enumerate(levels.items()):
        bar = pygame.Rect(24, 90 + 76 * row, WIDTH - 48, 34)
        write(surface, f"{name}: {level} of {most}", 17, bottomleft=bar.move(0, -5).topleft)
        pygame.draw.rect(surface, style.PANEL, bar)
        pygame.draw.rect(surface, style.BLUE, (bar.topleft, (bar.width * level / most, bar.height)))
        for unit in range(1, most if most <= 40 else 0):
            x = bar.left + bar.width * unit / most
            pygame.draw.line(surface, style.PAPER, (x, bar.top), (x, bar.bottom - 1), 2)
        pygame.draw.rect(surface, style.RULE, bar, 1)
    return surface


def chain(
    names: Sequence[str], labels: Sequence[str], source: int, lit: Collection[int]
) -> pygame.Surface:
    """States in a row, with labelled arrows that point away from `source`."""
    gap, radius, y = 160, 30, 76
    surface = style.page((gap * len(labels) + 120, 140))
    for index, label in enumerate(labels):
        left, right = (60 + gap * index + radius + 6, y), (60 + gap * (index + 1) - radius - 6, y)
        arrow(surface, style.MUTED, *((right, left) if index < source else (left, right)), 14)
        write(surface, label, 16, fit=gap - 50, center=(60 + gap * (index + 0.5), y - 24))
    for index, name in enumerate(names):
        centre, here = (60 + gap * index, y), index in lit
        pygame.draw.aacircle(surface, style.AGENT if here else style.RULE, centre, radius)
        write(surface, name, 19, style.PAPER if here else style.INK, bold=True, center=centre)
    return surface


def sea(size: int, row: int, column: int) -> pygame.Surface:
    """The cells that a diver can reach, the treasure in the last of them, and the diver."""
    side = 400 / size
    surface, radius = style.page((440, 440)), max(0.35 * side, 3)
    for depth in range(size):
        water = (20, 20 + depth * side, (depth + 1) * side, side + 1)
        pygame.draw.rect(surface, style.RULE, water)
    pygame.draw.aacircle(surface, style.BLUE, (420 - side / 2, 420 - side / 2), radius)
    if row < size:
        centre = (20 + (column + 0.5) * side, 20 + (row + 0.5) * side)
        pygame.draw.aacircle(surface, style.AGENT, centre, radius)
    return surface


def card_table(total: int, dealer: str, usable_ace: bool) -> pygame.Surface:
    surface = style.page((WIDTH, 240))
    surface.fill((12, 98, 72))
    for x, text, colour in ((50, dealer, style.PAPER), (150, "", style.BLUE)):
        card = pygame.Rect(x, 70, 88, 124)
        pygame.draw.rect(surface, colour, card, border_radius=8)
        pygame.draw.rect(surface, style.PAPER, card, 3, border_radius=8)
        write(surface, text, 44, bold=True, center=card.center)
    write(surface, "Dealer", 20, style.PAPER, center=(144, 40))
    write(surface, "Player", 20, style.PAPER, center=(385, 40))
    write(surface, str(total), 68, style.PAPER, bold=True, center=(385, 118))
    write(surface, f"{'' if usable_ace else 'no '}usable ace", 17, style.PAPER, center=(385, 180))
    return surface


def signed_bars(title: str, values: Sequence[float]) -> pygame.Surface:
    """An upright bar for each number, with the highest picked out."""
    surface = style.page((WIDTH, 260))
    write(surface, title, 22, bold=True, topleft=(24, 18))
    best, width = max(values), (WIDTH - 48) / len(values)
    scale = 160 / (max(best, 0) - min(*values, 0) or 1)
    zero = 64 + scale * max(best, 0)
    for index, value in enumerate(values):
        left, top = 24 + width * (index + 0.1), zero - scale * max(value, 0)
        bar = pygame.Rect(left, top, max(0.8 * width, 1), scale * abs(value))
        pygame.draw.rect(surface, style.AGENT if value == best else style.BLUE, bar)
        if len(values) <= 12:
            write(surface, f"{value:.2f}", 14, center=(bar.centerx, 242))
    pygame.draw.line(surface, style.RULE, (24, zero), (WIDTH - 24, zero))
    return surface
