import pytest
from suggesting import ORDER, untried


def test_every_suggestion_in_the_source_is_tried_by_some_test():
    assert untried() == []


@pytest.mark.parametrize(
    ("text", "is_order"),
    [
        ("the table is full: raise max_states", True),
        ("it never ends; to see why, use a horizon", True),
        ("the table is full", False),
        ("Return per episode", False),
    ],
)
def test_what_counts_as_a_suggestion(text, is_order):
    assert bool(ORDER.search(text)) == is_order
