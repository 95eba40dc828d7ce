"""Reduce the bytecode of any supported Python to a few kinds of step.

Reading bytecode, not source, works for code typed in a notebook and follows patched methods.

All that tabgym knows about versions of Python is in this file. A comment names the versions
that have an instruction, unless all do. To support another version, read the changes listed in the
documentation of its `dis` module, raise `NEWEST_PYTHON`, add the version to `.ci/run`,
which runs the tests of the compiler and of derivation on each.
"""

import dis
import sys
from collections.abc import Iterator
from itertools import pairwise
from types import CodeType
from typing import Any, NamedTuple

# A newer Python may give an old instruction a new meaning, so on it nothing is read.
NEWEST_PYTHON = (3, 15)
UNKNOWN_PYTHON = "this Python is newer than any whose bytecode tabgym knows"
JUMPS = ("jump", "jump_if", "jump_unless", "next")
# The steps that never go on to the one after them.
ENDS = ("jump", "return", "raise")
# A running `for` loop keeps its iterator on the stack, and from Python 3.15 an index as well.
FOR_HEIGHT = 2 if sys.version_info >= (3, 15) else 1


class Step(NamedTuple):
    """One operation on a stack of values. A jump's argument is the index of a step.

    `Frame` has a method for each kind, such as `_load` for "load".

    Attributes:
        offset: That of its instruction, as in a frame's `f_lasti`.
        height: The least height of Python's own stack since the step before. It is None inside an
            instruction, and where only an exception leads.
    """

    kind: str
    argument: Any
    line: int
    offset: int
    height: int | None


# The kind and argument of each step that one instruction stands for.
Expansion = list[tuple[str, Any]]

# These become one step of the given kind, which takes the instruction's argument.
_ONE_STEP = {
    "BINARY_SUBSCR": "item",  # Up to 3.13; then it is a BINARY_OP.
    "BUILD_LIST": "list",
    "BUILD_SLICE": "slice",
    "BUILD_TUPLE": "tuple",
    "CALL_KW": "call",  # From 3.13.
    "CONTAINS_OP": "in",
    "COPY": "copy",
    "FOR_ITER": "next",
    "INTRINSIC_LIST_TO_TUPLE": "freeze",  # From 3.12.
    "IS_OP": "is",
    "JUMP_BACKWARD": "jump",
    "JUMP_BACKWARD_NO_INTERRUPT": "jump",
    "JUMP_FORWARD": "jump",
    "LIST_EXTEND": "extend",
    "LIST_TO_TUPLE": "freeze",  # Only 3.11.
    "LOAD_ATTR": "attribute",
    "LOAD_CONST": "constant",
    "LOAD_FAST": "load",
    "LOAD_FAST_BORROW": "load",  # From 3.14.
    "LOAD_FAST_CHECK": "load",  # From 3.12.
    "LOAD_GLOBAL": "load_global",
    "LOAD_METHOD": "attribute",  # Only 3.11.
    "LOAD_SMALL_INT": "constant",  # From 3.14.
    "POP_TOP": "pop",
    "RAISE_VARARGS": "raise",
    "RERAISE": "raise",
    "RETURN_VALUE": "return",
    "STORE_ATTR": "set_attribute",
    "STORE_FAST": "store",
    "STORE_SUBSCR": "set_item",
    "SWAP": "swap",
    "TO_BOOL": "truth",  # From 3.13.
    "UNARY_NOT": "not",
    "UNPACK_SEQUENCE": "unpack",
}
# These become the same steps whatever their argument. Those that become none touch only what the
# interpreter keeps for itself, such as the NULL beside a callable.
_FIXED: dict[str, Expansion] = {
    "BINARY_SLICE": [("slice", 2), ("item", None)],  # From 3.12.
    "COPY_FREE_VARS": [],
    "END_FOR": [],  # From 3.12.
    "EXTENDED_ARG": [],
    "GET_ITER": [("iterate", None)],
    "INTRINSIC_UNARY_POSITIVE": [("unary", "+")],  # From 3.12.
    "LOAD_ASSERTION_ERROR": [("constant", AssertionError)],  # Up to 3.13.
    "MAKE_CELL": [],
    "NOP": [],
    "NOT_TAKEN": [],  # From 3.14.
    "POP_ITER": [("pop", None)],  # From 3.14.
    "PRECALL": [],  # Only 3.11.
    "PUSH_NULL": [],
    "RESUME": [],
    "STORE_SLICE": [("slice", 2), ("set_item", None)],  # From 3.12.
    "UNARY_INVERT": [("unary", "~")],
    "UNARY_NEGATIVE": [("unary", "-")],
    "UNARY_POSITIVE": [("unary", "+")],  # Only 3.11.
}
if sys.version_info >= (3, 13):
    # A finished loop's iterator is popped after END_FOR. "next" has dropped it, so this stands in.
    _FIXED["END_FOR"] = [("constant", None)]
if sys.version_info >= (3, 15):
    # A loop keeps an index on the stack above its iterator. A copy of the iterator stands in.
    _FIXED["GET_ITER"] = [("iterate", None), ("copy", 1)]
    _FIXED["POP_ITER"] = [("pop", None), ("pop", None)]

