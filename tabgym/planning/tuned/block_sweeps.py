"""The compiled loops of Gauss-Seidel policy iteration."""

import math

import numpy as np

from tabgym.compiler import unchecked
from tabgym.planning.methods.backups import Backups
from tabgym.support.aliases import Floats, Sparse

# A call improves the policy so many times, with so many evaluation sweeps after each.
IMPROVEMENTS, SWEEPS = 16, 12
# So many states rest together. Smaller blocks would rest more, but cost more to keep track of.
BLOCK = 32
# An update goes at most this many times as far as its target, since more may diverge.
MOST_RELAXATION = 1.4
# Sweeps keep one direction if so much more of the flow runs one way than the other.
CLEAR_FLOW = 0.1


@unchecked
class BlockSweeps(Backups):
    """The model with γ folded in and no self-loops, and a compact copy of the policy's rows.

    States are swept in blocks, and a block rests while nothing that it reads is moving.

    Attributes:
        absolute, relative: A value has moved if it changed by more than the sum of these.
        lowest, highest: A block reads only from the blocks between these.
        awake: The first state of each block that is to be swept.
        flow: The net chance of going to a later state, summed over the `movers` of an improvement.
    """

    fixed = ("width",)

    def __init__(self, p: Sparse, reward: Floats, gamma: float) -> None:
        super().__init__(p, reward, gamma)
        n_states, blocks = len(reward), math.ceil(len(reward) / BLOCK)
        self.probability, self.gamma = p.data * gamma, 1.0
        lengths = np.diff(p.indptr).reshape(reward.shape)
        # Short rows are padded to one width, so that the loop over them is unrolled.
        self.width = int(lengths.max()) if lengths.max() <= 4 else 0
        widths = np.full(n_states, self.width) if self.width else lengths.max(axis=1)
        self.row_first = np.concatenate([[0], widths.cumsum()]).astype(np.uint32)
        self.row_next = np.zeros(self.row_first[-1], np.uint32)
        self.row_weight, self.row_reward = np.zeros(self.row_first[-1]), np.zeros(n_states)
        self.row_pair, self.row_own = np.full(n_states, -1), np.zeros(n_states)
        self.row_flow, self.noted = np.zeros(n_states), np.zeros(n_states)
        self.lowest, self.highest = np.arange(blocks), np.arange(blocks)
        self.awake, self.moved = np.zeros(blocks, np.int64), np.zeros(blocks + 1, np.int64)
        self.absolute, self.relative, self.overshoots = 0.0, 0.0, False
        self.flow, self.movers = 0.0, 0

    def stop_overshooting(self) -> None:
        """Go on without over-relaxation, which the copied rows have folded in."""
        self.overshoots = False
        self.row_pair.fill(-1)

    def prepare(self) -> None:
        """Note what each block reads, and turn q = r + p q + rest into q = (r + rest) / (1 − p)."""
        n_states, n_actions = self.reward.shape
        for state in range(n_states):
            block, lowest, highest = state // BLOCK, state, state
            for action in range(n_actions):
                pair, staying = state * n_actions + action, 0.0
                entries = range(self.first[pair], self.first[pair + 1])
                for entry in entries:
                    target = int(self.next_state[entry])
                    lowest, highest = min(lowest, target), max(highest, target)
                    if target == state:
                        staying += self.probability[entry]
                        self.probability[entry] = 0.0
                if staying >= 1 - 1e-13:  # Only at γ = 1, where staying for ever improves nothing.
                    self.reward[state, action] = -math.inf
                elif staying > 0:
                    self.reward[state, action] /= 1 - staying
                    for entry in entries:
                        self.probability[entry] /= 1 - staying
            self.lowest[block] = min(self.lowest[block], lowest // BLOCK)
            self.highest[block] = max(self.highest[block], highest // BLOCK)

    def rounds(self, v: Floats) -> None:
        """Wake every block, and then improve and evaluate those that stay awake."""
        count, direction = len(self.awake), 0
        for block in range(count):
            self.awake[block] = block * BLOCK
        for turn in range(IMPROVEMENTS):
            # The first two go each way, to let in values that come against the flow.
            forward = direction > 0 if direction and turn > 1 else turn % 2 == 1
            self.flow, self.movers = 0.0, 0
            for index in range(count):
                begin = self.awake[index if forward else count - 1 - index]
                end = min(begin + BLOCK, len(v))
                for state in range(begin, end):
                    self.improve(v, state if forward else begin + end - 1 - state)
            clear = CLEAR_FLOW * self.movers
            direction = int(self.flow < -clear) - int(self.flow > clear)
            for sweep in range(SWEEPS):
                if direction > 0 or (direction == 0 and sweep % 2 == 1):
                    self.sweep_awake(v, count, 1)
                else:
                    self.sweep_awake(v, count, -1)
            count = self.wake(v, count)
            if count == 0:
                return

    def wake(self, v: Floats, count: int) -> int:
        """List the blocks that read a value which has moved, and return their number."""
        self.moved.fill(0)
        for index in range(count):
            begin, moved = self.awake[index], False
            for state in range(begin, min(begin + BLOCK, len(v))):
                moved |= self.has_moved(self.noted[state], v[state])
            self.moved[begin // BLOCK + 1] = moved
        for block in range(len(self.awake)):
            self.moved[block + 1] += self.moved[block]
        count = 0
        for block in range(len(self.awake)):
            if self.moved[self.highest[block] + 1] > self.moved[self.lowest[block]]:
                self.awake[count] = block * BLOCK
                count += 1
        return count

    def has_moved(self, before: float, after: float) -> bool:
        """Whether a change is large enough to matter."""
        return abs(after - before) > self.absolute + self.relative * abs(after)

    def sweep_awake(self, v: Floats, count: int, direction: int) -> None:
        """Each update waits for the last, so the processor is given four blocks at once."""
        last, stretch = len(v) - 1, (count + 3) // 4
        for index in range(stretch):
            place = index if direction > 0 else stretch - 1 - index
            a, b = self.awake[place], self.awake[min(place + stretch, count - 1)]
            c = self.awake[min(place + 2 * stretch, count - 1)]
            d = self.awake[min(place + 3 * stretch, count - 1)]
            for step in range(BLOCK):
                offset = step if direction > 0 else BLOCK - 1 - step
                for begin in (a, b, c, d):
                    self.evaluate(v, min(begin + offset, last))

    def improve(self, v: Floats, state: int) -> None:
        """Give a state its best action. Without overshooting, a value is never lowered."""
        self.best_pair, before = -1, v[state]
        best = self.backup(v, state)
        if self.best_pair < 0 or (best < before and not self.overshoots):
            self.row_pair[state], self.row_own[state], self.row_reward[state] = -1, 1.0, 0.0
            self.row_weight[self.row_first[state] : self.row_first[state + 1]] = 0.0
        else:
            v[state] = best
            if self.best_pair != self.row_pair[state]:
                self.copy_row(state, self.best_pair)
            if self.has_moved(before, best):
                self.flow += self.row_flow[state]
                self.movers += 1
        self.noted[state] = before

    def copy_row(self, state: int, pair: int) -> None:
        """Make `pair` the policy's row. It overshoots most if it moves evenly both ways."""
        entries, later, earlier = range(self.first[pair], self.first[pair + 1]), 0.0, 0.0
        for entry in entries:
            is_later = self.next_state[entry] > state
            later += self.probability[entry] if is_later else 0.0
            earlier += 0.0 if is_later else self.probability[entry]
        # On a line the best factor is 1 + evenness. A grid is stable only with less.
        evenness = min(later, earlier) / max(later, earlier, 1e-300)
        factor = min(1 + 0.8 * evenness, MOST_RELAXATION) if self.overshoots else 1.0
        self.row_pair[state], self.row_flow[state] = pair, later - earlier
        self.row_own[state], self.row_reward[state] = 1 - factor, factor * self.reward.flat[pair]
        slot = int(self.row_first[state])
        for entry in entries:
            self.row_next[slot] = self.next_state[entry]
            self.row_weight[slot] = factor * self.probability[entry]
            slot += 1
        for unused in range(slot, int(self.row_first[state + 1])):
            self.row_weight[unused] = 0.0

    def evaluate(self, v: Floats, state: int) -> None:
        """Update a state under the policy."""
        value = self.row_reward[state] + self.row_own[state] * v[state]
        first = state * self.width if self.width else int(self.row_first[state])
        for slot in range(first, first + (self.width or int(self.row_first[state + 1]) - first)):
            value += self.row_weight[slot] * v[self.row_next[slot]]
        v[state] = value
