"""Measure, index and loop over tuples, ranges and rows."""

from dataclasses import replace

from tabgym.compiler.codegen import arrays
from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.merging import merged
from tabgym.compiler.codegen.values import (
    INT,
    IR,
    NONE,
    REFUSED,
    Array,
    Items,
    Iterator,
    Number,
    Range,
    Refusal,
    Slice,
    Tuple,
    Value,
    integer,
    number,
)


def length_of(sequence: Value) -> IR:
    """len(sequence)."""
    match sequence:
        case Tuple(items):
            return INT(len(items))
        case Range(length=length) | Array(shape=(length, *_)) | Items(Array(shape=(length,))):
            return length
    raise Refusal(f"{sequence.describe()} is not a sequence that compiled code can use")


def item_at(code: Code, sequence: Value, index: IR) -> Value:
    """The item at an index that is known to be in range."""
    b = code.b
    match sequence:
        case Range(start, step):
            return integer(b.add(start, b.mul(index, step, flags=["nsw"]), flags=["nsw"]))
        case Items(row, numpy):
            found = arrays.element(code, row, [index])
            return replace(found, numpy=numpy, narrow=numpy and found.narrow)
        case Array(shape=(_,)):
            return arrays.element(code, sequence, [index])
        case Array(shape=shape, strides=strides):
            data = arrays.address_of(code, sequence, [index] + [INT(0)] * (len(shape) - 1))
            return replace(sequence, data=data, shape=shape[1:], strides=strides[1:])
        case Tuple(items) if items:
            blocks = [code.block() for _ in items]
            switch = b.switch(index, blocks[0])
            for place in range(1, len(items)):
                switch.add_case(INT(place), blocks[place])
            return merged(code, list(zip(blocks, items, strict=True)))
    raise Refusal("an empty tuple has no items")


def item(code: Code, sequence: Value, index: Value, from_the_end: bool) -> Value:
    """sequence[index], for anything but an array."""
    if isinstance(sequence, Tuple) and isinstance(index, Slice):
        ends = [_known_end(end) for end in (index.start, index.stop, index.step)]
        if ends[2] == 0:
            raise Refusal("a slice's step is 0")
        return replace(sequence, items=sequence.items[slice(*ends)])
    if isinstance(sequence, Tuple) and isinstance(index, Number):
        known_index = index.known()
        if type(known_index) is int and -len(sequence.items) <= known_index < len(sequence.items):
            return sequence.items[known_index]
    return item_at(code, sequence, arrays.position(code, index, length_of(sequence), from_the_end))


def _known_end(end: Value) -> int | None:
    known: int | None = None if end == NONE else number(end).known()
    if end != NONE and type(known) is not int:
        raise Refusal("a tuple is sliced only by constant integers")
    return known


def iterator(code: Code, sequence: Value, backwards: bool = False) -> Iterator:
    """iter(sequence), or reversed(sequence)."""
    if isinstance(sequence, Iterator) and not backwards:
        return sequence
    if isinstance(sequence, Items) and sequence.numpy:
        raise Refusal("flat can only be indexed: use ravel() for a loop")
    length, counter = length_of(sequence), code.variable(INT(0))

    def advance(done: IR) -> Value:
        index = code.counted(counter, length, done)
        if backwards:
            index = code.b.sub(code.b.sub(length, INT(1)), index)
        return item_at(code, sequence, index)

    return Iterator(advance)


def unpacked(code: Code, sequence: Value, count: int) -> list[Value]:
    """The items of a sequence that is assigned to `count` names."""
    if sequence == REFUSED:
        return [REFUSED] * count
    if isinstance(sequence, Tuple):
        if len(sequence.items) != count:
            raise Refusal(f"{len(sequence.items)} values are unpacked into {count}")
        return list(sequence.items)
    code.require(code.b.icmp_signed("==", length_of(sequence), INT(count)))
    return [item_at(code, sequence, INT(place)) for place in range(count)]