# What LOAD_COMMON_CONSTANT loads, by how `dis` prints it: the first from 3.14, the rest from 3.15.
_COMMON_CONSTANTS = {"AssertionError": AssertionError} | {
    repr(value): value for value in (None, "", True, False, -1)
}

# How a refusal names what an instruction was written as.
_CONSTRUCTS = {
    "STORE_GLOBAL DELETE_GLOBAL": "assigning to a global",
    "STORE_DEREF": "assigning to a nonlocal",
    "MAKE_FUNCTION LOAD_CLOSURE SET_FUNCTION_ATTRIBUTE LOAD_FAST_AND_CLEAR LIST_APPEND": (
        "a comprehension or an inner function"
    ),
    "BUILD_MAP BUILD_CONST_KEY_MAP MAP_ADD DICT_MERGE DICT_UPDATE": "a dict or **keywords",
    "BUILD_SET SET_ADD SET_UPDATE": "a set",
    "BUILD_STRING FORMAT_VALUE FORMAT_SIMPLE FORMAT_WITH_SPEC CONVERT_VALUE": "an f-string",
    "BEFORE_WITH LOAD_SPECIAL": "a with statement",
    "IMPORT_NAME IMPORT_FROM": "an import inside a function",
    "RETURN_GENERATOR YIELD_VALUE": "yield",
    "DELETE_FAST DELETE_ATTR DELETE_SUBSCR DELETE_DEREF": "del",
    "UNPACK_EX": "unpacking with a star",
}
_CONSTRUCT_OF = {name: text for names, text in _CONSTRUCTS.items() for name in names.split()}


def is_known_python() -> bool:
    """Whether this file covers the Python that is running."""
    return sys.version_info[:2] <= NEWEST_PYTHON


def steps_of(code: CodeType) -> list[Step]:
    """A function's steps, which mean the same on every version of Python."""
    if not is_known_python():
        raise ValueError(UNKNOWN_PYTHON)
    steps: list[Step] = []
    index_at, line, earlier = {}, code.co_firstlineno, list[dis.Instruction]()
    heights, passed = {0: 0}, list[int]()
    for instruction, following in pairwise([*dis.get_instructions(code), None]):
        assert instruction
        offset, index_at[instruction.offset] = instruction.offset, len(steps)
        line = (instruction.positions and instruction.positions.lineno) or line
        expansion = _expanded(instruction, earlier, code)
        passed += [heights[offset]] if offset in heights else []
        for kind, argument in expansion:
            steps.append(Step(kind, argument, line, offset, min(passed, default=None)))
            # A statement may begin in the middle of a pair such as STORE_FAST_LOAD_FAST.
            is_between = kind == "store" and offset in heights and len(expansion) == 2
            passed = (
                [heights[offset] - 1] if is_between and expansion[-1] != (kind, argument) else []
            )
        if offset in heights:
            goes_on = not (expansion and expansion[-1][0] in ENDS)
            _pass_on_height(heights, instruction, following if goes_on else None)
        if instruction.opname not in ("PRECALL", "EXTENDED_ARG"):
            earlier.append(instruction)
    return [s._replace(argument=index_at[s.argument]) if s.kind in JUMPS else s for s in steps]


