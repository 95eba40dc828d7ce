"""The access-control queuing task (Sutton & Barto, Example 10.2)."""

import math
from collections.abc import Sequence

import numpy as np

from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP
from tabgym.support import checks

REJECT, ACCEPT = 0, 1


class AccessControl(World):
    """Give a server to the customer at the head of an endless queue, or turn them away.

    After each decision every busy server may become free, even one that has just been taken.

    Observation: Discrete((servers + 1) × kinds), the free servers × kinds + the customer's kind.
    Actions: Discrete(2), to reject or accept. With no free server, both reject.
    Rewards: What an accepted customer pays.
    Episodes: They start with every server free and never end. The limit is 200 steps.

    Args:
        servers: How many there are.
        payments: What each kind of customer pays. The kinds are equally likely.
        free_probability: The chance that a busy server becomes free in a step.
    """

    def __init__(
        self,
        servers: int = 10,
        payments: Sequence[float] = (1, 2, 4, 8),
        free_probability: float = 0.06,
        render_mode: str | None = None,
    ) -> None:
        self.servers = checks.integer("servers", servers, 1, 100)
        if np.ndim(payments) != 1 or not 1 <= len(payments) <= 10:
            raise ValueError(f"payments must be a list of 1 to 10 numbers, not {payments!r}")
        self.payments = [checks.number("payments", payment) for payment in payments]
        self.free_probability = checks.number("free_probability", free_probability, 0, 1)
        table = [
            [self._outcomes(free, payment, action) for action in (REJECT, ACCEPT)]
            for free in range(self.servers + 1)
            for payment in self.payments
        ]
        start = np.zeros(len(table))
        start[-len(payments) :] = 1 / len(payments)
        super().__init__(MDP.from_dict(table, start=start), render_mode)

    def _outcomes(
        self, free: int, payment: float, action: int
    ) -> list[tuple[float, int, float, bool]]:
        is_served = action == ACCEPT and free > 0
        free -= is_served
        busy, p, kinds = self.servers - free, self.free_probability, len(self.payments)
        freeing = [math.comb(busy, n) * p**n * (1 - p) ** (busy - n) for n in range(busy + 1)]
        return [
            (chance / kinds, (free + freed) * kinds + kind, payment if is_served else 0.0, False)
            for freed, chance in enumerate(freeing)
            for kind in range(kinds)
        ]

    def text(self) -> str:
        free, kind = divmod(self.s, len(self.payments))
        payment = self.payments[kind]
        return f"{free} of {self.servers} servers are free; the customer pays {payment:g}"

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import gauges

        free, kind = divmod(self.s, len(self.payments))
        title = f"The customer pays {self.payments[kind]:g}"
        return gauges(title, {"Free servers": free}, self.servers)
