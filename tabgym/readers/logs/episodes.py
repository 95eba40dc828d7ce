"""Put the steps of a log into episodes, and each episode in order."""

import re

import numpy as np

from tabgym.compiler import run_kernel
from tabgym.readers.sheets.sheet import Sheet
from tabgym.readers.sheets.values import read_numbers
from tabgym.support.aliases import Array, Bools, Floats, Ints

Order = Ints | slice
AS_GIVEN = slice(None)
LOCAL_DATE = re.compile(r"\s*\d{1,2}([/.-])\s?\d{1,2}\1\s?\d{2,4}\b")


def arrange(sheet: Sheet, state: Ints, next_state: Ints, ends: Bools) -> tuple[Order, Bools]:
    """The order in which to take the rows, and which of them, in that order, begin an episode."""
    step = _times(sheet) if "step" in sheet else None
    if "episode" not in sheet:
        return _without_episodes(step, state, next_state, ends)
    episode = _episodes(sheet)
    order: Order = AS_GIVEN
    is_grouped = bool((episode[1:] >= episode[:-1]).all())
    if not is_grouped:
        order = np.argsort(episode, kind="stable")
    is_new = _after(np.diff(episode[order]) != 0)
    if step is None:
        leads_to = np.where(ends, -1, next_state)
        order = _chained(sheet, order, is_new, state, leads_to, is_grouped)
    elif (goes_back := (np.diff(step[order]) < 0) & ~is_new[1:]).any():
        # A count that starts again after each ending shows several episodes under one name.
        restarts = np.bincount(episode, ends).max() > 1 and ends[order][:-1][goes_back].all()
        order = order if restarts else np.lexsort((step, episode))
    return order, is_new | _after(ends[order][:-1])


def _without_episodes(
    step: Floats | None, state: Ints, next_state: Ints, ends: Bools
) -> tuple[Order, Bools]:
    """Like `arrange`, for a log that does not name its episodes."""
    order: Order = AS_GIVEN
    if step is not None and (np.diff(step) <= 0).any():
        by_time = np.argsort(step, kind="stable")
        if np.diff(step[by_time]).all():
            order = by_time
        elif (np.diff(step) < 0).any():  # The count starts again with each episode.
            return order, step == step.min()
    return order, _after(ends[order][:-1] | (state[order][1:] != next_state[order][:-1]))


def _after(flags: Bools) -> Bools:
    """The first row, and each row that follows a flagged one."""
    return np.concatenate([[True], flags])


def _episodes(sheet: Sheet) -> Ints:
    """Number the episodes as they first appear."""
    import pandas as pd

    episode = None
    for key in sheet.keys("episode"):
        part, names = sheet.frame[key].factorize()
        sheet.refuse(part < 0, key, "but every row needs one: fill the column down")
        episode = part if episode is None else pd.factorize(episode * len(names) + part)[0]
    return np.asarray(episode)


def _times(sheet: Sheet) -> Array:
    """The column of steps as numbers, even if it holds dates."""
    import pandas as pd

    column = sheet.frame["step"]
    if column.dtype.kind not in "biuf":
        times = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
        if times.notna().all():
            return np.asarray(times.astype("int64"))
        texts = [str(cell) for cell in column.tolist()]
        iso = "write dates in ISO form, as in 2023-01-31"
        is_local = np.array([bool(LOCAL_DATE.match(text)) for text in texts])
        sheet.refuse(is_local, "step", f"a date whose day and month are ambiguous: {iso}")
        # Among dates, the cell at fault is the one that is no date.
        dates = pd.to_datetime(texts[:1], format="mixed", errors="coerce", utc=True)
        if dates.notna().all() and not re.fullmatch(r"[\d\s.,]*", texts[0]):
            sheet.refuse(times.isna().to_numpy(), "step", f"not a date that can be read: {iso}")
    return read_numbers(sheet, "step")


def _chained(
    sheet: Sheet, order: Order, is_new: Bools, state: Ints, leads_to: Ints, is_grouped: bool
) -> Order:
    """Reorder the episodes in which a step does not start where the one before it led."""

    def breaks(order: Order) -> Bools:
        return ~is_new & _after(state[order][1:] != leads_to[order][:-1])

    if not (broken := breaks(order)).any():
        return order
    given, episode = np.arange(len(state))[order], np.cumsum(is_new) - 1
    places = np.flatnonzero(np.isin(episode, episode[broken]))
    rows, mended = given[places], given.copy()
    trail, has_start = _trails(episode[places], state[rows], leads_to[rows])
    mended[places] = rows[trail]
    failed = np.isin(episode, episode[breaks(mended)])
    failed[places] |= ~has_start
    # Rows may be missing from an episode, or one name may cover several episodes. The order as
    # given then stands, unless the rows seem to be shuffled.
    gaps = failed & broken & _after(leads_to[given][:-1] >= 0)
    is_circuit = np.zeros(len(state), bool)
    is_circuit[places] = ~has_start
    most_gaps = len(state) / (2 if is_grouped else 10)
    if (gaps & is_circuit).any() or gaps.sum() > most_gaps:
        raise sheet.error(
            given[gaps.argmax()],
            "this step does not start where the one before it in its episode led, and the order "
            "cannot be told: sort the rows by time, or add a column 'step' that numbers them",
        )
    return np.where(failed, given, mended)


def _trails(episode: Ints, state: Ints, leads_to: Ints) -> tuple[Ints, Bools]:
    """An order that uses each step of an episode once, and whether its first state is certain.

    The first state is the one that the episode leaves more often than it enters.
    """
    # Each step is an edge from its tail to its head, which are states within its own episode.
    width = max(state.max(), leads_to.max()) + 2
    tails, heads = episode * width + state + 1, episode * width + leads_to + 1
    nodes, ends = np.unique(np.concatenate([tails, heads]), return_inverse=True)
    tail, head = np.split(ends, 2)
    leaving = np.bincount(tail, minlength=len(nodes))
    sources = np.flatnonzero(leaving > np.bincount(head, minlength=len(nodes)))
    start = np.full(episode[-1] + 1, -1)
    start[nodes[sources] // width] = sources
    firsts = np.flatnonzero(_after(np.diff(episode) != 0))
    by_tail, trail = np.lexsort((head, tail)), np.arange(len(state))
    limits = np.cumsum(leaving)
    bounds = np.append(firsts, len(state))
    edges, stack = (by_tail, head, limits - leaving, limits), np.empty_like(trail)
    run_kernel(_walk, start[episode[firsts]], bounds, *edges, stack, trail, work=len(state))
    # A walk that missed some steps leaves duplicates, and counts as no order at all.
    missed = np.isin(episode, episode[np.bincount(trail, minlength=len(trail)) != 1])
    return np.where(missed, np.arange(len(trail)), trail), start[episode] >= 0


def _walk(
    starts: Ints,
    bounds: Ints,
    by_tail: Ints,
    head: Ints,
    unused: Ints,
    limits: Ints,
    stack: Ints,
    trail: Ints,
) -> None:
    """Hierholzer's algorithm, which fills each episode's part of `trail` from the back.

    The edges that a node has yet to take are `by_tail[unused[node]:limits[node]]`.
    """
    for episode in range(len(starts)):
        place, depth = bounds[episode + 1], 0
        while starts[episode] >= 0:
            node = head[stack[depth - 1]] if depth else starts[episode]
            if unused[node] < limits[node]:
                stack[depth] = by_tail[unused[node]]
                unused[node] += 1
                depth += 1
            elif depth:
                depth -= 1
                place -= 1
                trail[place] = stack[depth]
            else:
                break
