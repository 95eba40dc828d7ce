from hypothesis import given
from hypothesis import strategies as st

from tabgym.compiler.priority_queue import PriorityQueue


@given(st.lists(st.none() | st.tuples(st.integers(0, 11), st.floats(0, 1)), min_size=20))
def test_it_pops_the_highest_priority_that_each_key_was_given(operations):
    queue, expected = PriorityQueue(12), {}
    for operation in [*operations, *[None] * 12]:
        if operation:
            key, priority = operation
            queue.push(key, priority)
            expected[key] = max(priority, expected.get(key, 0))
        elif expected:
            highest = max(expected.values())
            assert expected.pop(queue.pop()) == highest
        assert queue.length == len(expected)
