"""Proven bounds at γ = 1, by guessing and verifying.

If no choice looks better than v + above, no policy that ends earns more than that. If the policy's
own choices look no worse than v − below, it earns at least that. Each *margin* is guessed as the
total of the residuals and of twice their rounding on the way to the end, which leaves room for the
rounding of the check itself.
"""

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.planning.criteria.total.quotient import Quotient
from tabgym.planning.precision import EPS
from tabgym.support.aliases import Floats, Ints

# The sweeps that narrow a margin which could not be guessed.
DESCENT = 1000


@unchecked
class Proof(Compilable):
    """The problem whose values are one side's margin on the nodes from `lo` up to `hi`.

    Attributes:
        pay: What each choice adds to the margin; -inf if this side leaves the choice out.
        policy: The choices that add the most so far; -1 where the margin is already known.
        size, inherited: The scale of the component's values, and the widest margin that it meets.
        ceiling: What the best way out yields; inf if staying can pay, so that it bounds nothing.
        near: Nodes within this share of the best way out are simply bounded by it.
    """

    def __init__(self, quotient: Quotient) -> None:
        self.quotient = quotient
        self.pay, self.rounding = np.empty((2, len(quotient.pair)))
        self.policy = np.empty(quotient.n_nodes, np.int64)
        self.size, self.inherited, self.ceiling, self.near = 0.0, 0.0, 0.0, 0.0

    def pose(self, lo: int, hi: int, sign: float, v: Floats, policy: Ints, margin: Floats) -> None:
        """Set up the margin above `v` if `sign` is 1, and that below it if -1."""
        quotient, ceiling = self.quotient, -np.inf
        self.size, self.inherited = 0.0, 0.0
        for node in range(lo, hi):
            for choice in range(quotient.choices[node], quotient.choices[node + 1]):
                self.pay[choice], self.rounding[choice] = -np.inf, 0.0
                if sign < 0 and choice != policy[node]:
                    continue
                residual, size = self.residual(node, choice, v)
                self.pay[choice] = sign * residual
                self.rounding[choice] = quotient.unit[choice] * size
                if choice == policy[node]:
                    self.size = max(self.size, size, abs(v[node]))
                ceiling = max(ceiling, self.way_out(lo, choice, sign, v, margin))
        self.ceiling, least = ceiling, 1e-9 * self.size + 4 * self.inherited
        for node in range(lo, hi):
            self.policy[node] = policy[node]
            for choice in range(quotient.choices[node], quotient.choices[node + 1]):
                self.rounding[choice] += quotient.unit[choice] * least
                self.pay[choice] += 2 * self.rounding[choice]
            # Where staying pays nothing, no wait however long beats the best way out.
            if ceiling < np.inf and ceiling - sign * v[node] <= self.near * abs(ceiling):
                self.policy[node] = -1
                margin[node] = ceiling - sign * v[node] + EPS * abs(ceiling)
            elif self.inherited == np.inf:
                self.policy[node], margin[node] = -1, np.inf

    def way_out(self, lo: int, choice: int, sign: float, v: Floats, margin: Floats) -> float:
        """The most that a choice yields for each time that it leaves. This updates `inherited`."""
        quotient, leaving = self.quotient, self.quotient.ending[choice]
        paid, stake = sign * quotient.reward[choice], quotient.stake[choice]
        for edge in range(quotient.edges[choice], quotient.edges[choice + 1]):
            other, chance = quotient.target[edge], quotient.chance[edge]
            if other < lo:
                paid += chance * (sign * v[other] + margin[other])
                stake += chance * (abs(v[other]) + abs(margin[other]))
                leaving += chance
                self.inherited = max(self.inherited, abs(margin[other]))
        paid += 2 * quotient.unit[choice] * stake
        if leaving > 0:
            return float(paid / leaving)
        return np.inf if paid > 0 else -np.inf

    def residual(self, node: int, choice: int, v: Floats) -> tuple[float, float]:
        """How much better than `v` a choice looks, and the sum of the sizes of its terms.

        Summing differences leaves almost no rounding where values are level and a wait can be long.
        """
        quotient = self.quotient
        lost = quotient.ending[choice] * v[node]
        total, size = quotient.reward[choice] - lost, quotient.stake[choice] + abs(lost)
        for edge in range(quotient.edges[choice], quotient.edges[choice + 1]):
            term = quotient.chance[edge] * (v[quotient.target[edge]] - v[node])
            total += term
            size += abs(term)
        return total, size

    def holds(self, lo: int, hi: int, margin: Floats, backward: bool) -> bool:
        """Verify the margin in one sweep, and widen it wherever it fails."""
        quotient, verified = self.quotient, True
        for step in range(hi - lo):
            node = hi - 1 - step if backward else lo + step
            if self.policy[node] < 0:
                continue
            for choice in range(quotient.choices[node], quotient.choices[node + 1]):
                if self.pay[choice] == -np.inf:
                    continue
                needed, size = self.needed(choice, margin)
                spare = self.rounding[choice] - quotient.unit[choice] * size
                if not needed - spare <= margin[node]:
                    margin[node], self.policy[node], verified = needed, choice, False
        return verified

    def descend(self, lo: int, hi: int, sign: float, v: Floats, margin: Floats) -> None:
        """Sweep down from the ceiling, as interval iteration does. Every step is a bound."""
        quotient = self.quotient
        for node in range(lo, hi):
            margin[node] = self.ceiling - sign * v[node] + EPS * (abs(self.ceiling) + abs(v[node]))
        for sweep in range(DESCENT if self.ceiling < np.inf else 0):
            for step in range(hi - lo):
                node, most = hi - 1 - step if sweep % 2 else lo + step, -np.inf
                for choice in range(quotient.choices[node], quotient.choices[node + 1]):
                    if self.pay[choice] > -np.inf:
                        needed, size = self.needed(choice, margin)
                        most = max(most, needed + quotient.unit[choice] * size)
                margin[node] = min(margin[node], most)

    def needed(self, choice: int, margin: Floats) -> tuple[float, float]:
        """The margin that a choice calls for, and the sum of the sizes of its terms."""
        return self.quotient.plus_expected(choice, margin, self.pay[choice], abs(self.pay[choice]))
