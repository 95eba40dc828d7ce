"""Read and write maps as text."""

import re
from pathlib import Path

from tabgym.envs.grid.description import FLOOR, MAX_CELLS, START, Grid, require_cells
from tabgym.support.files import FilePath, replacing

MAX_FILE_BYTES = 16 * MAX_CELLS
KEY = "S start, G goal, # wall, C cliff, H hole, . or F floor"
_CELL = re.compile(r"\S")
_UNKNOWN = re.compile(r"[^\sSGCHFsgchf#.]")


def read_map(path: FilePath) -> tuple[str, ...]:
    """Return the rows of the map in a file."""
    with Path(path).open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{path} is too large for a map: the limit is {MAX_CELLS:,} cells")
    # A byte that is not UTF-8 is then reported like any other unknown character, with its place.
    return parse_map(data.decode("utf-8-sig", errors="replace"), str(path))


def write_map(path: FilePath, grid: Grid) -> None:
    """Save a grid's cells in the form that `read_map` reads."""
    with replacing(path) as file:
        file.write("".join(f"{row}\n" for row in grid.rows).encode())


def parse_map(text: str, source: str) -> tuple[str, ...]:
    """Return the rows of a map, whatever its case, spacing and line endings."""
    lines = text.removeprefix("\ufeff").splitlines()
    used = [number for number, line in enumerate(lines, 1) if line.strip()]
    if not used:
        raise ValueError(f"{source}, line 1, column 1: the map is empty ({KEY})")
    width = len("".join(lines[used[0] - 1].split()))
    require_cells(len(used), width)
    rows = []
    for number in range(used[0], used[-1] + 1):
        line, place = lines[number - 1], f"{source}, line {number}, column"
        if unknown := _UNKNOWN.search(line):
            raise ValueError(f"{place} {unknown.start() + 1}: {_complaint(unknown[0])}")
        row = "".join(line.split()).upper().replace("F", FLOOR)
        if len(row) != width:
            cells = [
                cell.start()
                for _, cell in zip(range(width + 1), _CELL.finditer(line), strict=False)
            ]
            column = cells[-1] if len(row) > width else len(line.rstrip())
            raise ValueError(
                f"{place} {column + 1}: this row has {len(row)} cells, but the first has {width}"
            )
        rows.append(row)
    if not any(START in row for row in rows):
        raise ValueError(
            f"{source}, line {used[0]}, column 1 to line {used[-1]}: the map has no start; "
            "mark one with S"
        )
    return tuple(rows)


def _complaint(character: str) -> str:
    if character in "\ufffd\0":
        return "this is not UTF-8 text; save the map as UTF-8"
    return f"unknown character {character!r} ({KEY})"
