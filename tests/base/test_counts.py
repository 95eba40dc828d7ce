import numpy as np
import pytest

from tabgym.agents.parts.counts import END, Counts


def test_counts_worked_by_hand():
    counts = Counts(3, 2)
    for reward, following, terminated in [
        (1, 2, False),
        (3, 0, False),
        (5, 2, False),
        (7, 2, True),
    ]:
        counts.record(1, 0, 1e9 + reward, following, terminated)
    transitions = np.column_stack(counts.transitions(np.ones((3, 2), bool)))
    assert transitions.tolist() == [[2, 2, 2], [2, 0, 1], [2, END, 1]]
    assert (counts.tries[1, 0], counts.mean_reward[1, 0]) == (4, 1e9 + 4)
    assert counts.reward_squares[1, 0] == pytest.approx(9 + 1 + 1 + 9)
    assert counts.expected(1, 0, np.array([4.0, 100, 10]), at_end=-8) == (20 + 4 - 8) / 4


def test_it_keeps_a_row_for_each_distinct_transition():
    counts = Counts(10_000, 2)
    for step in range(3000):
        counts.record(step % 500, 0, 0.0, step % 1000, False)
    assert (counts.length - 1, counts.capacity) == (1000, 1024)
