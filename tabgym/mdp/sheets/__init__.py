"""Columns of labels, numbers and flags, from a CSV file, a DataFrame, a dict of arrays or rows."""

from tabgym.mdp.sheets.headings import Columns, Layout
from tabgym.mdp.sheets.labels import read_labels
from tabgym.mdp.sheets.rewards import read_rewards
from tabgym.mdp.sheets.sheet import Sheet
from tabgym.mdp.sheets.sources import is_csv, open_sheet
from tabgym.mdp.sheets.values import read_flags, read_numbers

__all__ = [
    "Columns",
    "Layout",
    "Sheet",
    "is_csv",
    "open_sheet",
    "read_flags",
    "read_labels",
    "read_numbers",
    "read_rewards",
]
