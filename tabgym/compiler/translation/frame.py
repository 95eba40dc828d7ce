"""Walk through one call of a function, step by step, with values in place of objects."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, Protocol

from llvmlite import ir

from tabgym.compiler import inputs
from tabgym.compiler.codegen import sequences
from tabgym.compiler.codegen.merging import (
    Junction,
    Varying,
    joined,
    loosened,
    merged,
    news,
    parts_of,
)
from tabgym.compiler.codegen.values import (
    BIT,
    IR,
    NONE,
    REFUSED,
    SCRATCH,
    UNSET,
    Array,
    Flag,
    Iterator,
    Maybe,
    Number,
    Refusal,
    Slice,
    Static,
    Tuple,
    Unusable,
    Value,
    boolean,
    constant,
)
from tabgym.compiler.intrinsics import row_of
from tabgym.compiler.introspection.bytecode import Step
from tabgym.compiler.introspection.listing import listing_of
from tabgym.compiler.introspection.ownership import is_in_tabgym
from tabgym.compiler.translation.operations import NeverReturns, Operations
from tabgym.support.unchecked import is_unchecked

# The steps that leave nothing on the stack, even if refused.
_NO_RESULT = {"set_attribute", "set_item", "raise"}


class Attempt(Protocol):
    """What a frame needs of the attempt at translating that it is part of."""

    operations: Operations

    def refuse(self, refusal: Refusal) -> None:
        """Note a reason why the code does not compile."""

    def loop_template(self, head: int, guess: Value) -> Value:
        """The template of what a loop carries: `guess`, with what earlier attempts learned."""

    def widen_loop(self, head: int, template: Value) -> None:
        """Note that a loop carries more kinds of value than guessed, so the attempt is repeated."""


class Frame:
    """One call, written out in place. Steps are taken in order, and paths merge where they meet."""

    def __init__(self, attempt: Attempt, function: Static, variables: dict[str, Value]) -> None:
        self._attempt, self._operations = attempt, attempt.operations
        self._code = attempt.operations.code
        self.function, self._listing = function, listing_of(function.value.__code__)
        self.is_library = function.source is None
        self.is_users = not (self.is_library or is_unchecked(function.value.__code__))
        self._variables, self._stack = variables, list[Value]()
        self.index, self._is_reachable = 0, True
        self._waiting: defaultdict[int, list[tuple[IR, Value]]] = defaultdict(list)
        self._loops: dict[int, tuple[Junction, IR]] = {}
        self._returns: list[tuple[IR, Value]] = []

    def place(self) -> str:
        """The file and line of the present step."""
        line = self._listing.steps[self.index].line
        return f"{self.function.value.__code__.co_filename}, line {line}"

    def run(self) -> Value:
        """Write the function's code, and give what it returns."""
        for self.index, step in enumerate(self._listing.steps):  # noqa: B020
            self._arrive()
            if self._is_reachable:
                self._take(step)
        if not self._returns:
            raise NeverReturns
        return merged(self._code, self._returns)

    def _take(self, step: Step) -> None:
        try:
            if self._code.checked and self.index in self._listing.doomed:
                raise self._operations.stop()
            result = getattr(self, f"_{step.kind}")(step.argument)
        except NeverReturns:
            self._is_reachable = False
            return
        except Refusal as refusal:
            # Go on with a stand-in, so as to find the other reasons too.
            self._attempt.refuse(refusal)
            result = None if step.kind in _NO_RESULT else REFUSED
        if result is not None:
            self._stack.append(result)

    # Paths. What a path carries is the live variables followed by the stack.

    def _carried(self, target: int) -> Tuple:
        live = [self._variables.get(name, UNSET) for name in sorted(self._listing.live[target])]
        return Tuple((Tuple(tuple(live)), Tuple(tuple(self._stack))))

    def _resume(self, carried: Any) -> None:
        live, stack = carried.items
        names = sorted(self._listing.live[self.index])
        self._variables = dict(zip(names, live.items, strict=True))
        self._stack = list(getattr(stack, "items", ()))  # Stacks differ only after a refusal.
        self._is_reachable = True

    def _arrive(self) -> None:
        if self.index in self._waiting:
            if self._is_reachable:
                self._jump(self.index, forward=True)
            self._resume(merged(self._code, self._waiting.pop(self.index)))
        if self._is_reachable and self.index in self._listing.loops:
            self._begin_loop()

    def _begin_loop(self) -> None:
        """Guess that each variable which the loop sets will keep its kind."""
        arriving, mark = self._carried(self.index), self._code.mark()
        for name in self._listing.loops[self.index] & self._variables.keys():
            value = self._variables[name]
            value = replace(value, numpy=Varying(BIT)) if isinstance(value, Number) else value
            self._variables[name] = loosened(value)
        template = self._attempt.loop_template(self.index, self._carried(self.index))
        junction = Junction(self._code, template)
        junction.enter(arriving)
        self._code.b.position_at_end(junction.block)
        self._loops[self.index] = junction, mark
        self._resume(junction.value)

    def _repeat_loop(self, head: int) -> None:
        """Jump back to a loop's head or, if the guess was too narrow, ask for another attempt."""
        (junction, mark), carried = self._loops[head], self._carried(head)
        wider = joined(junction.template, carried)
        if REFUSED in parts_of(wider) or not isinstance(wider.items[1], Tuple):  # type: ignore[attr-defined]
            return  # The code is refused, and a stand-in says nothing about types.
        if wider != junction.template:
            self._attempt.widen_loop(head, news(junction.template, wider))
            return
        # Working memory is freed at each turn, unless an array in it is carried to the next.
        changing = [x for x in parts_of(junction.template) if isinstance(x, Array)]
        if not any(SCRATCH in x.owners and isinstance(x.data, Varying) for x in changing):
            self._code.release(mark)
        junction.enter(carried)

    def _jump(self, target: int, forward: bool = False) -> None:
        if forward or target > self.index:
            self._waiting[target].append((self._code.b.block, self._carried(target)))
        else:
            if self._code.undoing and not is_in_tabgym(self.function.value.__code__.co_filename):
                self._code.count_round()
            self._repeat_loop(target)
        self._is_reachable = False

    def _branch(self, target: int, jumps: Flag) -> None:
        if isinstance(jumps, bool):
            if jumps:
                self._jump(target)
            return
        taken, passed = self._code.block(), self._code.block()
        self._code.b.cbranch(jumps, taken, passed)
        self._code.b.position_at_end(taken)
        self._jump(target)
        self._code.b.position_at_end(passed)
        self._is_reachable = True

    def _condition(self) -> Flag:
        try:
            return self._operations.truth(self._popped())
        except Refusal as refusal:
            self._attempt.refuse(refusal)
            return BIT(ir.Undefined)

    def _jump_if(self, target: int) -> None:
        self._branch(target, self._condition())

    def _jump_unless(self, target: int) -> None:
        self._branch(target, self._code.negated(self._condition()))

    def _iterate(self, _: None) -> Value:
        return sequences.iterator(self._code, self._operations.usable(self._popped()))

    def _next(self, target: int) -> Value:
        iterator, done = self._popped(), self._code.block()
        self._waiting[target].append((done, self._carried(target)))
        self._stack.append(iterator)
        usable = self._operations.usable(iterator)
        assert isinstance(usable, Iterator)
        return usable.advance(done)

    def _return(self, _: None) -> None:
        self._returns.append((self._code.b.block, self._popped()))
        self._is_reachable = False

    def _raise(self, count: int) -> None:
        error: Any = self._operations.usable(self._popped()) if count == 1 else None
        if not isinstance(error, Static):
            raise Refusal("unchecked code raises only a constant exception")
        raise self._operations.stop(error.value)

    def _unsupported(self, construct: str) -> None:
        self._attempt.refuse(Refusal(f"{construct} is not compiled"))
        self._stack.clear()

    # The stack and variables.

    def _popped(self) -> Value:
        return self._stack.pop() if self._stack else REFUSED

    def _several(self, count: int) -> list[Value]:
        return [self._popped() for _ in range(count)][::-1]

    def _pop(self, _: None) -> None:
        self._popped()

    def _copy(self, depth: int) -> None:
        values = self._several(depth)
        self._stack += [*values, values[0]]

    def _swap(self, depth: int) -> None:
        first, *between, last = self._several(depth)
        self._stack += [last, *between, first]

    def _constant(self, value: Any) -> Value:
        return constant(value)

    def _load(self, name: str) -> Value:
        value = self._variables.get(name, UNSET)
        if value == UNSET:
            raise self._operations.stop()
        if isinstance(value, Maybe) and value.absent == UNSET:
            self._code.require(value.present)
            return value.value
        return value

    def _store(self, name: str) -> None:
        self._variables[name] = self._popped()

    def _load_global(self, name: str) -> Value:
        return self.outer(inputs.global_of, name)

    def _load_free(self, name: str) -> Value:
        return self.outer(inputs.free_variable_of, name)

    def outer(self, fetch: inputs.Fetch, name: str) -> Value:
        """A global, free variable or default. A user's numbers may change between calls."""
        if self.function.source is None:
            return constant(fetch(self.function.value, name))
        describe = inputs.described if self.is_users else inputs.described_exactly
        value = self._operations.objects.read(self.function.source, fetch, name, name, describe)
        return self._operations.usable(value)

    # Building values.

    def _tuple(self, count: int) -> Value:
        return Tuple(tuple(self._several(count)))

    def _list(self, count: int) -> Value:
        return Tuple(tuple(self._several(count)), is_list=True)

    def _extend(self, _: int) -> Value:
        items = [item for value in self._several(2) for item in self._items(value)]
        return Tuple(tuple(items), is_list=True)

    def _freeze(self, _: None) -> Value:
        return Tuple(self._items(self._popped()))

    def _items(self, value: Value) -> tuple[Value, ...]:
        if not isinstance(value := self._operations.usable(value), Tuple):
            raise Refusal(f"compiled code spreads only tuples with *, not {value.describe()}")
        return value.items

    def _slice(self, count: int) -> Value:
        return Slice(*[*map(self._operations.usable, self._several(count)), NONE][:3])

    def _unpack(self, count: int) -> None:
        value = self._popped()
        try:
            items = sequences.unpacked(self._code, self._operations.usable(value), count)
        except Refusal as refusal:
            self._attempt.refuse(refusal)
            items = [REFUSED] * count
        self._stack += items[::-1]

    # Operations.

    def _truth(self, _: None) -> Value:
        return boolean(self._operations.truth(self._popped()))

    def _not(self, _: None) -> Value:
        return boolean(self._code.negated(self._operations.truth(self._popped())))

    def _unary(self, symbol: str) -> Value:
        return self._operations.unary(symbol, self._popped())

    def _binary(self, symbol: str) -> Value:
        return self._operations.binary(symbol, *self._several(2))

    def _in_place(self, symbol: str) -> Value:
        return self._operations.in_place(symbol, *self._several(2))

    def _is(self, inverted: bool) -> Value:
        same = self._operations.is_same(*self._several(2))
        return boolean(self._code.negated(same) if inverted else same)

    def _in(self, inverted: bool) -> Value:
        found = self._operations.contains(*self._several(2))
        return boolean(self._code.negated(found) if inverted else found)

    def _item(self, _: None) -> Value:
        container, index = self._several(2)
        return self._operations.item(container, index, from_the_end=self.is_users)

    def _set_item(self, _: None) -> None:
        value, container, index = self._several(3)
        self._operations.set_item(container, index, value, from_the_end=self.is_users)

    def _attribute(self, name: str) -> Value:
        found = self._operations.attribute(self._popped(), name)
        return self._operations.usable(found) if isinstance(found, Unusable) else found

    def _set_attribute(self, name: str) -> None:
        value, owner = self._several(2)
        self._operations.set_attribute(owner, name, value)

    def _call(self, count: int) -> Value:
        callee, *arguments, names = self._several(count + 2)
        if self.is_users and isinstance(callee, Static) and callee.value is row_of:
            raise Refusal("row_of is compiled only in unchecked code")
        keywords: Any = self._items(names)
        named = {name.value: arguments.pop() for name in keywords[::-1]}
        return self._operations.call(callee, arguments, named)

    def _call_spread(self, _: None) -> Value:
        callee, arguments = self._several(2)
        return self._operations.call(callee, self._items(arguments))
