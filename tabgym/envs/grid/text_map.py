"""Read and write maps as text."""

import re
from itertools import islice, pairwise
from pathlib import Path

from tabgym.envs.grid.description import (
    FLOOR,
    GOAL,
    HOLE,
    MAX_CELLS,
    START,
    WALL,
    Grid,
    require_cells,
)
from tabgym.envs.grid.legend import KEY, Legend, legend_of, meanings, spelled
from tabgym.support.files import FilePath, replacing
from tabgym.support.messages import Message

MAX_FILE_BYTES = 16 * MAX_CELLS
_SIZE = re.compile(r"\s*\d{1,9}(\s*[\s,;xX×]\s*\d{1,9})?\s*")


def read_map(path: FilePath, legend: Legend | None = None) -> tuple[str, ...]:
    """Return the rows of the map in a file."""
    return parse_map(map_text(path), str(path), legend)


def map_text(path: FilePath) -> str:
    """Return the text of a map file, unless it is too large."""
    with Path(path).open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{path} is too large for a map: the limit is {MAX_CELLS:,} cells")
    # A byte that is not UTF-8 is then reported like any other unknown character, with its place.
    return data.decode("utf-8-sig", errors="replace")


def write_map(path: FilePath, grid: Grid) -> None:
    """Save a grid's cells in the form that `read_map` reads with its legend."""
    with replacing(path) as file:
        file.write("".join(f"{row}\n" for row in spelled(grid.rows, grid.legend)).encode())


def parse_map(text: str, source: str, legend: Legend | None = None) -> tuple[str, ...]:
    """Return the rows of a map in standard characters, whatever its case and line endings."""
    cells = meanings(legend)
    lines = dict(enumerate(text.removeprefix("\ufeff").replace("\xa0", " ").splitlines(), 1))
    size = _take_size(lines, cells)
    used = [number for number, line in lines.items() if line.strip()]
    if not used:
        raise ValueError(f"{source}, line 1, column 1: the map is empty ({KEY})")
    _refuse_unknown(lines, cells, source)
    if " " in cells:
        rows = _rows_with_spaces(lines, cells, size, source)
    else:
        rows = _rows_without_spaces({n: lines[n] for n in range(used[0], used[-1] + 1)}, source)
    shape = [len(rows), len(rows[0])]
    if size and size not in (shape, shape[::-1], shape[:1], shape[1:]):
        raise ValueError(
            Message(
                f"{source}, line {used[0]}: the size above the map is "
                f"{' by '.join(map(str, size))}, "
                f"but it has {shape[0]} rows of {shape[1]} cells; correct or remove the size",
                _about_spaces(", or ", lines, cells),
            )
        )
    place = f"{source}, line {used[0]}, column 1 to line {used[-1]}"
    _require_start_and_clear_goal(set("".join(rows)), legend, place)
    table = str.maketrans(cells)
    return tuple(row.translate(table) for row in rows)


def _require_start_and_clear_goal(written: set[str], legend: Legend | None, place: str) -> None:
    cells = meanings(legend)
    kinds = {cells[character] for character in written}
    if START not in kinds:
        raise ValueError(
            f"{place}: the map has no start; mark one with S, or name its character in legend"
        )
    # A second character for floor, in a map with no ending, was probably meant as the goal.
    floors = {character.upper() for character in written if cells[character] == FLOOR}
    named = {str(key).upper() for key in legend or ()}
    suspect = "F" if "F" in floors else FLOOR
    if len(floors) > 1 and suspect in floors - named and not kinds & {GOAL, HOLE}:
        raise ValueError(
            Message(
                f"{place}: nothing ends an episode, because {suspect!r} is floor too; pass ",
                legend_of({suspect: "G"}),
                " if it is the goal, or ",
                legend_of({suspect: "."}),
                " if it is floor",
            )
        )


