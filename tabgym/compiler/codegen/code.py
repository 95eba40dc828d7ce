"""The LLVM function being written, with its guards, loops and working memory."""

import ctypes
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from llvmlite import ir

from tabgym.compiler.codegen.values import BIT, BYTE, INT, INT32, IR, POINTER, Flag, Refusal, Value

ENTRY_NAME = "run"
# Code that undoes itself stops after this many writes. Its notes follow working memory.
MOST_NOTES = 2**20
# It stops after this many rounds of the user's loops too, since Ctrl-C cannot end one.
MOST_ROUNDS = 2**25
# Left to find `pow` by its name, LLVM takes Windows's old msvcrt, which rounds otherwise.
_C_MATH = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else getattr(math, "__file__", None))
MakeError = Callable[[], Exception]


def c_address(function: Any) -> int:
    """Where the machine code of a ctypes function begins."""
    return ctypes.cast(function, ctypes.c_void_p).value or 0


class Stop(NamedTuple):
    """A place where compiled code gives up, and the error that it raises there if unchecked."""

    place: str
    error: MakeError | None


class Code:
    """A function `run(inputs, scratch, scratch_end)` that returns a count, or -1 - a stop's index.

    Attributes:
        b: Writes instructions at the present place. `entry` writes them before all others.
        checked: Whether to stop wherever Python or NumPy would do something else.
        undoing: Whether a stop first takes back every write to an input array.
        written: The inputs whose elements it may change.
        relied_on: Where it first uses each library function, by name.
        symbols: The addresses of the foreign functions and data that it names.
    """

    # Set by the translator: the place in the user's code, and a way to call a function there.
    place: Callable[[], str]
    call: Callable[[Value, Sequence[Value]], Value]

    def __init__(self, checked: bool, undoing: bool) -> None:
        self.module = ir.Module()
        self.function = ir.Function(self.module, ir.FunctionType(INT, [POINTER] * 3), ENTRY_NAME)
        self.inputs, scratch, self._scratch_end = self.function.args
        # The loops run over a handful of actions, where vectorising only costs time.
        self.function.attributes.add("noimplicitfloat")
        self.entry, self._first = ir.IRBuilder(self.block()), self.block()
        self.b = ir.IRBuilder(self._first)
        self.checked = checked
        self.stops: list[Stop] = []
        self.written: set[int] = set()
        self.relied_on: dict[str, str] = {}
        self.symbols: dict[str, int] = {}
        self.uses_scratch = False
        self._scratch_top = self.variable(scratch)
        self.undoing = undoing
        if undoing:
            self._notes_top, self._undo = self.variable(self._scratch_end), self.block()
            self._rounds = self.variable(INT(0))
            with self.b.goto_block(self._undo):
                self._take_back()

    def text(self) -> str:
        """Finish the function, and return its LLVM source."""
        self.entry.branch(self._first)
        for block in self.function.blocks:
            if not block.is_terminated:  # It follows a loop whose body always raises.
                self.b.position_at_end(block)
                self.stop()
        return str(self.module)

    # Control.

    def block(self) -> IR:
        """A new, empty block of instructions."""
        return self.function.append_basic_block()

    def stop(self, error: MakeError | None = None) -> None:
        """Give up here. Checked code hands the step to Python, and unchecked code raises."""
        self.stops.append(Stop(self.place(), error))
        if self.undoing:
            self.b.branch(self._undo)
        else:
            self.b.ret(INT(-len(self.stops)))

    def require(self, holds: Flag) -> None:
        """In checked code, leave this step to Python unless the condition holds."""
        if self.checked:
            self.insist(holds)

    def insist(self, holds: Flag, error: MakeError | None = None) -> None:
        """Stop unless the condition holds, even in unchecked code."""
        if holds is not True:
            with self.b.if_then(self.bit(self.negated(holds)), likely=False):
                self.stop(error)

    def forbid(self, happens: Flag, reason: str) -> None:
        """Refuse what always happens, and leave to Python what sometimes does."""
        if happens is True:
            raise Refusal(reason)
        self.require(self.negated(happens))

    def count_round(self) -> None:
        """Count one more round of a loop that may be endless."""
        rounds = self.b.add(self.b.load(self._rounds, typ=INT), INT(1))
        self.b.store(rounds, self._rounds)
        self.insist(self.b.icmp_signed("<", rounds, INT(MOST_ROUNDS)))

    def continue_if(self, holds: IR, otherwise: IR) -> None:
        """Go on if the condition holds, and jump to the block `otherwise` if not."""
        following = self.block()
        self.b.cbranch(holds, following, otherwise)
        self.b.position_at_end(following)

    def reserve(self, kind: IR, count: int | None = None) -> IR:
        """The address of room on the stack."""
        address = self.entry.alloca(kind, count)
        address.type = POINTER  # Or llvmlite would tie it to one type.
        return address

    def variable(self, initial: IR) -> IR:
        """The address of a new variable, which is set to `initial` here."""
        address = self.reserve(initial.type)
        self.b.store(initial, address)
        return address

    def counted(self, counter: IR, length: IR, done: IR) -> IR:
        """Take the next index from a counter, or jump to `done` if it has reached `length`."""
        index = self.b.load(counter, typ=INT)
        self.continue_if(self.b.icmp_signed("<", index, length), done)
        self.b.store(self.b.add(index, INT(1), flags=["nsw"]), counter)
        return index

    @contextmanager
    def loop(self, length: IR) -> Iterator[IR]:
        """Repeat the code written inside for each index in range(length)."""
        counter, mark, head, done = self.variable(INT(0)), self.mark(), self.block(), self.block()
        self.b.branch(head)
        self.b.position_at_end(head)
        yield self.counted(counter, length, done)
        self.release(mark)
        self.b.branch(head)
        self.b.position_at_end(done)

    # Flags, worked out now where they are known.

    def bit(self, flag: Flag) -> IR:
        """The flag as an LLVM value."""
        return BIT(flag) if isinstance(flag, bool) else flag

    def negated(self, flag: Flag) -> Flag:
        """not flag."""
        return not flag if isinstance(flag, bool) else self.b.not_(flag)

    def both(self, first: Flag, second: Flag) -> Flag:
        """first and second."""
        if isinstance(first, bool):
            return first and second
        if isinstance(second, bool):
            return second and first
        return self.b.and_(first, second)

    def either(self, first: Flag, second: Flag) -> Flag:
        """first or second."""
        if isinstance(first, bool):
            return first or second
        if isinstance(second, bool):
            return second or first
        return self.b.or_(first, second)

    def chosen(self, flag: Flag, if_true: IR, if_false: IR) -> IR:
        """if_true if flag else if_false."""
        if isinstance(flag, bool):
            return if_true if flag else if_false
        return self.b.select(flag, if_true, if_false)

    # Memory.

    def offset(self, address: IR, count: IR, kind: IR = BYTE) -> IR:
        """The address `count` elements of type `kind` further on."""
        return self.b.gep(address, [count], inbounds=True, source_etype=kind)

    def load(self, address: IR, kind: IR, region: str) -> IR:
        """Read from memory in the named region."""
        return self._in_region(self.b.load(address, typ=kind), region)

    def store(self, value: IR, address: IR, region: str) -> None:
        """Write to memory in the named region."""
        self._in_region(self.b.store(value, address), region)

    def note_before_store(self, address: IR) -> None:
        """Note the word that holds this address, and what is in it, for a stop to put back."""
        b, note = self.b, self.b.load(self._notes_top, typ=POINTER)
        end = self.offset(self._scratch_end, INT(2 * MOST_NOTES), INT)
        self.insist(b.icmp_unsigned("<", note, end))
        place = b.and_(b.ptrtoint(address, INT), INT(-8))
        old = self.load(b.inttoptr(place, POINTER), INT, "array")
        self.store(place, note, "notes")
        self.store(old, self.offset(note, INT(1), INT), "notes")
        b.store(self.offset(note, INT(2), INT), self._notes_top)

    def _take_back(self) -> None:
        """Put back each word that was noted, the last first, and return -1."""
        b, top = self.b, self.b.load(self._notes_top, typ=POINTER)
        with b.if_then(b.icmp_unsigned("==", top, self._scratch_end)):
            b.ret(INT(-1))
        note = self.offset(top, INT(-2), INT)
        old = self.load(self.offset(note, INT(1), INT), INT, "notes")
        self.store(old, b.inttoptr(self.load(note, INT, "notes"), POINTER), "array")
        b.store(note, self._notes_top)
        b.branch(self._undo)

    def _in_region(self, access: IR, region: str) -> IR:
        """Tell LLVM that differently named regions never overlap."""
        node = self.module.add_metadata
        kind = node([region, node(["tabgym"]), INT(0)])
        access.set_metadata("tbaa", node([kind, kind, INT(0)]))
        return access

    def allocate(self, words: IR) -> IR:
        """Working memory, which lasts until the enclosing loop repeats."""
        self.uses_scratch = True
        start, b = self.mark(), self.b
        free = b.sub(b.ptrtoint(self._scratch_end, INT), b.ptrtoint(start, INT))
        # NumPy's loops take another path, with other bits, if two arrays lie very close together.
        gap = 8
        fits = b.icmp_signed("<", words, b.sub(b.ashr(free, INT(3)), INT(gap)))
        self.insist(fits, MemoryError)
        self.release(self.offset(start, b.add(words, INT(gap)), INT))
        return start

    def mark(self) -> IR:
        """The top of working memory, to give to `release` later."""
        return self.b.load(self._scratch_top, typ=POINTER)

    def release(self, mark: IR) -> None:
        """Free the working memory that was allocated since `mark`."""
        self.b.store(mark, self._scratch_top)

    # Functions.

    def declared(self, name: str, result: IR, arguments: Sequence[IR]) -> IR:
        """The outside function of this name, which is declared at its first use."""
        if name not in self.module.globals:
            ir.Function(self.module, ir.FunctionType(result, [x.type for x in arguments]), name)
        return self.module.globals[name]

    def intrinsic(self, name: str, *arguments: IR, result: IR = None) -> IR:
        """Call one of LLVM's own functions, such as "sqrt"."""
        kind = arguments[0].type
        name = f"llvm.{name}.{kind.intrinsic_name}"
        return self.b.call(self.declared(name, result or kind, arguments), arguments)

    def c_math(self, name: str, *arguments: IR) -> IR:
        """Call the function of the C library that Python calls, for the same bits."""
        call = self.foreign(name, c_address(_C_MATH[name]), arguments[0].type, *arguments)
        for attribute in ("readnone", "nounwind"):
            call.callee.attributes.add(attribute)
        return call

    def foreign(self, name: str, address: int, result: IR, *arguments: IR) -> IR:
        """Call the C function at `address`. The code holds only its name, so it can be cached."""
        self.symbols[f"tabgym.{name}"] = address
        return self.b.call(self.declared(f"tabgym.{name}", result, arguments), arguments)

    def foreign_data(self, name: str, address: int) -> IR:
        """Refer by name to the data at `address`, as `foreign` does to a function."""
        name = f"tabgym.{name}"
        self.symbols[name] = address
        return self.module.globals.get(name) or ir.GlobalVariable(self.module, INT32, name)

    def call_address(self, address: IR, result: IR, *arguments: IR) -> IR:
        """Call a C function whose address is known only when running."""
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.b.call(self.b.inttoptr(address, kind.as_pointer()), arguments)
