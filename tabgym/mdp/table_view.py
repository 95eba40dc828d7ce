"""A model shown as Gymnasium's `P`. Every level refuses an edit, which would be lost."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import numpy as np

from tabgym.mdp.model import Model
from tabgym.mdp.simulator import Simulator

Row = list[tuple[float, int, float, bool]]


def _refuse(*arguments: Any, **keywords: Any) -> NoReturn:
    raise TypeError(
        "P is a view of the model: edit a copy made with copy.deepcopy, and pass that to "
        "MDP.from_dict"
    )


class _FrozenRow(Row):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = extend = insert = remove = pop = clear = sort = reverse = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class _FrozenRows(dict[int, Row]):
    __setitem__ = __delitem__ = __ior__ = _refuse
    update = setdefault = pop = popitem = clear = _refuse

    def copy(self) -> dict[int, Row]:
        return {action: list(row) for action, row in self.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)


class TableView(Mapping[int, dict[int, Row]]):
    """`P[state][action]`, for one phase of a simulator. Its deep copies are plain dicts and lists.

    Rows are built on demand: as Python objects, a large model would take gigabytes.
    """

    __setitem__ = __delitem__ = update = _refuse

    def __init__(self, simulator: Simulator, mdp: Model, phase: int) -> None:
        self._mdp = mdp
        self._spans = simulator.spans.reshape(-1, *mdp.legal.shape, 2)[phase]
        # The spans of a second phase count on from the outcomes of the first.
        self._offset = len(simulator.running_sum) - len(mdp.running_sum) if phase else 0

    def __getitem__(self, state: int) -> dict[int, Row]:
        if not isinstance(state, (int, np.integer)) or not 0 <= state < len(self):
            raise KeyError(state)
        return _FrozenRows(enumerate(map(_FrozenRow, self._rows(int(state)))))

    def _rows(self, state: int) -> list[Row]:
        if not self._mdp.live[state]:
            return [[(1.0, state, 0.0, True)]] * self._mdp.n_actions
        columns = self._mdp.outcomes[1:]
        return [
            list(zip(*(column[first : last + 1].tolist() for column in columns), strict=True))
            for first, last in self._spans[state] - self._offset
        ]

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return self._mdp.n_states

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, ({state: rows.copy() for state, rows in self.items()},)
