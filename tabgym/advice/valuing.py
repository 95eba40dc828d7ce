"""The value of a policy in a log's estimated model."""

import numpy as np

from tabgym.advice.evidence import Evidence
from tabgym.support.aliases import Floats


class Valuation:
    """A policy's estimated values, and the spread of the rows behind them.

    Attributes:
        table: The policy, as the share of each action in each state.
        equations: Its Bellman equations.
        beyond: The value given to states without rows. By default it is that of an average row.
        v: The value of each state.
        value: The mean of `v` over the logged starts.
        spread: How the rows scatter about these values.
    """

    def __init__(self, evidence: Evidence, table: Floats, beyond: float | None = None) -> None:
        self.table, self.equations = table, evidence.equations(table)
        within = self.equations.solve((table * evidence.reward).sum(axis=1))
        leaves = self.equations.solve(evidence.gamma * (table * evidence.leaving).sum(axis=1))
        if beyond is None:
            beyond = float(evidence.visits @ within / (evidence.visits @ (1 - leaves)))
        self.beyond = beyond
        self.v: Floats = within + leaves * beyond
        self.value = float(np.average(self.v, weights=evidence.starts))
        self.spread = evidence.spread(self.v, beyond)