def _take_size(lines: dict[int, str], cells: Legend) -> list[int]:
    """Remove the lines above the map that hold its size, and return their numbers."""
    size: list[int] = []
    marked = [(number, line) for number, line in lines.items() if line.strip()]
    for (number, line), (_, below) in pairwise(marked):
        if len(size) >= 2 or not _SIZE.fullmatch(line):
            break
        given = [int(digits) for digits in re.findall(r"\d+", line)]
        if set("".join(line.split())) <= set(cells):
            # These digits could be cells, so they must fit the rest and be spaced unlike it.
            shape = [len(marked) - 1, len("".join(below.split()))]
            if sorted(given) != sorted(shape) or len(below.split()) == 2:
                break
        size += given
        del lines[number]
    return size


def _refuse_unknown(lines: dict[int, str], cells: Legend, source: str) -> None:
    # Where a space is a cell, a tab would stand for an unknown number of them.
    ignored = "" if " " in cells else r"\s"
    unknown = re.compile(f"[^{re.escape(''.join(cells))}{ignored}]")
    for number, line in lines.items():
        if found := unknown.search(line.rstrip()):
            place = f"{source}, line {number}, column {found.start() + 1}"
            if found[0] in "\ufffd\0":
                raise ValueError(f"{place}: this is not UTF-8 text; save the map as UTF-8")
            if found[0].isspace():
                raise ValueError(f"{place}: a space is a cell, so replace {found[0]!r} with spaces")
            written = set().union(*lines.values())
            others = sorted(filter(unknown.match, written - {found[0]}))
            also = f", and also {', '.join(map(repr, others[:10]))}" if others else ""
            raise ValueError(
                Message(
                    f"{place}: unknown character {found[0]!r}{also} ({KEY}); say what your "
                    "characters mean with legend, as in ",
                    legend_of({found[0]: "#"}),
                    " for a wall",
                    _about_spaces("; ", lines, cells),
                )
            )


def _rows_without_spaces(lines: dict[int, str], source: str) -> list[str]:
    """Drop the spaces from the lines, which must then be equally long."""
    rows = ["".join(line.split()) for line in lines.values()]
    width = len(rows[0])
    require_cells(len(rows), width)
    for (number, line), row in zip(lines.items(), rows, strict=True):
        if len(row) != width:
            places = (column for column, character in enumerate(line) if not character.isspace())
            column = next(islice(places, width, None), len(line.rstrip()))
            raise ValueError(
                Message(
                    f"{source}, line {number}, column {column + 1}: this row has {len(row)} cells, "
                    f"but the first has {width}",
                    _about_spaces(". Spaces are not counted: ", lines, {}),
                )
            )
    return rows


def _rows_with_spaces(
    lines: dict[int, str], cells: Legend, size: list[int], source: str
) -> list[str]:
    """Cut the lines to one width. Editors add and strip spaces at their ends unseen."""
    marked = [line for line in lines.values() if line.strip()]
    visible = max(len(line.rstrip()) for line in marked)
    is_walled = all(cells.get(line[visible - 1 : visible]) == WALL for line in marked)
    width = visible if is_walled else max(visible, min(map(len, marked)))
    used = [number for number, line in lines.items() if line.strip() or len(line) >= width]
    numbers = [number for number in lines if used[0] <= number <= used[-1]]
    is_sized = len(size) == 2 and len(numbers) in size
    if is_sized:
        width = max(sum(size) - len(numbers), visible)
    require_cells(len(numbers), width)
    for number in numbers:
        if (length := len(lines[number])) < width and not is_sized:
            raise ValueError(
                f"{source}, line {number}, column {length + 1}: this row has {length} cells, but "
                f"the longest has {width}; if the short rows end in spaces, put the line "
                f"{len(numbers)},{width} above the map"
            )
    return [lines[number].rstrip().ljust(width) for number in numbers]


def _about_spaces(opening: str, lines: dict[int, str], cells: Legend) -> str:
    """The end of a message, if the map has spaces that are not read as cells."""
    if " " in cells or not any(" " in line for line in lines.values()):
        return ""
    return Message(opening, "if a space is floor, add it to legend, as in ", legend_of({" ": "."}))
