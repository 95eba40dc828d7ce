"""Reduce the bytecode of any supported Python to a few kinds of step.

Reading bytecode, not source, works for code typed in a notebook and follows patched methods.
"""

import dis
import sys
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

NEWEST_PYTHON = (3, 14)
# Whether a `for` loop that runs out leaves its iterator for a later step to pop.
FOR_LEAVES_ITERATOR = sys.version_info >= (3, 13)

# These shuffle only what the interpreter keeps for itself, such as the NULL under a callable.
_IGNORED = "COPY_FREE_VARS END_FOR EXTENDED_ARG MAKE_CELL NOP NOT_TAKEN PRECALL PUSH_NULL RESUME"
_BY_NAME = {
    "LOAD_CONST LOAD_SMALL_INT": "constant",
    "LOAD_FAST LOAD_FAST_CHECK LOAD_FAST_BORROW": "load",
    "STORE_FAST": "store",
    "LOAD_GLOBAL": "load_global",
    "LOAD_ATTR LOAD_METHOD": "attribute",
    "STORE_ATTR": "set_attribute",
    "BINARY_SUBSCR": "item",
    "STORE_SUBSCR": "set_item",
    "BUILD_SLICE": "slice",
    "BUILD_TUPLE": "tuple",
    "BUILD_LIST": "list",
    "LIST_EXTEND": "extend",
    "LIST_TO_TUPLE INTRINSIC_LIST_TO_TUPLE": "freeze",
    "UNPACK_SEQUENCE": "unpack",
    "CALL_KW": "call",
    "IS_OP": "is",
    "CONTAINS_OP": "in",
    "TO_BOOL": "truth",
    "UNARY_NOT": "not",
    "POP_TOP POP_ITER": "pop",
    "COPY": "copy",
    "SWAP": "swap",
    "GET_ITER": "iterate",
    "FOR_ITER": "next",
    "JUMP_FORWARD JUMP_BACKWARD JUMP_BACKWARD_NO_INTERRUPT": "jump",
    "RETURN_VALUE": "return",
    "RAISE_VARARGS": "raise",
}
_ONE_STEP = {name: kind for names, kind in _BY_NAME.items() for name in names.split()}
_FIXED: dict[str, list[tuple[str, Any]]] = {
    **{name: [] for name in _IGNORED.split()},
    "UNARY_NEGATIVE": [("unary", "-")],
    "UNARY_POSITIVE": [("unary", "+")],
    "INTRINSIC_UNARY_POSITIVE": [("unary", "+")],
    "UNARY_INVERT": [("unary", "~")],
    "BINARY_SLICE": [("slice", 2), ("item", None)],
    "STORE_SLICE": [("slice", 2), ("set_item", None)],
    "LOAD_ASSERTION_ERROR": [("constant", AssertionError)],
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
JUMPS = ("jump", "jump_if", "jump_unless", "next")


class Step(NamedTuple):
    """One operation on a stack of values. A jump's argument is the index of a step."""

    kind: str
    argument: Any
    line: int


class Listing(NamedTuple):
    """A function's steps, and what can be told about them without their values.

    Attributes:
        live: For each step, the variables that may be read before they are set again.
        loops: For each step that a later one jumps back to, the variables set in between.
        doomed: The steps from which a `raise` is sure to follow.
    """

    steps: list[Step]
    live: list[frozenset[str]]
    loops: dict[int, set[str]]
    doomed: set[int]


def listing_of(code: CodeType) -> Listing:
    # Equal code objects may differ in their lines.
    return _listing(code, code.co_linetable)


@lru_cache(maxsize=1024)
def _listing(code: CodeType, lines: bytes) -> Listing:
    steps = _steps(code)
    loops: dict[int, set[str]] = {}
    for index, (kind, target, _) in enumerate(steps):
        if kind in JUMPS and target <= index:
            loops[target] = {step.argument for step in steps[target:index] if step.kind == "store"}
    doomed: set[int] = set()
    for index, step in reversed(list(enumerate(steps))):
        if step.kind == "raise" or (index + 1 in doomed and step.kind not in (*JUMPS, "return")):
            doomed.add(index)
    return Listing(steps, _live_variables(steps), loops, doomed)


def _steps(code: CodeType) -> list[Step]:
    steps: list[Step] = []
    index_at, line, earlier = {}, code.co_firstlineno, list[dis.Instruction]()
    for instruction in dis.get_instructions(code):
        index_at[instruction.offset] = len(steps)
        line = (instruction.positions and instruction.positions.lineno) or line
        steps += [Step(*step, line) for step in _expanded(instruction, earlier, code)]
        if instruction.opname not in ("PRECALL", "EXTENDED_ARG"):
            earlier.append(instruction)
    return [s._replace(argument=index_at[s.argument]) if s.kind in JUMPS else s for s in steps]


def _expanded(
    instruction: dis.Instruction, earlier: list[dis.Instruction], code: CodeType
) -> list[tuple[str, Any]]:
    name, value = instruction.opname, instruction.argval
    name = instruction.argrepr if name == "CALL_INTRINSIC_1" else name
    if name in _FIXED:
        return _FIXED[name]
    if name in _ONE_STEP:
        return [(_ONE_STEP[name], value)]
    if "JUMP" in name:
        return list(_conditional_jump(name, value))
    if name.count("_FAST") == 2:  # Two instructions in one.
        kinds = [word.lower() for word in name.split("_") if word in ("LOAD", "STORE")]
        return list(zip(kinds, value, strict=True))
    if name in ("CALL", "CALL_FUNCTION_EX", "KW_NAMES", "LOAD_SUPER_ATTR"):
        return _call(instruction, earlier[-1], code)
    is_own = value in code.co_cellvars
    symbol = instruction.argrepr
    # From 3.13 a comparison may also take the truth of its result.
    truth = [("truth", None)] if symbol.startswith("bool(") else []
    others: dict[str, list[tuple[str, Any]]] = {
        "RETURN_CONST": [("constant", value), ("return", None)],
        "LOAD_DEREF": [("load" if is_own else "load_free", value)],
        "COMPARE_OP": [("binary", value), *truth],
        "BINARY_OP": [
            ({"]": "item", "=": "in_place"}.get(symbol[-1:], "binary"), symbol.rstrip("="))
        ],
    }
    if name == "STORE_DEREF" and is_own:
        return [("store", value)]
    if name == "LOAD_COMMON_CONSTANT" and symbol == "AssertionError":
        return _FIXED["LOAD_ASSERTION_ERROR"]
    return others.get(name) or [("unsupported", _CONSTRUCT_OF.get(name, f"Python's {name}"))]


def _conditional_jump(name: str, target: int) -> Iterator[tuple[str, Any]]:
    if name.endswith("OR_POP"):
        yield "copy", 1
    if name.endswith("NONE"):
        yield from (("constant", None), ("is", name.endswith("NOT_NONE")))
    yield "jump_unless" if "FALSE" in name else "jump_if", target
    if name.endswith("OR_POP"):
        yield "pop", None


def _call(
    instruction: dis.Instruction, previous: dis.Instruction, code: CodeType
) -> list[tuple[str, Any]]:
    """A "call" step takes a function, its arguments, and a tuple that names the last of them."""
    name, count, no_names = instruction.opname, instruction.arg or 0, ("constant", ())
    if name == "KW_NAMES":
        return [("constant", code.co_consts[count])]
    if name == "LOAD_SUPER_ATTR":
        return [no_names, ("call", 2), ("attribute", instruction.argval)]
    if name == "CALL_FUNCTION_EX":
        plain = previous.opname == "PUSH_NULL" if sys.version_info >= (3, 14) else not count
        return [("call_spread", None) if plain else ("unsupported", _CONSTRUCT_OF["DICT_MERGE"])]
    if previous.opname == "GET_ITER":
        return [("unsupported", _CONSTRUCT_OF["MAKE_FUNCTION"])]
    is_super = (previous.opname, previous.argval, count) == ("LOAD_GLOBAL", "super", 0)
    if is_super and "__class__" in code.co_freevars and code.co_argcount:
        return [("load_free", "__class__"), ("load", code.co_varnames[0]), no_names, ("call", 2)]
    return [("call", count)] if previous.opname == "KW_NAMES" else [no_names, ("call", count)]


def _live_variables(steps: list[Step]) -> list[frozenset[str]]:
    live, changed = [frozenset[str]()] * (len(steps) + 1), True
    while changed:
        changed = False
        for index, (kind, argument, _) in reversed(list(enumerate(steps))):
            after = frozenset[str]() if kind in ("jump", "return", "raise") else live[index + 1]
            if kind in JUMPS:
                after |= live[argument]
            elif kind in ("load", "store"):
                after = after | {argument} if kind == "load" else after - {argument}
            changed |= after != live[index]
            live[index] = after
    return live
