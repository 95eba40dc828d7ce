"""The columns that were read, and how a message points at one of their rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tabgym.support.aliases import Bools
from tabgym.support.messages import Message


@dataclass(frozen=True)
class Sheet:
    """A table or a log whose cells have not been checked yet.

    Attributes:
        frame: A DataFrame with the columns of each role, under the names that `keys` gives. Its
            index holds the row numbers, which for a file are those that a spreadsheet shows.
        name: What messages call it.
        headings: The user's headings for each role.
        others: The columns that have no role, by heading, with the same row numbers.
        separator: A file's separator; empty if the cells did not come from a file.
    """

    frame: Any
    name: str
    headings: Mapping[str, Sequence[Any]]
    others: Mapping[Any, Any]
    separator: str = ""

    def __contains__(self, role: str) -> bool:
        return role in self.headings

    def __len__(self) -> int:
        return len(self.frame)

    def keys(self, role: str) -> list[str]:
        """What `frame` and messages call the columns of a role."""
        return keys_of(role, self.headings[role])

    @property
    def marks(self) -> tuple[str, str]:
        """The decimal mark and the thousands mark that usually go with the separator."""
        return (",", ".") if self.separator == ";" else (".", ",")

    def error(self, position: Any, problem: object) -> ValueError:
        """The error for a problem with the row at this position."""
        return ValueError(
            Message(f"row {self.frame.index[position]} of {self.name}: ", str(problem))
        )

    def refuse(self, wrong: Bools, role: str, problem: str) -> None:
        """Raise an error for the first wrong cell of a column, if there is one."""
        if wrong.any():
            position = int(wrong.argmax())
            cell = self.frame[role].iloc[position : position + 1]
            shown = "an empty cell" if cell.isna().all() else repr(cell.tolist()[0])
            raise self.error(position, f"the {role} is {shown}, {problem}")


def keys_of(role: str, headings: Sequence[Any]) -> list[str]:
    """The role itself if it has one column, and otherwise the role with each heading."""
    return [f"{role} ({heading})" for heading in headings] if len(headings) > 1 else [role]
