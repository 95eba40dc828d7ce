"""The tracks of the racetrack: two of our own, or anyone's text."""

import os
from collections.abc import Sequence
from pathlib import Path

from tabgym.envs.grid.description import CLIFF, FLOOR, GOAL, HOLE, WALL
from tabgym.envs.grid.legend import Legend, legend_of, meanings
from tabgym.envs.grid.text_map import map_text, parse_map
from tabgym.support.files import FilePath
from tabgym.support.messages import Message

Track = FilePath | Sequence[str]
TRACKS = {
    "corner": (
        "####............G",
        "###.............G",
        *["##..............G"] * 3,
        "#.........#######",
        *["#........########"] * 8,
        *["##.......########"] * 6,
        *["###......########"] * 3,
        "###SSSSSS########",
    ),
    "sweep": (
        "################............G",
        "#############...............G",
        *["###########.................G"] * 3,
        "##########.............######",
        "##########...........########",
        *["##########..........#########"] * 4,
        *(f"{'#' * wall:.<20}#########" for wall in range(9, 0, -1)),
        "SSSSSSSSSSSSSSSSSSSS#########",
    ),
}


def track_rows(track: Track, legend: Legend | None = None) -> tuple[str, ...]:
    """Return the rows, in a map's standard characters, of a track's name, file or own rows."""
    if isinstance(track, str) and track in TRACKS:
        return TRACKS[track]
    if isinstance(track, (str, os.PathLike)):
        if not Path(track).is_file():
            raise ValueError(f"track {str(track)!r} is neither a file nor {' or '.join(TRACKS)}")
        text, source = map_text(track), str(track)
    elif isinstance(track, Sequence) and all(isinstance(row, str) for row in track):
        text, source = "\n".join(track), "track"
    else:
        raise TypeError(f"track must be a name, a path or a list of strings, not {track!r}")
    rows = parse_map(text, source, _with_conventions(legend, text))
    kinds = set("".join(rows))
    if kinds & {CLIFF, HOLE}:
        raise ValueError(
            Message(
                f"{source}: a track has no cliffs or holes; say what C and H mean with "
                "legend, as in ",
                legend_of({"C": "#", "H": "#"}),
                " for walls",
            )
        )
    if GOAL not in kinds:
        raise ValueError(
            Message(
                f"{source}: the track has no finish; mark it with F or G, or name its "
                "character in legend, as in ",
                legend_of({"+": "G"}),
            )
        )
    return rows


def _with_conventions(legend: Legend | None, text: str) -> Legend:
    """Add what track files usually mean to a legend.

    X is a wall. F is the finish if nothing else is, and a space is track if nothing else is.
    """
    cells = meanings(legend)
    written = {cells[character] for character in set(text) - set("Ff") if character in cells}
    usual = {"X": WALL} | ({} if GOAL in written else {"F": GOAL})
    if FLOOR not in written and (GOAL not in written or "F" not in text.upper()):
        usual[" "] = FLOOR
    named = {str(key).upper() for key in legend or ()}
    return {key: kind for key, kind in usual.items() if key not in named} | dict(legend or {})
