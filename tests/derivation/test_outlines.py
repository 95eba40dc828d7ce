"""Each version of Python must give a function the same outline."""

from tabgym.derivation.chance.outlines import outline_of


def rolling(limit, roll):
    total = tries = 0
    for die in range(limit):
        first = roll()
        total += first + roll(die)
    while tries < 3:
        tries += 1
    return total


def test_a_statement_inside_a_loop_starts_where_its_line_does():
    outline = outline_of(rolling.__code__)
    starts = [outline.steps[outline.statement(s.offset)] for s in outline.steps if s.kind == "call"]
    assert [step.argument for step in starts] == ["range", "roll", "total"]


def test_loops_over_a_range_and_counters_are_found():
    outline = outline_of(rolling.__code__)
    (loop,) = outline.fors
    assert (loop.variable, [step.argument for step in loop.stop]) == ("die", ["limit"])
    assert {limit[0].argument for limit in outline.counters["tries"]} == {3}
