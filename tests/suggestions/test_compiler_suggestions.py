"""What the compiler's refusals tell a user to write does compile, and gives the intended result."""

import numpy as np
from helpers import trained
from suggesting import suggests

from tabgym.agents import QLearning
from tabgym.compiler import Compilable, Program
from tabgym.errors import NotCompilableError


class Data(Compilable):
    def __init__(self):
        self.row, self.table = np.array([1.0, -2.0, 3.0]), np.arange(6.0).reshape(3, 2)
        self.small, self.n, self.out = np.array([1, 2, 3], np.int32), 2, np.zeros(3)


def compiled(statements, **attributes):
    """Compile and run statements about a Data `d`. Return the three numbers that they put in x."""
    names, data = {"np": np}, Data()
    lines = ["row, table, n = d.row, d.table, d.n", *statements.split("\n"), "d.out[:] = x"]
    exec("def rule(d):\n  " + "\n  ".join(lines), names)
    vars(data).update(attributes)
    with Program(names["rule"], data).bound() as call:
        call()
    return data.out.tolist()


def test_adding_bools():
    for mistake in ("x = (row[0] > 0) + (row[2] > 0)", "x = (row > 0) + (row > 2)"):
        with suggests(NotCompilableError, "use int() or astype(int), or & and |"):
            compiled(mistake)
    assert compiled("x = int(row[0] > 0) + int(row[2] > 0)") == [2, 2, 2]
    assert compiled("x = (row > 0).astype(int) + (row > 2)") == [1, 0, 2]
    assert compiled("x = (row > 0) & (row < 2) | (row < 0)") == [1, 1, 0]


def test_inverting_a_bool():
    with suggests(NotCompilableError, "may be Python's is not compiled: use `not`"):
        compiled("x = ~(int(n) > 3)")
    assert compiled("x = not (int(n) > 3)") == [1, 1, 1]


def test_a_power_of_a_bool():
    with suggests(NotCompilableError, "** on a bool is not compiled: use int()"):
        compiled("x = 0.5 ** (row[0] > 0)")
    assert compiled("x = 0.5 ** int(row[0] > 0)") == [0.5] * 3


def test_a_bool_as_an_index():
    with suggests(NotCompilableError, "needs an integer: use int()"):
        compiled("x = row[n > 1]")
    assert compiled("x = row[int(n > 1)]") == [-2] * 3


def test_a_function_of_bools():
    for mistake in ("x = np.sqrt(n > 1)", "x = np.sqrt(row > 0)"):
        with suggests(NotCompilableError, "for bools: use float() or astype(float)"):
            compiled(mistake)
    assert compiled("x = np.sqrt(float(n > 1)) + np.sqrt((row > 0).astype(float))") == [2, 1, 2]


def test_an_array_whose_type_depends_on_a_number():
    either = "k = 2 if n > 1 else 0.5\n"
    with suggests(NotCompilableError, "use int() or float() on the number"):
        compiled(either + "x = np.arange(3) * k")
    assert compiled(either + "x = np.arange(3) * int(k) + np.arange(3) * float(k)") == [0, 4, 8]


def test_32_bit_integers():
    for mistake in ("x = d.small[1] * 2", "x = d.small * 2", "x = d.small.sum()"):
        with suggests(
            NotCompilableError, "32-bit integers is not compiled: use int() or astype(int)"
        ):
            compiled(mistake)
    assert compiled("x = int(d.small[1]) * d.small.astype(int)") == [2, 4, 6]
    assert compiled("x = d.small.astype(int).sum()") == [6] * 3


def test_slices_with_gaps():
    with suggests(NotCompilableError, "cannot be taken as one row: use its copy()"):
        compiled("x = table[:, 1:].sum()")
    assert compiled("x = table[:, 1:].copy().sum()") == [9] * 3
    with suggests(
        NotCompilableError, "ravel() of a slice that may have gaps is not compiled: use its copy()"
    ):
        compiled("x = table[:, 1:].ravel()")
    assert compiled("x = table[:, 1:].copy().ravel()") == [1, 3, 5]
    with suggests(
        NotCompilableError, " of a slice that may have gaps is not compiled: use its copy()"
    ):
        compiled("x = np.log2(row[::-1])", row=np.array([1.0, 2, 4]))
    assert compiled("x = np.log2(row[::-1].copy())", row=np.array([1.0, 2, 4])) == [2, 1, 0]


def test_an_attribute_with_gaps():
    column = Data().table[:, 1]
    with suggests(NotCompilableError, "is not contiguous: use np.ascontiguousarray"):
        compiled("x = row", row=column)
    assert compiled("x = row", row=np.ascontiguousarray(column)) == [1, 3, 5]


def test_a_loop_over_flat():
    with suggests(NotCompilableError, "use ravel() for a loop"):
        compiled("x = 0\nfor value in table.flat:\n  x += value")
    assert compiled("x = 0\nfor value in table.ravel():\n  x += value") == [15] * 3


def test_where_for_numbers():
    with suggests(NotCompilableError, "for numbers, write x if condition else y"):
        compiled("x = np.where(n > 1, 5, 7)")
    assert compiled("x = 5 if n > 1 else 7") == [5] * 3


def test_assigning_to_attributes():
    with suggests(NotCompilableError, "is not a plain attribute set in __init__"):
        compiled("d.best = 0.5\nx = 0")
    with suggests(NotCompilableError, "start it as a number in __init__"):
        compiled("d.best = 0.5\nx = 0", best=None)
    assert compiled("d.best = 0.5\nx = d.best", best=0) == [0.5] * 3
    with suggests(NotCompilableError, "or assign to an array's elements with [:]"):
        compiled("d.row = row * 2\nx = d.row")
    assert compiled("d.row[:] = row * 2\nx = d.row") == [2, -4, 6]


def test_replacing_an_agents_table():
    class Replacing(QLearning):
        def learn(self, state, action, reward, next_state, terminated):
            self.q = self.q + 1

    class Assigning(QLearning):
        def learn(self, state, action, reward, next_state, terminated):
            self.q[:] = self.q + 1

    with suggests(
        NotCompilableError, "cannot replace or compare tables: assign to the elements with [:]"
    ):
        trained(Replacing, "FrozenLake-v1", 5, engine="compiled")
    assert (trained(Assigning, "FrozenLake-v1", 5, engine="compiled", initial_value=0).q == 5).all()
