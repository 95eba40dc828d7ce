"""Which character of a map stands for which cell."""

from collections.abc import Mapping, Sequence

from tabgym.envs.grid.description import FLOOR
from tabgym.support.messages import Keyword

KEY = "S start, G goal, # wall, C cliff, H hole, . or F floor"
Legend = Mapping[str, str]
_STANDARD = {**{kind: kind for kind in "SG#CH."}, "F": FLOOR}


def meanings(legend: Legend | None) -> dict[str, str]:
    """Return the cell of every character. A legend adds to the standard ones, and overrules them.

    A letter stands for its other case too, unless the legend gives both.
    """
    legend = {} if legend is None else legend
    if not isinstance(legend, Mapping):
        raise TypeError(f'legend must be a dict, such as {{"%": "#", " ": "."}}, not {legend!r}')
    own = {}
    for key, kind in legend.items():
        if len(character := str(key)) != 1 or (character.isspace() and character != " "):
            raise ValueError(f"each key of legend must be one character or a space, not {key!r}")
        if str(kind).upper() not in _STANDARD:
            raise ValueError(f"legend turns {key!r} into {kind!r}, which is not a cell ({KEY})")
        own[character] = _STANDARD[kind.upper()]
    return _STANDARD | _other_case(_STANDARD) | _other_case(own) | own


def spelled(rows: Sequence[str], legend: Legend | None) -> tuple[str, ...]:
    """Write cells in characters that mean the same with the legend as without, if there are any."""
    spelling: dict[int, str] = {}
    cells, standard = meanings(legend), meanings(None)
    for character, kind in sorted(cells.items(), key=lambda cell: cell not in standard.items()):
        spelling.setdefault(ord(kind), character)
    return tuple(row.translate(spelling) for row in rows)


def _other_case(cells: Legend) -> dict[str, str]:
    return {key.swapcase(): kind for key, kind in cells.items() if len(key.swapcase()) == 1}


def legend_of(characters: dict[str, str]) -> Keyword:
    """The suggestion of a legend."""
    return Keyword("legend", characters, of="problem")
