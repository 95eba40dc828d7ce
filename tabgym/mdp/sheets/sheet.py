"""The columns that were read, and how a message points at one of their rows."""

from dataclasses import dataclass
from typing import Any

from tabgym.support.arrays import Bools


@dataclass(frozen=True)
class Sheet:
    """A table or a log whose cells have not been checked yet.

    Attributes:
        frame: A DataFrame with a column for each role. Its index holds the row numbers, which for
            a file are those that a spreadsheet shows.
        name: What messages call it.
        separator: A file's separator; empty if the cells did not come from a file.
    """

    frame: Any
    name: str
    separator: str = ""

    def __contains__(self, role: str) -> bool:
        return role in self.frame

    def __len__(self) -> int:
        return len(self.frame)

    def error(self, position: Any, problem: object) -> ValueError:
        """The error for a problem with the row at this position."""
        return ValueError(f"row {self.frame.index[position]} of {self.name}: {problem}")

    def refuse(self, wrong: Bools, role: str, problem: str) -> None:
        """Raise an error for the first wrong cell of a column, if there is one."""
        if wrong.any():
            position = int(wrong.argmax())
            cell = self.frame[role].iloc[position : position + 1]
            shown = "an empty cell" if cell.isna().all() else repr(cell.tolist()[0])
            raise self.error(position, f"the {role} is {shown}, {problem}")