def handlers_of(code: CodeType) -> list[tuple[range, int]]:
    """The offsets that each `try` or `with` covers, and the offset that an exception leads to."""
    entries = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    return [(range(entry.start, entry.end), entry.target) for entry in entries]


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """A code object and all those inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def names_mentioned(code: CodeType) -> list[str]:
    """The names of attributes and globals, in some code and in all the code inside it."""
    return [name for inner in nested_code(code) for name in inner.co_names]


def names_used(code: CodeType, *instructions: str) -> list[str]:
    """The names that these instructions take, in some code and in all the code inside it."""
    found = (each for inner in nested_code(code) for each in dis.get_instructions(inner))
    return [each.argval for each in found if each.opname in instructions]


def has_instruction(code: CodeType, *instructions: str) -> bool:
    """Whether some code, or any inside it, has one of these instructions."""
    wanted = {dis.opmap[name] for name in instructions}
    return any(wanted.intersection(inner.co_code[::2]) for inner in nested_code(code))


def with_calls_renamed(code: CodeType, old: str, new: str) -> CodeType | None:
    """The code with the global `new` called in place of `old`, if there is any such call."""
    # The low bit of a LOAD_GLOBAL's argument says that it is called, and the rest is the name.
    argument, raw = 2 * len(code.co_names) + 1, bytearray(code.co_code)
    calls = [
        found.offset
        for found in dis.get_instructions(code)
        if (found.opname, found.argval) == ("LOAD_GLOBAL", old) and (found.arg or 0) & 1
    ]
    if not calls or argument > 255:
        return None
    for offset in calls:
        raw[offset + 1] = argument
    return code.replace(co_code=bytes(raw), co_names=(*code.co_names, new))


def _pass_on_height(
    heights: dict[int, int], instruction: dis.Instruction, following: dis.Instruction | None
) -> None:
    """Note the height of the stack at each instruction that can come next."""
    ways = [(following.offset, False)] if following else []
    ways += [(instruction.argval, True)] * (instruction.opcode in dis.hasjrel)
    for offset, jump in ways:
        effect = dis.stack_effect(instruction.opcode, instruction.arg, jump=jump)
        heights.setdefault(offset, heights[instruction.offset] + effect)


def _expanded(
    instruction: dis.Instruction, earlier: list[dis.Instruction], code: CodeType
) -> Expansion:
    name, value, printed = instruction.opname, instruction.argval, instruction.argrepr
    if name == "CALL_INTRINSIC_1":  # From 3.12, rare instructions are the argument of this one.
        name = printed
    if name in _FIXED:
        return _FIXED[name]
    if name in _ONE_STEP:
        return [(_ONE_STEP[name], value)]
    if "JUMP" in name:
        return list(_conditional_jump(name, value))
    if name in ("BINARY_OP", "COMPARE_OP"):
        return _operator(name, value, printed)
    if name in ("CALL", "CALL_FUNCTION_EX", "KW_NAMES", "LOAD_SUPER_ATTR"):
        return _call(instruction, earlier, code)
    if name == "RETURN_CONST":  # Only 3.12 and 3.13.
        return [("constant", value), ("return", None)]
    if name == "LOAD_COMMON_CONSTANT":
        if printed in _COMMON_CONSTANTS:
            return [("constant", _COMMON_CONSTANTS[printed])]
        return _unsupported("MAKE_FUNCTION")  # The others serve calls such as any(x for x in y).
    # These do not compile, but what is read after them must still be known.
    also = {"LOAD_FAST_AND_CLEAR": [("load", value)], "SEND": [("jump_if", value)]}
    return _variables(name, value, code) or _unsupported(name) + also.get(name, [])


def _unsupported(name: str) -> Expansion:
    return [("unsupported", _CONSTRUCT_OF.get(name, f"Python's {name}"))]


def _variables(name: str, value: Any, code: CodeType) -> Expansion:
    """The steps that load or store variables, or none if the instruction does something else."""
    if name.count("_FAST") == 2:  # From 3.13 there are pairs, such as STORE_FAST_LOAD_FAST.
        kinds = [word.lower() for word in name.split("_") if word in ("LOAD", "STORE")]
        return list(zip(kinds, value, strict=True))
    is_own = value in code.co_cellvars
    if name == "LOAD_DEREF":
        return [("load" if is_own else "load_free", value)]
    return [("store", value)] if name == "STORE_DEREF" and is_own else []


def _operator(name: str, value: Any, printed: str) -> Expansion:
    if name == "COMPARE_OP":
        takes_truth = printed.startswith("bool(")  # From 3.13.
        return [("binary", value), ("truth", None)] if takes_truth else [("binary", value)]
    if printed == "[]":  # From 3.14.
        return [("item", None)]
    return [("in_place" if printed.endswith("=") else "binary", printed.rstrip("="))]


def _conditional_jump(name: str, target: int) -> Iterator[tuple[str, Any]]:
    keeps_value = name.endswith("OR_POP")  # Only 3.11.
    if keeps_value:
        yield "copy", 1
    if name.endswith("NONE"):
        yield from (("constant", None), ("is", name.endswith("NOT_NONE")))
    yield "jump_unless" if "FALSE" in name else "jump_if", target
    if keeps_value:
        yield "pop", None


def _call(
    instruction: dis.Instruction, earlier: list[dis.Instruction], code: CodeType
) -> Expansion:
    """A "call" step takes a function, its arguments, and a tuple that names the last of them."""
    name, count, previous = instruction.opname, instruction.arg or 0, earlier[-1]
    no_names = "constant", ()
    if name == "KW_NAMES":  # Up to 3.12; then CALL_KW finds the names on the stack.
        return [("constant", code.co_consts[count])]
    if name == "LOAD_SUPER_ATTR":  # From 3.12.
        return [no_names, ("call", 2), ("attribute", instruction.argval)]
    if name == "CALL_FUNCTION_EX":
        # Up to 3.13 the argument says whether there are **keywords. From 3.14 a NULL means none.
        has_keywords = previous.opname != "PUSH_NULL" if sys.version_info >= (3, 14) else count
        return _unsupported("DICT_MERGE") if has_keywords else [("call_spread", None)]
    if any(x.opname == "MAKE_FUNCTION" and x.positions == instruction.positions for x in earlier):
        return _unsupported("MAKE_FUNCTION")  # This is the hidden call that starts a comprehension.
    # A bare super() is given its two arguments. From 3.12, `super().name` is a LOAD_SUPER_ATTR.
    is_super = (previous.opname, previous.argval, count) == ("LOAD_GLOBAL", "super", 0)
    if is_super and "__class__" in code.co_freevars and code.co_argcount:
        return [("load_free", "__class__"), ("load", code.co_varnames[0]), no_names, ("call", 2)]
    return [("call", count)] if previous.opname == "KW_NAMES" else [no_names, ("call", count)]
