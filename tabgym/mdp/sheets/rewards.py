"""Read the rewards of a sheet, which may give them as costs."""

import re

from tabgym.mdp.sheets.sheet import Sheet
from tabgym.mdp.sheets.values import read_numbers
from tabgym.support.arrays import Floats

COST_WORDS = re.compile(r"cost|expense|expenditure|spend|penalt|(?<![a-z])loss")
# These show that the sign is that of a reward, as in "profit or loss" and "negative cost".
REWARD_WORDS = re.compile(r"reward|profit|gain|revenue|income|saving|saved|minus|neg|^\s*-")


def read_rewards(sheet: Sheet) -> tuple[Floats, list[str]]:
    """The reward of each row, less any cost, and a note of the sign if there is a cost."""
    if "cost" not in sheet:
        reward, (heading,) = read_numbers(sheet, "reward"), sheet.headings["reward"]
        words = str(heading).casefold()
        if COST_WORDS.search(words) and not REWARD_WORDS.search(words) and reward.max() > 0:
            raise ValueError(
                f"the column {heading!r} sounds like a cost, but a reward is maximised: give "
                "columns={'cost': heading} instead, or rename it if more is better"
            )
        return reward, []
    cost, (heading,) = read_numbers(sheet, "cost"), sheet.headings["cost"]
    if cost.min() < 0 and cost.max() <= 0:
        raise ValueError(
            f"no cost in {heading!r} is above 0, so they may be rewards already: give "
            "columns={'reward': heading} instead, or write what is paid as a positive number"
        )
    if "reward" in sheet:
        note = f"each reward is {sheet.headings['reward'][0]!r} minus {heading!r}"
        return read_numbers(sheet, "reward") - cost, [note]
    # Subtracting from 0 leaves no negative zeros to print.
    return 0 - cost, [f"{heading!r} is minimised, so a value of -5 is a cost of 5"]
