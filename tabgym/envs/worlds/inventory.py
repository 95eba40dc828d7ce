"""Inventory management with lost sales."""

from collections.abc import Sequence

import numpy as np

from tabgym.envs.world import Picture, World
from tabgym.envs.worlds.poisson import capped, poisson
from tabgym.mdp import MDP, Outcomes
from tabgym.support import checks
from tabgym.support.aliases import Floats


class Inventory(World):
    """Each day, order stock that arrives at once, then sell what is demanded.

    Observation: Discrete(capacity + 1), the stock.
    Actions: Discrete(capacity + 1), the order, up to the room that is left.
    Rewards: The day's sales less its costs.
    Episodes: They start with no stock and never end. The limit is 200 steps.

    Args:
        capacity: The most that can be held.
        demand: A Poisson mean, or the probabilities of 0, 1, 2, ... units.
        price: Earned for each unit sold.
        unit_cost: Paid for each unit ordered.
        order_cost: Paid once for any order.
        holding_cost: Paid for each unit left at the end of the day.
        shortage_cost: Paid for each unit of unmet demand; a day that sells out pays its mean.
    """

    def __init__(
        self,
        capacity: int = 20,
        demand: float | Sequence[float] = 4.0,
        price: float = 5.0,
        unit_cost: float = 2.0,
        order_cost: float = 4.0,
        holding_cost: float = 0.2,
        shortage_cost: float = 1.0,
        render_mode: str | None = None,
    ) -> None:
        self.capacity = most = checks.integer("capacity", capacity, 1, 300)
        chances, mean = _demand(demand, most)
        # The chance of each number of sales, for each number on hand.
        selling = np.zeros((most + 1, most + 1))
        for on_hand in range(most + 1):
            selling[on_hand, : on_hand + 1] = capped(chances, on_hand)
        # Demand goes unmet only on a day that sells out, so its mean is taken over those days.
        units, selling_out = np.arange(most + 1), selling.diagonal()
        unmet = (mean - selling @ units).clip(0) / np.where(selling_out, selling_out, 1)

        level = units[:, None, None] + units[:, None]
        stock, order, sold = np.nonzero((level <= most) & (units <= level))
        held = stock + order
        reward = (
            checks.number("price", price) * sold
            - checks.number("unit_cost", unit_cost) * order
            - checks.number("order_cost", order_cost) * (order > 0)
            - checks.number("holding_cost", holding_cost) * (held - sold)
            - checks.number("shortage_cost", shortage_cost) * unmet[held] * (sold == held)
        )
        pair, never = stock * (most + 1) + order, np.zeros(len(stock), bool)
        outcomes = Outcomes(pair, selling[held, sold], held - sold, reward, never)
        super().__init__(MDP(most + 1, most + 1, outcomes), render_mode)

    def text(self) -> str:
        return f"stock: {self.s} of {self.capacity}"

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import gauges

        return gauges("Inventory", {"Stock": self.s}, self.capacity)


def _demand(demand: float | Sequence[float], most: int) -> tuple[Floats, float]:
    """The probabilities of each demand, and its mean."""
    if np.ndim(demand) == 0:
        mean = checks.number("demand", demand, 0)
        return poisson(mean, most), mean
    chances = np.array(demand, float)
    if chances.ndim != 1 or not (chances >= 0).all() or abs(chances.sum() - 1) > 1e-6:
        raise ValueError(f"demand must be a mean, or probabilities that sum to 1, not {demand}")
    return chances, float(chances @ np.arange(len(chances)))
